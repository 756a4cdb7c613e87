//! What this process counts, for Prometheus. Every label is one of ours, never a caller's text.

use std::{
    sync::{LazyLock, atomic::AtomicU64},
    time::Duration,
};

use prometheus_client::{
    encoding::text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};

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

pub fn request(method: &str, route: &str, status: u16, took: Duration) {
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
