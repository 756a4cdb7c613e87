//! The operator's figures. They are sums over all owners, and name none.

use std::collections::BTreeMap;

use anyhow::Result;
use axum::extract::State;
use shared_proto::{
    api::{
        Figure::{self, Bytes, Count, Days, Faults, Share},
        Metric, MetricGroup, Overview, OverviewDay,
    },
    money::Usdc,
    sealed::ObjectType,
    time::{Timestamp, days},
};
use utoipa_axum::routes;

use super::App;
use crate::{
    backends::{
        db::{Row, sql},
        meta,
    },
    http::{ApiResult, Json, Routes},
    identity::Wallet,
    jobs, ledger,
    metrics::TALLY,
    payments, treasury,
};

const DAYS: u64 = 30;
const NOW: &str = "now";
const EVER: &str = "all time";
const LATELY: &str = "last 30 days";
const PROCESS: &str = "this process, since it started";

/// A metric's name, label, span and figure.
type Line = (&'static str, &'static str, &'static str, Option<Figure>);

pub fn routes(app: App) -> Routes {
    Routes::new().routes(routes!(get_overview)).with_state(app)
}

/// Operational, business, quality and ecology metrics (operator only)
#[utoipa::path(get, path = "/v1/styx/admin/overview", tag = "admin",
    responses((status = 200, description = "Sums over all owners", body = Overview)))]
async fn get_overview(wallet: Wallet, State(app): State<App>) -> ApiResult<Json<Overview>> {
    app.identity.check_operator(&wallet)?;
    Ok(Json(app.overview().await?))
}

fn share(part: u64, whole: u64) -> Option<Figure> {
    (whole > 0).then(|| Share(part as f64 / whole as f64))
}

fn sum(days: &[OverviewDay], counters: &[&str]) -> u64 {
    days.iter().flat_map(|day| counters.iter().filter_map(|name| day.counts.get(*name))).sum()
}

fn quality(census: &Row, days: &[OverviewDay]) -> Result<Vec<Line>> {
    let of = |part: &[&str], whole: &[&str]| share(sum(days, part), sum(days, whole));
    let quick = ["latency_under_5ms", "latency_under_60ms"];
    Ok(vec![
        ("queries", "Queries", LATELY, Some(Count(sum(days, &["queries"])))),
        ("cache_hit_rate", "Cache hit rate", LATELY, of(&["cache_hits"], &["queries"])),
        ("quick_query_rate", "Searches under 60 ms", LATELY, of(&quick, &["queries"])),
        (
            "context_use_rate",
            "Context that was used",
            LATELY,
            of(&["context_used"], &["context_used", "context_ignored"]),
        ),
        (
            "contradiction_rate",
            "Votes that contradict",
            LATELY,
            of(&["contradicted"], &["validated", "contradicted"]),
        ),
        (
            "refund_rate",
            "Purchases that were refunded",
            LATELY,
            share(census.get("refunds")?, census.get("purchases")?),
        ),
        ("disputes_open", "Disputes that wait for a ruling", NOW, Some(Faults(census.get("disputes")?))),
        (
            "lethe_suppression_rate",
            "Lethe's entries that are suppressed",
            NOW,
            share(census.get("suppressed")?, census.get("commons")?),
        ),
        ("appeals_open", "Appeals that wait for a ruling", NOW, Some(Faults(census.get("appeals")?))),
    ])
}

fn ecology(census: &Row, days: &[OverviewDay]) -> Result<Vec<Line>> {
    let count = |name| census.get(name).map(|count| Some(Count(count)));
    let (dead, lived): (u64, i64) = (census.get("dead")?, census.get("lived")?);
    let lifespan = (dead > 0).then(|| Days(lived.max(0) as f64 / 86_400.0 / dead as f64));
    Ok(vec![
        ("golems_alive", "Golems alive", NOW, count("alive")?),
        ("golems_dead", "Golems that have died", EVER, Some(Count(dead))),
        ("golems_revoked", "Golems revoked", EVER, count("revoked")?),
        ("mean_lifespan", "Mean lifespan of the dead", EVER, lifespan),
        ("clades", "Clades of two or more", NOW, count("clades")?),
        ("testaments", "Testaments kept", NOW, count("testaments")?),
        ("clade_batches", "Clade batches kept", NOW, count("batches")?),
        ("listings", "Listings for sale", NOW, count("listings")?),
        ("lethe_entries", "Entries in Lethe", NOW, count("commons")?),
        ("lethe_members", "Lineages active in Lethe", LATELY, count("members")?),
        ("lethe_suspended", "Lineages that are suspended", NOW, count("suspended")?),
        ("searchable_entries", "Searchable entries", NOW, count("searchable")?),
        ("entries_indexed", "Entries indexed", LATELY, Some(Count(sum(days, &["indexed"])))),
        ("entries_expired", "Indexed copies that expired", LATELY, Some(Count(sum(days, &["expired"])))),
    ])
}

