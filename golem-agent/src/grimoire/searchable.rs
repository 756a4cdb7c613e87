//! What Styx's searchable index should have of this Grimoire, what it has, and what is held back from it.

use std::collections::HashSet;

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{AboutEntry, IndexEntry, Revision},
    grimoire::{Knowledge, Provenance, Status, Testament, Validation},
    ids::{Bytes32, EntryId},
};

use super::{
    Grimoire,
    history::{facts, tally},
    lineage::Lineage,
    notes, testament,
    writer::{Slot, slot},
};
use crate::{
    error::{Error, ErrorKind, Result},
    home::sqlite,
};

const FOLLOWED: &str = "searchable";
/// Rows that are to be sent, unless the Reasoner holds them back, and rows that are to be taken out.
const DUE: &str = "wanted IS NOT sent AND wanted IS NOT NULL AND verdict <> 'held'";
const UNWANTED: &str = "wanted IS NOT sent AND sent IS NOT NULL AND (wanted IS NULL OR verdict = 'held')";

/// Why entries are taken out of the index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Removal {
    /// They were forgotten, or made untrue or local by an edit. No golem's copy may stay.
    Everywhere,
    /// This golem no longer offers them.
    Withdrawn,
    /// Their new text could not be sent.
    Outdated,
}

/// `None` lets an entry go. Otherwise, why it is held back.
pub type Verdict = Option<String>;

/// An entry that the strategy filter keeps out of the searchable index.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Held {
    pub id: EntryId,
    pub content: String,
    pub reason: String,
}

/// How far the table has followed the Grimoire. If anything but `change` differs, it looks at everything again.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Followed {
    change: i64,
    opted_in: bool,
    testaments: usize,
    /// The Reasoner's model. What one held back, another judges again.
    judge: Option<String>,
    /// Of the server's database.
    incarnation: String,
}

/// Makes what the index is sent.
struct Sources {
    lineage: Lineage,
    bloodstains: HashSet<EntryId>,
    reflection: Option<(EntryId, Knowledge)>,
}

/// A change of confidence or status needs no new verdict.
fn digest(knowledge: &Knowledge) -> Result<[u8; 32]> {
    let mut text = knowledge.clone();
    (text.confidence, text.status, text.gated) = (0.0, Status::Active, false);
    Ok(Bytes32::sha256(serde_json::to_vec(&text)?).0)
}

impl Sources {
    /// `None` for what is forgotten or local, and for a sibling's, which is the sibling's to index or not.
    fn entry(&self, db: &Connection, id: EntryId) -> Result<Option<IndexEntry>> {
        let mut about =
            AboutEntry { id: Some(id), bloodstain: self.bloodstains.contains(&id), ..AboutEntry::default() };
        let knowledge = match (slot(db, id)?, &self.reflection) {
            (Slot::Live(record), _) => {
                let (confirmations, contradictions) =
                    tally(&facts::<Validation>(db, "validation", Some(id))?);
                (about.confirmations, about.contradictions) = (confirmations as u32, contradictions as u32);
                (about.provenance, about.generations) =
                    (Some(self.lineage.source(&record)), self.lineage.trace(&record).1);
                record.knowledge()?
            }
            (Slot::Empty, Some((its, knowledge))) if *its == id => knowledge.clone(),
            _ => return Ok(None),
        };
        let mut entry = IndexEntry { knowledge, about };
        entry.about.revision = Some(Bytes32::sha256(serde_json::to_vec(&entry)?).to_string()[2..34].into());
        Ok(Some(entry)
            .filter(|entry| !entry.knowledge.local && entry.about.provenance != Some(Provenance::Clade)))
    }
}

impl Grimoire {
    fn sources(&self) -> Result<Sources> {
        Ok(Sources {
            lineage: Lineage::load(&self.db, &self.keeper)?,
            bloodstains: testament::all(&self.db)?.iter().flat_map(Testament::cited).collect(),
            reflection: self.own_testament()?.as_ref().map(testament::reflection),
        })
    }

    fn searchable_ids(&self, condition: &str, limit: usize) -> Result<Vec<EntryId>> {
        let mut select =
            self.db.prepare_cached(&format!("SELECT id FROM searchable WHERE {condition} LIMIT ?1"))?;
        select.query_and_then([limit as i64], |row| Ok(EntryId(row.get(0)?)))?.collect()
    }

    fn count_searchable(&self, condition: &str) -> Result<u64> {
        Ok(self
            .db
            .query_row(&format!("SELECT COUNT(*) FROM searchable WHERE {condition}"), [], |row| {
                row.get::<_, u32>(0)
            })?
            .into())
    }

