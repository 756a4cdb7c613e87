//! Keeping Styx's searchable index in step with the Grimoire.

use std::time::{Duration, Instant};

use serde::Serialize;
use shared_proto::{
    api::{
        IndexBatch, IndexEntry, IndexStatus, IndexedBatch, MAX_UNINDEXED, PageParams, RevisionPage, Unindex,
        Unindexed,
    },
    ids::{Address, Bytes32},
    limits::{MAX_BATCH_BYTES, MAX_BATCH_ENTRIES, MAX_PAGE},
    money::Usdc,
};

use super::{Member, Purpose, Vault, http::Request, session::collect, strategy};
use crate::{
    error::Result,
    events::Unit,
    grimoire::Grimoire,
    reasoner::{self, Reasoner},
};

/// What the Reasoner judges at once: entries, and their bytes unless one has more.
const JUDGED_AT_ONCE: (usize, usize) = (20, 32 << 10);
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How long the server's embedding may stand still before it is no longer waited for.
const STALL: Duration = Duration::from_secs(60);

/// What a sync did to the searchable index.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct IndexReport {
    pub indexed: u64,
    pub removed: u64,
    /// Entries that the strategy filter began to hold back.
    pub held: u64,
    /// What Styx charged.
    pub cost: Usdc,
    pub play_money: bool,
    /// What the Reasoner's provider charges for its tokens, by the prices in `golem.toml`.
    pub reasoning_cost: Usdc,
}

pub struct Indexer<'a> {
    pub member: Member<'a>,
    pub grimoire: &'a Grimoire,
    /// It is background work, and so within the budget for what is spent unasked.
    pub unprompted: bool,
}

/// The first entries that have at most `bytes` together, and at least one.
fn fitting(mut entries: Vec<IndexEntry>, bytes: usize) -> Result<Vec<IndexEntry>> {
    let mut total = 0;
    for (place, entry) in entries.iter().enumerate() {
        total += serde_json::to_vec(entry)?.len() + 1;
        if total > bytes && place > 0 {
            entries.truncate(place);
            break;
        }
    }
    Ok(entries)
}

