//! What this process counts, for Prometheus. Every label is one of ours, never a caller's text.

use std::{
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use prometheus_client::{
    encoding::text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};

use shared_proto::api::Figure;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// In seconds: from a cached read to a large upload.
const BUCKETS: [f64; 12] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1.0, 2.5, 10.0, 30.0, 120.0];

type Labels = Vec<(&'static str, String)>;

struct Metrics {
    requests: Family<Labels, Counter>,
    durations: Family<Labels, Histogram, fn() -> Histogram>,
    payments: Family<Labels, Counter>,
    jobs: Family<Labels, Counter>,
    upstream: Family<Labels, Counter>,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    let metrics = Metrics {
        requests: Family::default(),
        durations: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
        payments: Family::default(),
        jobs: Family::default(),
        upstream: Family::default(),
    };
    // A series that first appears at 1 shows no increase, so an alert would miss it.
    for state in ["settled", "credited", "unknown", "refused", "failed", "reversed"] {
        metrics.payments.get_or_create(&vec![("state", state.into())]).inc_by(0);
    }
    for service in ["facilitator", "rpc", "redis", "qdrant"] {
        metrics.upstream.get_or_create(&vec![("service", service.into()), outcome(false)]).inc_by(0);
    }
    metrics
});

fn outcome(succeeded: bool) -> (&'static str, String) {
    ("outcome", if succeeded { "ok" } else { "error" }.into())
}

/// The requests that have a budget for their time.
const TIMED: [(&str, &str); 3] =
    [("POST", "/v1/styx/entries"), ("GET", "/v1/styx/entries/{id}/content"), ("GET", "/v1/styx/query")];

/// What the operator's overview needs, since the registry's families cannot be read back.
pub struct Tally {
    answered: AtomicU64,
    failed: AtomicU64,
    /// For each of `TIMED`: the successes in each bucket, and those past the last.
    times: [[AtomicU64; BUCKETS.len() + 1]; TIMED.len()],
}

pub static TALLY: Tally = Tally {
    answered: AtomicU64::new(0),
    failed: AtomicU64::new(0),
    times: [const { [const { AtomicU64::new(0) }; _] }; _],
};

impl Tally {
    fn add(&self, method: &str, route: &str, status: u16, took: Duration) {
        self.answered.fetch_add(1, Relaxed);
        self.failed.fetch_add((status >= 500).into(), Relaxed);
        if let Some(timed) = TIMED.iter().position(|timed| *timed == (method, route)).filter(|_| status < 300)
        {
            self.times[timed][BUCKETS.partition_point(|most| *most < took.as_secs_f64())]
                .fetch_add(1, Relaxed);
        }
    }

    /// How many were answered, and how many of those with a 5xx.
    pub fn requests(&self) -> (u64, u64) {
        (self.answered.load(Relaxed), self.failed.load(Relaxed))
    }

    /// The 95th percentile of writes, downloads and queries.
    pub fn p95(&self) -> [Option<Figure>; TIMED.len()] {
        self.times.each_ref().map(|times| p95(&times.each_ref().map(|count| count.load(Relaxed))))
    }
}

fn p95(counts: &[u64; BUCKETS.len() + 1]) -> Option<Figure> {
    let (all, mut so_far) = (counts.iter().sum::<u64>(), 0);
    let bucket = counts.iter().position(|count| {
        so_far += count;
        so_far > 0 && so_far * 100 >= all * 95
    })?;
    let millis = |seconds: f64| (seconds * 1e3).round() as u64;
    let slowest = Figure::MillisecondsOver(millis(BUCKETS[BUCKETS.len() - 1]));
    Some(BUCKETS.get(bucket).map_or(slowest, |most| Figure::MillisecondsAtMost(millis(*most))))
}

pub fn request(method: &str, route: &str, status: u16, took: Duration) {
    TALLY.add(method, route, status, took);
    let mut labels = vec![("method", method.to_owned()), ("route", route.to_owned())];
    METRICS.durations.get_or_create(&labels).observe(took.as_secs_f64());
    labels.push(("status", status.to_string()));
    METRICS.requests.get_or_create(&labels).inc();
}

pub fn payment(state: &'static str) {
    METRICS.payments.get_or_create(&vec![("state", state.into())]).inc();
}

pub fn job(kind: &str, succeeded: bool) {
    METRICS.jobs.get_or_create(&vec![("kind", kind.into()), outcome(succeeded)]).inc();
}

pub fn upstream(service: &'static str, succeeded: bool) {
    METRICS.upstream.get_or_create(&vec![("service", service.into()), outcome(succeeded)]).inc();
}

/// A figure that is read at each scrape: its name, what it means, and its value.
pub type Reading = (&'static str, &'static str, f64);

pub fn render(readings: &[Reading]) -> String {
    let mut registry = Registry::with_prefix("styx");
    registry.register("http_requests", "Requests answered", METRICS.requests.clone());
    registry.register("http_request_duration_seconds", "Time until a reply began", METRICS.durations.clone());
    registry.register("payments", "x402 payments that reached each state", METRICS.payments.clone());
    registry.register("job_runs", "Runs of jobs", METRICS.jobs.clone());
    registry.register(
        "upstream_calls",
        "Calls to the facilitator, the RPC, Redis and Qdrant",
        METRICS.upstream.clone(),
    );
    for (name, help, value) in readings {
        let gauge = Gauge::<f64, AtomicU64>::default();
        gauge.set(*value);
        registry.register(*name, *help, gauge);
    }
    let mut text = String::new();
    encode(&mut text, &registry).expect("writing to a string cannot fail");
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_the_bound_of_its_bucket() {
        let of = |fast, slow| p95(&[0, fast, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, slow]);
        assert_eq!(of(0, 0), None);
        assert_eq!(of(95, 5), Some(Figure::MillisecondsAtMost(10)));
        assert_eq!(of(94, 6), Some(Figure::MillisecondsOver(120_000)));
    }
}