    /// Looks at what has changed, and has `rules` judge what is new. Gives whether the server is not the one that it
    /// was. Even a golem that has not opted in owes the index its deletions, since a sibling may have indexed them.
    pub fn review_searchable(
        &self,
        opted_in: bool,
        judge: Option<&str>,
        incarnation: Option<&str>,
        rules: &dyn Fn(&Knowledge) -> Verdict,
    ) -> Result<bool> {
        let tx = sqlite::begin(&self.db)?;
        let (then, sources): (Followed, _) = (notes::get(&tx, FOLLOWED)?, self.sources()?);
        let change = tx.query_row("SELECT change FROM replica", [], |row| row.get(0))?;
        let now = Followed {
            change,
            opted_in,
            judge: judge.map(String::from),
            testaments: testament::all(&tx)?.len(),
            incarnation: incarnation.unwrap_or(&then.incarnation).into(),
        };
        let (since, has_moved) = (then.change, then.incarnation != now.incarnation);
        if then.judge != now.judge && now.judge.is_some() {
            tx.execute(
                "UPDATE searchable SET verdict = 'open', reason = NULL WHERE reason LIKE 'the Reasoner %'",
                [],
            )?;
        }
        let since = if (Followed { change, ..then }) == now { since } else { 0 };
        if !opted_in {
            tx.execute("UPDATE searchable SET wanted = NULL, verdict = 'open', digest = NULL WHERE wanted IS NOT NULL", [])?;
        }
        let forget = "INSERT INTO searchable (id, sent, verdict) SELECT id, '', 'open' FROM entries WHERE change > ?1 AND forgotten = 1 AND private = 0
                      ON CONFLICT (id) DO UPDATE SET wanted = NULL, sent = '', digest = NULL, verdict = 'open', reason = NULL";
        tx.execute(forget, [since])?;
        let changed = "SELECT id FROM entries WHERE change > ?1 AND forgotten = 0 AND ?2 UNION SELECT entry FROM facts INDEXED BY facts_change WHERE change > ?1 AND type = 'validation' AND ?2";
        let mut changed: Vec<EntryId> = tx
            .prepare(changed)?
            .query_and_then((since, opted_in), |row| Ok(EntryId(row.get(0)?)))?
            .collect::<Result<_>>()?;
        changed.extend(sources.reflection.as_ref().filter(|_| opted_in).map(|(id, _)| *id));
        for id in changed {
            let Some(entry) = sources.entry(&tx, id)? else {
                tx.prepare_cached(
                    "UPDATE searchable SET wanted = NULL, verdict = 'open', digest = NULL WHERE id = ?1",
                )?
                .execute([id.0])?;
                continue;
            };
            let (digest, revision) = (digest(&entry.knowledge)?, &entry.about.revision);
            if tx
                .prepare_cached("UPDATE searchable SET wanted = ?2 WHERE id = ?1 AND digest = ?3")?
                .execute(params![id.0, revision, digest])?
                == 0
            {
                let upsert = "INSERT INTO searchable (id, wanted, digest, verdict, reason) VALUES (?1, ?2, ?3, IIF(?4 IS NULL, 'open', 'held'), ?4)
                              ON CONFLICT (id) DO UPDATE SET wanted = ?2, digest = ?3, verdict = excluded.verdict, reason = ?4,
                              outdated = 1";
                tx.prepare_cached(upsert)?.execute(params![
                    id.0,
                    revision,
                    digest,
                    rules(&entry.knowledge)
                ])?;
            }
        }
        // Whoever indexed it may be dead, and so never replace it.
        let edited = "INSERT INTO searchable (id, sent, verdict) SELECT e.id, '', 'open' FROM facts f INDEXED BY facts_change JOIN entries e ON e.id = f.entry
                      WHERE f.change > ?1 AND f.type = 'edit' AND f.record ->> 'by' = ?2
                      AND f.key IN (e.record ->> '$.stamps.content', e.record ->> '$.stamps.local')
                      ON CONFLICT (id) DO UPDATE SET sent = '' WHERE wanted IS NULL OR verdict = 'held'";
        tx.execute(edited, params![since, self.keeper.golem.to_string()])?;
        notes::set(&tx, FOLLOWED, &now)?;
        tx.commit()?;
        Ok(has_moved)
    }

    /// Takes the server's word for what it has of this golem's.
    pub fn set_searchable_as_listed(&self, listed: &[Revision]) -> Result<()> {
        let tx = sqlite::begin(&self.db)?;
        tx.execute("UPDATE searchable SET sent = NULL WHERE wanted IS NOT NULL AND verdict <> 'held'", [])?;
        for Revision { id, revision } in listed {
            tx.prepare_cached("UPDATE searchable SET sent = ?2 WHERE id = ?1 AND sent IS NOT ''")?
                .execute(params![id.0, revision.as_deref().unwrap_or("unknown")])?;
        }
        Ok(tx.commit()?)
    }

    /// How many the index is thought to have.
    pub fn count_sent(&self) -> Result<u64> {
        self.count_searchable("sent IS NOT NULL AND sent <> ''")
    }

