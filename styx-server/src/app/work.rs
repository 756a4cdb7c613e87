//! Finds the code for what the database stores by name: jobs, and work that waits on a payment.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;

use super::{App, Swept};
use crate::{
    jobs::{Handler, Job, Next},
    lethe::{self, PublishOrder, ReadOrder, Reading, Submission},
    market::{
        BOND_JOB, Complaint, DisputeOrder, EMBED_JOB, ESCROW_JOB, LISTING_JOB, PurchaseOrder, Sale, Staking,
    },
    payments::{CONFIRM_JOB, Order, RESOLVE_JOB, TopUpWork, Work},
    recall::{Counted, FOLLOW_JOB, IndexOrder, Indexing, QueryOrder},
    treasury::{PAYOUT_JOB, WATCH_JOB},
    vault::{Extension, ExtensionOrder, REMOVE_JOB, Write, WriteOrder},
};

pub const SWEEP_JOB: &str = "sweep";
const SWEEP_INTERVAL: Duration = Duration::from_secs(3_600);

pub fn decode(kind: &str, json: &str) -> Result<Box<dyn Work>> {
    Ok(match kind {
        TopUpWork::KIND => Box::new(serde_json::from_str::<TopUpWork>(json)?),
        WriteOrder::KIND => Box::new(serde_json::from_str::<Write>(json)?),
        ExtensionOrder::KIND => Box::new(serde_json::from_str::<Extension>(json)?),
        IndexOrder::KIND => Box::new(serde_json::from_str::<Indexing>(json)?),
        QueryOrder::KIND => Box::new(serde_json::from_str::<Counted>(json)?),
        PurchaseOrder::KIND => Box::new(serde_json::from_str::<Sale>(json)?),
        DisputeOrder::KIND => Box::new(serde_json::from_str::<Complaint>(json)?),
        Staking::KIND => Box::new(serde_json::from_str::<Staking>(json)?),
        PublishOrder::KIND => Box::new(serde_json::from_str::<Submission>(json)?),
        ReadOrder::KIND => Box::new(serde_json::from_str::<Reading>(json)?),
        _ => bail!("this version does not know work of the kind {kind}"),
    })
}

#[async_trait]
impl Handler for App {
    async fn handle(&self, job: &Job) -> Result<Next> {
        let treasury = || self.treasury.as_ref().context("a free server has no treasury");
        match job.kind.as_str() {
            CONFIRM_JOB => self.gate.run_confirm_job(&job.key).await,
            PAYOUT_JOB => treasury()?.run_payout_job(&job.key).await,
            WATCH_JOB => treasury()?.run_watch_job().await,
            RESOLVE_JOB => self.gate.run_resolve_job(&job.key).await,
            REMOVE_JOB => self.vault.run_remove_job(&job.key).await,
            FOLLOW_JOB => self.recall.run_follow_job(&job.key).await,
            LISTING_JOB => self.market.run_listing_job(&job.key).await,
            EMBED_JOB => self.market.run_embed_job(&job.key).await,
            ESCROW_JOB => self.market.run_escrow_job(&job.key).await,
            BOND_JOB => self.market.run_bond_job(&job.key).await,
            SWEEP_JOB => {
                let swept = self.sweep().await?.unwrap_or_default();
                if swept != Swept::default() {
                    tracing::info!(
                        swept.renewed,
                        swept.unaffordable,
                        swept.deleted,
                        swept.failed,
                        "swept the Vault"
                    );
                }
                Ok(Next::Again(SWEEP_INTERVAL))
            }
            kind if kind.starts_with(lethe::JOBS) => self.lethe.run_job(job).await,
            kind => bail!("this version does not know jobs of the kind {kind}"),
        }
    }
}
