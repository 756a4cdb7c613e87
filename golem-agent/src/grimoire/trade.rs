//! Entries as an artifact carries them, one a line as in an import: those to sell, and those that were bought.

use std::{collections::BTreeMap, io::Read};

use serde_json::{Value, json};
use shared_proto::{
    api::Purchase,
    grimoire::{Kind, Knowledge, Provenance, Testament},
    ids::{EntryId, ListingId},
    limits::MAX_IMPORT_LINE_BYTES,
    recall::Filter,
};

use super::{
    Grimoire, entries,
    lineage::Lineage,
    testament::reflection,
    writer::{Slot, live, slot},
};
use crate::{
    error::{Error, ErrorKind, Result},
    exchange::Row,
    home::text::{Lines, decoded},
};

/// Of one purchase, so that a stranger cannot bury what the golem knows.
const MAX_BOUGHT: u64 = 100_000;

/// As a stranger gets it, or gives it: with no ids of entries, and no say in where it goes.
fn for_strangers(mut knowledge: Knowledge) -> Knowledge {
    (knowledge.local, knowledge.gated) = (false, false);
    knowledge.sources.clear();
    knowledge
}

/// What is local is for nobody else, and what was bought or read in Lethe is not ours to sell.
fn is_ours_to_sell(knowledge: &Knowledge, source: Provenance) -> bool {
    !knowledge.local && !matches!(source, Provenance::Marketplace | Provenance::Lethe)
}

impl Grimoire {
    /// The entries with these ids, or with none all that `filter` admits. Each has its discounted confidence.
    pub fn selection(&self, ids: &[EntryId], filter: &Filter) -> Result<Vec<Knowledge>> {
        self.check_present()?;
        let db = self.snapshot()?;
        let (lineage, mut chosen) = (Lineage::load(&db, &self.keeper)?, Vec::new());
        let mut weigh = |record| {
            let knowledge = lineage.view(&record)?.knowledge;
            if is_ours_to_sell(&knowledge, lineage.source(&record)) {
                chosen.extend(filter.admits(&record.knowledge()?).then(|| for_strangers(knowledge)));
            } else if !ids.is_empty() {
                return Err(Error::invalid(format!(
                    "entry {} is local, or came from the marketplace or Lethe",
                    record.id
                )));
            }
            Ok(())
        };
        match ids {
            [] => entries::for_each(&db, weigh)?,
            _ => ids.iter().try_for_each(|id| weigh(live(&db, *id)?))?,
        }
        if chosen.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, "no entry that can be sold matches"));
        }
        Ok(chosen)
    }

    /// For each testament of the lineage, oldest first: how its golem died, and the entries that it cites.
    pub fn death_archive(&self) -> Result<Vec<Knowledge>> {
        let testaments = self.testaments()?;
        if testaments.is_empty() {
            let why = format!("no golem of {}'s lineage has died, so it has no testament", self.keeper.name);
            return Err(Error::new(ErrorKind::NotFound, why));
        }
        let db = self.snapshot()?;
        let (lineage, mut archive) = (Lineage::load(&db, &self.keeper)?, Vec::new());
        for testament in &testaments {
            let Testament { name, generation, born_at, died_at, learned, wrong, suspected, advice, .. } =
                testament;
            let mut add = |mut knowledge: Knowledge, section: &str| {
                let about = json!({ "golem": name, "generation": generation, "born_at": born_at, "died_at": died_at, "section": section });
                knowledge
                    .metadata
                    .insert("testament", &about.to_string())
                    .map(|()| archive.push(for_strangers(knowledge)))
            };
            add(reflection(testament).1, "cause")?;
            for (section, cited) in
                [("advice", advice), ("learned", learned), ("wrong", wrong), ("suspected", suspected)]
            {
                for id in cited {
                    let Slot::Live(record) = slot(&db, *id)? else { continue };
                    let knowledge = lineage.view(&record)?.knowledge;
                    if is_ours_to_sell(&knowledge, lineage.source(&record)) {
                        add(knowledge, section)?;
                    }
                }
            }
        }
        Ok(archive)
    }

    /// The entries that buying this listing brought.
    pub fn bought_from(&self, listing: ListingId) -> Result<Vec<EntryId>> {
        self.check_present()?;
        let mut ids = Vec::new();
        entries::for_each_where(&*self.snapshot()?, entries::MAYBE_BOUGHT, |record| {
            if record.origin.source == Provenance::Marketplace
                && let Some(receipt) = record.knowledge()?.metadata.get("marketplace")
                && serde_json::from_str::<Value>(receipt)?["listing"] == json!(listing)
            {
                ids.push(record.id);
            }
            Ok(())
        })?;
        Ok(ids)
    }

    /// Refuses a golem that could not take in what it buys.
    pub fn check_learns(&self) -> Result<()> {
        self.check_present().and_then(|()| self.check_alive())
    }

    /// Takes in all of a bought artifact's lines or none, and gives how many are new. The seller chooses no id and no
    /// provenance, so it can neither change an entry that is here nor escape the discount.
    pub fn take_bought(&self, lines: impl Read, purchase: &Purchase, local: bool) -> Result<u64> {
        let mut lines = Lines::new(decoded(lines), MAX_IMPORT_LINE_BYTES);
        let receipt =
            json!({ "listing": purchase.listing, "purchase": purchase.id, "seller": purchase.seller })
                .to_string();
        self.learn(|writer| {
            let mut new = 0;
            while let Some(text) = lines.next()?.map(str::trim) {
                let parsed = Some(text).filter(|text| !text.is_empty()).map(Row::parse).transpose();
                let Some(line) = parsed.map_err(|error| error.about(format!("line {}", lines.number)))?
                else {
                    continue;
                };
                let mut knowledge = for_strangers(line.knowledge);
                let id = EntryId::derived_from(&serde_json::to_vec(&("marketplace", &knowledge))?);
                knowledge.created_at = knowledge.created_at.map(|time| time.min(writer.now));
                knowledge.local = local;
                knowledge.metadata.insert("marketplace", &receipt)?;
                if matches!(slot(&writer.tx, id)?, Slot::Empty) {
                    writer.create(id, writer.lineage.origin(Provenance::Marketplace), knowledge)?;
                    new += 1;
                }
                if new > MAX_BOUGHT {
                    return Err(Error::invalid(format!("it has over {MAX_BOUGHT} entries")));
                }
            }
            Ok(new)
        })
    }
}

/// Such as "3 entries: 2 insight, 1 warning". It gives away none of their words.
pub fn describe(entries: &[Knowledge]) -> String {
    let mut kinds = BTreeMap::<Kind, usize>::new();
    for entry in entries {
        *kinds.entry(entry.kind).or_default() += 1;
    }
    let kinds: Vec<_> =
        kinds.iter().map(|(kind, count)| format!("{count} {}", kind.as_str().replace('_', " "))).collect();
    format!(
        "{} {}: {}.",
        entries.len(),
        if entries.len() == 1 { "entry" } else { "entries" },
        kinds.join(", ")
    )
}