impl Indexer<'_> {
    /// Applies the rules to what has changed. Gives whether the server is not the one that it was.
    pub fn review(&self, incarnation: Option<&str>) -> Result<bool> {
        let mut ours: Vec<Address> = vec![self.member.key.address()];
        ours.extend(self.member.keys().ok().map(|keys| keys.owner().address()));
        ours.extend(
            self.member
                .state
                .identity()?
                .roster
                .iter()
                .flat_map(|roster| &roster.members)
                .map(|member| member.golem.address()),
        );
        self.grimoire.review_searchable(self.member.config.recall.searchable, incarnation, &|knowledge| {
            strategy::by_rules(knowledge, &ours)
        })
    }

    /// What the entries that are due would cost, were none held back.
    pub fn estimate(&self, vault: &Vault) -> Result<Usdc> {
        self.review(None)?;
        Ok(vault.session.info.recall_prices.of_batch(self.grimoire.count_due()?))
    }

    /// What it has added to `report` stays, even if it fails.
    pub fn bring_up_to_date(
        &self,
        vault: &Vault,
        max_spend: Option<Usdc>,
        held_before: u64,
        report: &mut IndexReport,
    ) -> Result<()> {
        let status: IndexStatus = vault.session.call(&Request::get("/index"))?;
        // Copies expire, siblings remove them, and a server may be restored.
        if self.review(Some(&status.incarnation))? || status.own != self.grimoire.count_sent()? {
            let listed = collect(if status.own == 0 { 0 } else { usize::MAX }, |cursor| {
                let request =
                    Request::get("/index/entries").query(&PageParams { limit: Some(MAX_PAGE), cursor });
                vault.session.call(&request).map(|page: RevisionPage| (page.items, page.next_cursor))
            })?;
            self.grimoire.set_searchable_as_listed(&listed)?;
        }
        // Deletions come first, whatever else fails.
        self.remove(vault, status.entries > 0, report)?;
        let total = vault.session.info.recall_prices.of_batch(self.grimoire.count_due()?);
        if !self.unprompted {
            vault.session.check_cap(total, max_spend).map_err(|error| error.about("indexing"))?;
        }
        let judged = match &self.member.config.reasoner {
            Some(settings) => self.judge(&*reasoner::connect(settings), report),
            None => self.grimoire.clear_open(),
        };
        report.held = self.grimoire.count_held()?.saturating_sub(held_before);
        self.remove(vault, status.entries > 0, report)?;
        self.send(vault, max_spend, report)?;
        if !self.unprompted && report.indexed > 0 {
            self.await_embedding(vault)?;
        }
        judged.map_err(|error| error.hint("what it has not judged stays out of the searchable index"))
    }

    fn remove(&self, vault: &Vault, index_has_any: bool, report: &mut IndexReport) -> Result<()> {
        while let ids = self.grimoire.unwanted(MAX_UNINDEXED)?
            && !ids.is_empty()
        {
            if index_has_any {
                report.removed += vault
                    .session
                    .call::<Unindexed>(&Request::post("/index/remove").json(&Unindex { ids: ids.clone() }))?
                    .removed;
            }
            self.grimoire.set_sent(ids.into_iter().map(|id| (Some(id), None)))?;
        }
        Ok(())
    }

    fn purpose(&self) -> Purpose {
        if self.unprompted { Purpose::Unasked } else { Purpose::Asked }
    }

    fn judge(&self, reasoner: &dyn Reasoner, report: &mut IndexReport) -> Result<()> {
        let (state, config) = (self.member.state, self.member.config);
        while let open = fitting(self.grimoire.due(false, JUDGED_AT_ONCE.0)?, JUDGED_AT_ONCE.1)?
            && !open.is_empty()
        {
            let prompt = strategy::prompt(&open.iter().map(|entry| &entry.knowledge).collect::<Vec<_>>());
            if self.unprompted {
                state.spent(config.clock.now())?.check(
                    &config.budget,
                    Purpose::Reasoning,
                    reasoner.most_cost(&prompt),
                )?;
            }
            let reply = reasoner.ask(&prompt)?;
            state.record_spending(
                &Bytes32::random().to_string(),
                Purpose::Reasoning,
                reply.cost,
                config.clock.now(),
            )?;
            report.reasoning_cost = report.reasoning_cost.saturating_add(reply.cost);
            self.grimoire.set_verdicts(
                open.iter().map(|entry| entry.about.id).zip(strategy::verdicts(&reply.text, open.len())?),
            )?;
        }
        Ok(())
    }

    fn send(&self, vault: &Vault, max_spend: Option<Usdc>, report: &mut IndexReport) -> Result<()> {
        let mut left = self.grimoire.count_due()? as usize;
        if left == 0 {
            return Ok(());
        }
        let task = self.member.config.events.task("Indexing with Styx", left as u64, Unit::Records);
        loop {
            // Batches of one size, so that the last is not too small for the bulk price.
            let size = left.div_ceil(left.div_ceil(MAX_BATCH_ENTRIES).max(1)).max(1);
            let entries = fitting(self.grimoire.due(true, size)?, MAX_BATCH_BYTES - 1_024)?;
            if entries.is_empty() {
                return Ok(());
            }
            let (count, batch) = (entries.len(), IndexBatch { entries });
            let price = vault.session.info.recall_prices.of_batch(count as u64);
            if max_spend.is_some() {
                vault.session.check_cap(report.cost.saturating_add(price), max_spend)?;
            }
            let bought = self.member.spend::<IndexedBatch>(
                &vault.session,
                Request::post("/entries/batch").json(&batch),
                price,
                self.purpose(),
                |_| price,
            )?;
            self.grimoire
                .set_sent(batch.entries.into_iter().map(|entry| (entry.about.id, entry.about.revision)))?;
            (report.indexed, report.cost, report.play_money) =
                (report.indexed + count as u64, report.cost.saturating_add(price), bought.play_money);
            task.advance(count as u64);
            left = left.saturating_sub(count);
        }
    }

    /// Entries are found by keyword at once, and by meaning when the server has embedded them.
    fn await_embedding(&self, vault: &Vault) -> Result<()> {
        let unembedded =
            || vault.session.call(&Request::get("/index")).map(|status: IndexStatus| status.unembedded);
        let (mut left, mut moved_at, events) = (unembedded()?, Instant::now(), &self.member.config.events);
        let task = events.task("Styx is embedding", left, Unit::Records);
        while left > 0 && moved_at.elapsed() < STALL {
            std::thread::sleep(POLL_INTERVAL * left.div_ceil(100).min(8) as u32);
            let now = unembedded()?;
            if now < left {
                task.advance(left - now);
                (left, moved_at) = (now, Instant::now());
            }
        }
        if left > 0 {
            events.notice(format!(
                "Styx has yet to embed {left} entries, and finds them by keyword until it has."
            ));
        }
        Ok(())
    }
}