impl App {
    async fn overview(&self) -> Result<Overview> {
        let at = self.clock.now();
        let (census, days) = (self.census(at).await?, self.recent_days(at).await?);
        let groups = [
            (MetricGroup::Operational, self.operations(&census, at).await?),
            (MetricGroup::Business, self.business(&census, &days).await?),
            (MetricGroup::Quality, quality(&census, &days)?),
            (MetricGroup::Ecology, ecology(&census, &days)?),
        ];
        let metrics = groups.into_iter().flat_map(|(group, lines)| {
            lines.into_iter().map(move |(name, label, span, figure)| Metric {
                group,
                name: name.into(),
                label: label.into(),
                span: span.into(),
                figure,
            })
        });
        Ok(Overview { at, metrics: metrics.collect(), days })
    }

    async fn census(&self, now: Timestamp) -> Result<Row> {
        let select = sql("SELECT * FROM
             (SELECT COUNT(CASE WHEN died_at IS NULL AND revoked_at IS NULL THEN 1 END) AS alive,
                 COUNT(died_at) AS dead, COUNT(revoked_at) AS revoked,
                 COUNT(CASE WHEN last_seen_at >= $1 THEN 1 END) AS active,
                 CAST(COALESCE(SUM((died_at - enrolled_at) / 1000), 0) AS BIGINT) AS lived FROM golems) AS g,
             (SELECT COUNT(*) AS entries, CAST(COALESCE(SUM(size), 0) AS BIGINT) AS stored,
                 COUNT(CASE WHEN damaged = 1 THEN 1 END) AS damaged,
                 COUNT(CASE WHEN type = $2 THEN 1 END) AS testaments,
                 COUNT(CASE WHEN type = $3 THEN 1 END) AS batches FROM vault_entries) AS v,
             (SELECT COUNT(*) AS clades FROM (SELECT owner FROM golems WHERE died_at IS NULL AND revoked_at IS NULL
                 GROUP BY owner HAVING COUNT(*) > 1) AS many) AS c,
             (SELECT COUNT(record) AS searchable FROM search_entries) AS s,
             (SELECT COUNT(*) AS listings FROM listings WHERE state = 'listed') AS l,
             (SELECT COUNT(CASE WHEN created_at >= $1 THEN 1 END) AS purchases,
                 COUNT(CASE WHEN created_at >= $1 AND state = 'refunded' THEN 1 END) AS refunds,
                 COUNT(CASE WHEN state = 'disputed' THEN 1 END) AS disputes,
                 CAST(COALESCE(SUM(CASE WHEN created_at >= $1 AND state <> 'refunded' THEN price END), 0) AS BIGINT) AS volume,
                 CAST(COALESCE(SUM(CASE WHEN closed_at IS NULL THEN price END), 0) AS BIGINT) AS escrow FROM purchases) AS p,
             (SELECT COUNT(*) AS commons, COUNT(CASE WHEN state = 'suppressed' THEN 1 END) AS suppressed
                FROM lethe_entries WHERE state IN ('published', 'suppressed')) AS e,
             (SELECT COUNT(CASE WHEN day >= $4 THEN 1 END) AS members,
                COUNT(CASE WHEN suspended_until > $5 THEN 1 END) AS suspended FROM lethe_lineages) AS m,
             (SELECT COUNT(*) AS appeals FROM lethe_appeals WHERE state = 'open') AS a,
             (SELECT COUNT(*) AS owners FROM owners) AS o");
        select
            .bind(now - days(DAYS))
            .bind(ObjectType::Testament)
            .bind(ObjectType::CladeBatch)
            .bind((now - days(DAYS)).day())
            .bind(now)
            .one(&self.db)
            .await
    }

    async fn recent_days(&self, now: Timestamp) -> Result<Vec<OverviewDay>> {
        let first = now - days(DAYS - 1);
        let blank = |day: String| (day.clone(), OverviewDay { day, revenue: [].into(), counts: [].into() });
        let mut all: BTreeMap<_, _> = (0..DAYS).map(|count| blank((first + days(count)).day())).collect();
        for fee in ledger::fees::of_all(&self.db, first).await? {
            all.get_mut(&fee.day).map(|day| day.revenue.insert(fee.kind, fee.amount));
        }
        let select = sql(
            "SELECT day, name, CAST(SUM(amount) AS BIGINT) AS amount FROM activity WHERE day >= $1 GROUP BY day, name",
        );
        for row in select.bind(first.day()).all(&self.db).await? {
            if let Some(day) = all.get_mut(&row.get::<String>("day")?) {
                day.counts.insert(row.get("name")?, row.get("amount")?);
            }
        }
        Ok(all.into_values().collect())
    }

    async fn operations(&self, census: &Row, now: Timestamp) -> Result<Vec<Line>> {
        let ((answered, failed), [write, download, query]) = (TALLY.requests(), TALLY.p95());
        let (late, given_up) = jobs::backlog(&self.db, now).await?;
        let held = meta::hold(&self.db).await?.is_some();
        Ok(vec![
            ("requests", "Requests", PROCESS, Some(Count(answered))),
            ("error_rate", "Answered with a 5xx", PROCESS, share(failed, answered)),
            ("write_p95", "Write, 95th percentile", PROCESS, write),
            ("download_p95", "Download's start, 95th percentile", PROCESS, download),
            ("query_p95", "Query, 95th percentile", PROCESS, query),
            ("vault_entries", "Vault entries", NOW, Some(Count(census.get("entries")?))),
            ("vault_bytes", "In the Vault", NOW, Some(Bytes(census.get("stored")?))),
            ("entries_damaged", "Damaged entries", NOW, Some(Faults(census.get("damaged")?))),
            ("jobs_late", "Jobs over a minute late", NOW, Some(Faults(late))),
            ("jobs_given_up", "Jobs given up", NOW, Some(Faults(given_up))),
            ("on_hold", "Holds that wait for an audit", NOW, Some(Faults(held.into()))),
        ])
    }

    async fn business(&self, census: &Row, days: &[OverviewDay]) -> Result<Vec<Line>> {
        let (totals, active) = (ledger::totals(&self.db).await?, census.get::<u64>("active")?);
        let revenue =
            days.iter().flat_map(|day| day.revenue.values()).copied().fold(Usdc::ZERO, Usdc::saturating_add);
        let usdc = |amount| Some(Figure::Usdc(amount));
        let each = revenue.micros().checked_div(active).map(Usdc::from_micros);
        Ok(vec![
            ("owners", "Owners", NOW, Some(Count(census.get("owners")?))),
            ("golems_active", "Golems seen", LATELY, Some(Count(active))),
            ("revenue", "Revenue", LATELY, usdc(revenue)),
            ("revenue_per_golem", "Revenue for each golem seen", LATELY, each.and_then(usdc)),
            ("purchases", "Marketplace purchases", LATELY, Some(Count(census.get("purchases")?))),
            ("sales_volume", "Sold in the marketplace", LATELY, usdc(census.get("volume")?)),
            ("in_escrow", "In escrow", NOW, usdc(census.get("escrow")?)),
            ("earned", "Earned", EVER, usdc(totals.earned)),
            ("received", "Received", EVER, usdc(totals.received)),
            ("paid_out", "Paid out", EVER, usdc(totals.paid_out)),
            ("owed", "Owed to owners", NOW, usdc(totals.owed)),
            (
                "unconfirmed",
                "Not yet confirmed by our RPC",
                NOW,
                usdc(payments::unconfirmed(&self.db, None).await?),
            ),
            (
                "payments_open",
                "Payments of unknown outcome",
                NOW,
                Some(Count(payments::counts(&self.db).await?.0)),
            ),
            ("withdrawals_open", "Open withdrawals", NOW, Some(Count(treasury::count_open(&self.db).await?))),
        ])
    }
}
