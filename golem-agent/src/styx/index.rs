//! Keeping Styx's searchable index in step with the Grimoire.

use std::time::{Duration, Instant};

use serde::Serialize;
use shared_proto::{
    api::{
        IndexBatch, IndexEntry, IndexStatus, IndexedBatch, MAX_UNINDEXED, PageParams, RevisionPage, Unindex,
        Unindexed,
    },
    grimoire::Knowledge,
    ids::Bytes32,
    limits::{MAX_BATCH_BYTES, MAX_BATCH_ENTRIES, MAX_PAGE},
    money::Usdc,
};

use super::{Member, Purpose, Vault, http::Request, pay::DEFAULT_CAP, session::collect, strategy};
use crate::{
    error::{Error, ErrorKind, Result},
    events::Unit,
    grimoire::{Grimoire, Removal, Verdict},
    home::Config,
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
    pub fn rules(&self) -> Result<impl Fn(&Knowledge) -> Verdict> {
        let ours = self.member.addresses()?;
        Ok(move |knowledge: &Knowledge| strategy::by_rules(knowledge, &ours))
    }

    /// Applies the rules to what has changed. Gives whether the server is not the one that it was.
    pub fn review(&self, incarnation: Option<&str>) -> Result<bool> {
        let Config { recall, reasoner, .. } = self.member.config;
        self.grimoire.review_searchable(
            recall.searchable,
            reasoner.as_ref().map(|reasoner| &*reasoner.model),
            incarnation,
            &self.rules()?,
        )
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
        let _turn = self.member.config.home.turn("indexing")?;
        let status = || vault.session.call::<IndexStatus>(&Request::get("/index"));
        let first = status()?;
        let has_moved = self.review(Some(&first.incarnation))?;
        self.grimoire.note_lethe_incarnation(&first.incarnation)?;
        let remove =
            |removal, report: &mut IndexReport| self.remove(vault, removal, first.entries > 0, report);
        // Deletions come first, whatever else fails.
        remove(Removal::Everywhere, report)?;
        remove(Removal::Withdrawn, report)?;
        let status = if report.removed > 0 { status()? } else { first.clone() };
        // Copies expire, siblings remove them, and a server may be restored. The dead hear no corrections, so
        // they leave out what was taken out.
        let is_alive = self.grimoire.own_testament()?.is_none();
        if has_moved || (is_alive && status.own != self.grimoire.count_sent()?) {
            let listed = collect(if status.own == 0 { 0 } else { usize::MAX }, |cursor| {
                let request =
                    Request::get("/index/entries").query(&PageParams { limit: Some(MAX_PAGE), cursor });
                vault.session.call(&request).map(|page: RevisionPage| (page.items, page.next_cursor))
            })?;
            self.grimoire.set_searchable_as_listed(&listed)?;
        }
        let added = self.add(vault, max_spend, report);
        report.held = self.grimoire.count_held()?.saturating_sub(held_before);
        let removed = remove(Removal::Withdrawn, report).and_then(|()| remove(Removal::Outdated, report));
        if added.is_ok() && !self.unprompted && report.indexed > 0 {
            self.await_embedding(vault)?;
        }
        added.and(removed)
    }

    fn add(&self, vault: &Vault, max_spend: Option<Usdc>, report: &mut IndexReport) -> Result<()> {
        let total = vault.session.info.recall_prices.of_batch(self.grimoire.count_due()?);
        if !self.unprompted || max_spend.is_some() {
            vault.session.check_cap(total, max_spend).map_err(|error| error.about("indexing"))?;
        }
        let default_cap = if self.unprompted { Usdc::MAX } else { DEFAULT_CAP };
        let judged = match &self.member.config.reasoner {
            // Its money is real, even where Styx's is not.
            Some(settings) => self.judge(
                &*reasoner::connect(settings),
                max_spend.map_or(default_cap, |cap| cap.saturating_sub(total)),
                report,
            ),
            None => self.grimoire.clear_open(),
        };
        self.send(vault, max_spend.map(|cap| cap.saturating_sub(report.reasoning_cost)), report)?;
        judged.map_err(|error| error.hint("what it has not judged stays out of the searchable index"))
    }

    fn remove(
        &self,
        vault: &Vault,
        removal: Removal,
        index_has_any: bool,
        report: &mut IndexReport,
    ) -> Result<()> {
        while let ids = self.grimoire.unwanted(removal, MAX_UNINDEXED)?
            && !ids.is_empty()
        {
            if index_has_any {
                let request = Request::post("/index/remove")
                    .json(&Unindex { ids: ids.clone(), own_only: removal == Removal::Withdrawn });
                report.removed += vault.session.call::<Unindexed>(&request)?.removed;
            }
            self.grimoire.set_sent(ids.into_iter().map(|id| (Some(id), None)))?;
        }
        Ok(())
    }

    fn check_budget(&self, cost: Usdc) -> Result<()> {
        let budget = self.member.config.budget.less_reserve();
        self.member
            .state
            .spent(self.member.config.clock.now())?
            .check(&budget, self.purpose(), cost)
            .map_err(|error| error.about("indexing"))
    }

    fn purpose(&self) -> Purpose {
        if self.unprompted { Purpose::Unasked } else { Purpose::Asked }
    }

    fn judge(&self, reasoner: &dyn Reasoner, cap: Usdc, report: &mut IndexReport) -> Result<()> {
        let (mut at_once, now) = (JUDGED_AT_ONCE.0, self.member.config.clock.now());
        while let open = fitting(self.grimoire.due(false, at_once)?, JUDGED_AT_ONCE.1)?
            && !open.is_empty()
        {
            let prompt = strategy::prompt(&open.iter().map(|entry| &entry.knowledge).collect::<Vec<_>>());
            self.check_budget(reasoner.most_cost(&prompt))?;
            if report.reasoning_cost.saturating_add(reasoner.most_cost(&prompt)) > cap {
                return Err(Error::new(
                    ErrorKind::OverBudget,
                    format!("the Reasoner could cost over the {cap} USD that --max-spend leaves it"),
                ));
            }
            let reply = reasoner.ask(&prompt)?;
            self.member.state.record_spending(
                &Bytes32::random().to_string(),
                Purpose::Reasoning,
                reply.cost,
                now,
            )?;
            report.reasoning_cost = report.reasoning_cost.saturating_add(reply.cost);
            // One entry may put it off the whole batch, so halves are tried until that one is found.
            let verdicts = strategy::verdicts(&reply.text, open.len())
                .or_else(|| (open.len() == 1).then(|| vec![Some(strategy::NO_VERDICT.into())]));
            at_once = if verdicts.is_some() { (at_once * 2).min(JUDGED_AT_ONCE.0) } else { open.len() / 2 };
            self.grimoire.set_verdicts(&open, verdicts.unwrap_or_default())?;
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
            self.check_budget(price)?;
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