    pub fn count_due(&self) -> Result<u64> {
        self.count_searchable(DUE)
    }

    pub fn count_held(&self) -> Result<u64> {
        self.count_searchable("verdict = 'held'")
    }

    pub fn unwanted(&self, removal: Removal, limit: usize) -> Result<Vec<EntryId>> {
        self.searchable_ids(
            &match removal {
                Removal::Everywhere => format!("{UNWANTED} AND sent = ''"),
                Removal::Withdrawn => format!("{UNWANTED} AND sent <> ''"),
                Removal::Outdated => "wanted IS NOT sent AND sent IS NOT NULL AND outdated = 1".into(),
            },
            limit,
        )
    }

    /// Entries to send: those that are `cleared`, or else those that wait for the Reasoner. One that was edited
    /// after it was judged is left for the next review.
    pub fn due(&self, cleared: bool, limit: usize) -> Result<Vec<IndexEntry>> {
        let (db, sources, mut due) = (self.snapshot()?, self.sources()?, Vec::new());
        let mut select = db.prepare_cached(&format!(
            "SELECT id, wanted FROM searchable WHERE {DUE} AND (verdict = 'cleared') = ?1"
        ))?;
        let mut rows = select.query([cleared])?;
        while due.len() < limit
            && let Some(row) = rows.next()?
        {
            let wanted: Option<String> = row.get(1)?;
            due.extend(
                sources.entry(&db, EntryId(row.get(0)?))?.filter(|entry| entry.about.revision == wanted),
            );
        }
        Ok(due)
    }

    /// For a golem with no Reasoner, the rules are all.
    pub fn clear_open(&self) -> Result<()> {
        Ok(self
            .db
            .execute(
                &format!("UPDATE searchable SET verdict = 'cleared' WHERE {DUE} AND verdict = 'open'"),
                [],
            )
            .map(drop)?)
    }

    /// A verdict on an entry that has been edited meanwhile is dropped.
    pub fn set_verdicts(&self, judged: &[IndexEntry], verdicts: Vec<Verdict>) -> Result<()> {
        let update = "UPDATE searchable SET verdict = IIF(?3 IS NULL, 'cleared', 'held'), reason = ?3 WHERE id = ?1 AND wanted = ?2 AND verdict = 'open'";
        let tx = sqlite::begin(&self.db)?;
        for (IndexEntry { about, .. }, verdict) in judged.iter().zip(verdicts) {
            tx.prepare_cached(update)?.execute(params![about.id.map(|id| id.0), about.revision, verdict])?;
        }
        Ok(tx.commit()?)
    }

    /// With each id, the revision that the index has now.
    pub fn set_sent(&self, sent: impl Iterator<Item = (Option<EntryId>, Option<String>)>) -> Result<()> {
        // One that was forgotten while it was on its way still has to be taken out.
        let update = "UPDATE searchable SET sent = ?2, outdated = wanted IS NOT ?2 WHERE id = ?1 AND (?2 IS NULL OR sent IS NOT '' OR wanted IS ?2)";
        let tx = sqlite::begin(&self.db)?;
        for (id, revision) in sent {
            tx.prepare_cached(update)?.execute(params![id.map(|id| id.0), revision])?;
        }
        Ok(tx.commit()?)
    }

    /// What `rules` would hold back, were the golem to opt in.
    pub fn would_hold(&self, rules: &dyn Fn(&Knowledge) -> Verdict) -> Result<Vec<Held>> {
        let (db, sources, mut held) = (self.snapshot()?, self.sources()?, Vec::new());
        super::entries::for_each(&db, |record| {
            if let Some(IndexEntry { knowledge, .. }) = sources.entry(&db, record.id)? {
                held.extend(rules(&knowledge).map(|reason| Held {
                    id: record.id,
                    content: knowledge.content,
                    reason,
                }));
            }
            Ok(())
        })?;
        Ok(held)
    }

    pub fn held(&self) -> Result<Vec<Held>> {
        let (db, sources, mut held) = (self.snapshot()?, self.sources()?, Vec::new());
        let mut select =
            db.prepare("SELECT id, reason FROM searchable WHERE verdict = 'held' ORDER BY id")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let (id, reason) = (EntryId(row.get(0)?), row.get(1)?);
            held.extend(sources.entry(&db, id)?.map(|entry| Held {
                id,
                content: entry.knowledge.content,
                reason,
            }));
        }
        Ok(held)
    }

    /// Overrules the filter, until the entry's text changes.
    pub fn release(&self, id: EntryId) -> Result<()> {
        match self.db.execute(
            "UPDATE searchable SET verdict = 'cleared', reason = NULL WHERE id = ?1 AND verdict = 'held'",
            [id.0],
        )? {
            0 => Err(Error::new(ErrorKind::NotFound, format!("entry {id} is not held back"))),
            _ => Ok(()),
        }
    }
}
