//! What the gateway needs of a golem: context from its own Grimoire, and books that can be checked.

use std::collections::BTreeMap;

use serde::Serialize;
use shared_proto::{
    api::{Augmented, Direction, StatementLine},
    grimoire::Status,
    ids::EntryId,
    money::Usdc,
    recall::Query,
    time::{Timestamp, days},
};
use shared_search::context::{self, Memory};

use super::{Credit, Golem};
use crate::{error::Result, grimoire::answers, life::settles};

/// Those that are looked at, of which some may be local or beside the point.
const CANDIDATES: usize = 4 * context::HITS;

/// How the gateway's records of what it paid Styx compare with Styx's ledger.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reconciled {
    /// Contexts that the ledger charges once, at the price that the gateway reported, and their sum.
    pub matched: u64,
    pub total: Usdc,
    pub discrepancies: Vec<Discrepancy>,
    /// This golem's other queries: from `golem recall --from styx` or `golem augment`, or whose reply was lost.
    pub other_queries: u64,
    pub other_total: Usdc,
}

/// A context that the ledger has at another price, twice, or not at all.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Discrepancy {
    /// In the ledger.
    pub reference: String,
    pub recorded: Usdc,
    pub charged: Usdc,
}

fn reconcile(records: BTreeMap<String, Usdc>, queries: Vec<StatementLine>, since: Timestamp) -> Reconciled {
    let (mut books, mut charged) = (Reconciled::default(), BTreeMap::<String, Usdc>::new());
    for StatementLine { reference, amount, at, .. } in queries {
        if records.contains_key(&reference) {
            charged.entry(reference).and_modify(|sum| *sum = sum.saturating_add(amount)).or_insert(amount);
        } else if at >= since {
            (books.other_queries, books.other_total) =
                (books.other_queries + 1, books.other_total.saturating_add(amount));
        }
    }
    for (reference, recorded) in records {
        match charged.get(&reference).copied().unwrap_or_default() {
            charged if charged == recorded => {
                (books.matched, books.total) = (books.matched + 1, books.total.saturating_add(charged))
            }
            charged => books.discrepancies.push(Discrepancy { reference, recorded, charged }),
        }
    }
    books
}

impl Golem {
    /// Checks what the gateway was told that each context cost against the owner's statement.
    pub fn reconcile_gateway(&self, owner: &Credit, since: Timestamp) -> Result<Reconciled> {
        // The records are read first, since Styx charges before it replies. The two clocks may differ.
        let records = self.state.relay_charges(&self.config.url, since)?;
        let mut lines = owner.statement(Some(since - days(1)), None)?;
        lines.retain(|line| {
            line.kind == "query" && line.direction == Direction::Out && line.golem == Some(self.id())
        });
        Ok(reconcile(records, lines, since))
    }

    fn context_query(&self, question: &str) -> Query {
        let mut query = Query::new(question, CANDIDATES);
        query.filter.statuses = vec![Status::Active];
        query.filter.min_confidence =
            Some(self.config.recall.min_confidence.unwrap_or(context::DEFAULT_CONFIDENCE));
        query
    }

    /// An `<oracle_context>` block, and the entries in it. It goes to a model's provider, so none is local.
    pub(crate) fn context_for(&self, question: &str) -> Result<(String, Vec<EntryId>)> {
        let hits = self.grimoire.recall(&self.context_query(question))?.hits;
        let fitting = hits
            .iter()
            .filter(|hit| !hit.entry.knowledge.local && answers(&hit.score_parts))
            .take(context::HITS);
        let memories: Vec<_> = fitting
            .map(|hit| Memory {
                id: hit.entry.id,
                knowledge: &hit.entry.knowledge,
                from: hit.entry.provenance,
            })
            .collect();
        Ok(context::block(&memories, self.config.recall.max_tokens.unwrap_or(context::DEFAULT_TOKENS)))
    }

    /// Whether one of these entries is close and sure enough to settle the question.
    pub(crate) fn is_answered(&self, question: &str, entries: &[EntryId]) -> Result<bool> {
        let hits = if entries.is_empty() {
            Vec::new()
        } else {
            self.grimoire.recall(&self.context_query(question))?.hits
        };
        Ok(hits.iter().any(|hit| entries.contains(&hit.entry.id) && settles(hit, question)))
    }

    pub(crate) fn note_relay_charge(&self, url: &str, Augmented { id, cost, .. }: &Augmented) -> Result<()> {
        id.map_or(Ok(()), |id| self.state.note_relay_charge(id, url, *cost, self.now()))
    }

    pub(crate) fn count_relayed(&self, has_context: bool, is_downgraded: bool) -> Result<()> {
        self.state.count_relayed(has_context, is_downgraded, self.now())
    }

    pub(crate) fn report_relayed(&self) -> Result<()> {
        self.member().report_relayed()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_charge_that_is_doubled_or_missing_is_a_discrepancy() {
        let (price, at) = (Usdc::from_micros(2_000), Timestamp::from_millis(0));
        let line = |reference: &str| StatementLine {
            at,
            kind: "query".into(),
            direction: Direction::Out,
            amount: price,
            balance: price,
            golem: None,
            reference: reference.into(),
            transaction: None,
        };
        let records = ["once", "twice", "never"].map(|reference| (reference.into(), price)).into();
        let books = reconcile(records, ["once", "twice", "twice", "other"].map(line).into(), at);
        let found: Vec<_> =
            books.discrepancies.iter().map(|it| (it.reference.as_str(), it.charged.micros())).collect();
        assert_eq!((books.matched, found, books.other_queries), (1, vec![("never", 0), ("twice", 4_000)], 1));
    }
}
