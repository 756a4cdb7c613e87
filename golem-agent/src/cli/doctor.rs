//! `golem doctor`.

use serde_json::json;

use super::output::{Output, failed, table};
use crate::{Finding, Golem, Health, Result, Settings};

pub fn run(settings: Settings, out: &Output) -> Result<()> {
    let findings = Golem::diagnose(settings);
    let broken: Vec<_> =
        findings.iter().filter(|it| it.health == Health::Failed).map(|it| it.check).collect();
    let row = |Finding { check, health, detail }: &Finding| {
        let mark = match health {
            Health::Ok => "ok",
            Health::Warning => "WARNING",
            Health::Failed => "FAILED",
        };
        [mark.into(), (*check).into(), detail.clone()]
    };
    let failure = (!broken.is_empty()).then(|| failed(format!("these checks failed: {}", broken.join(", "))));
    out.outcome(&json!({ "checks": findings }), failure, |_| table(findings.iter().map(row)))
}
