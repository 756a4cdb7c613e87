//! Which entries Lethe must no longer have.

use rusqlite::params;
use shared_proto::ids::{Bytes32, EntryId, LetheId};
use shared_search::anonymise::{self, Known};

use super::giving::{Reviewed, digest, is_retired};
use crate::{
    error::Result,
    grimoire::{
        Grimoire,
        writer::{Slot, slot},
    },
};

impl Grimoire {
    /// `id` is the entry's in Lethe, or here.
    pub fn set_withdrawn(&self, id: LetheId) -> Result<()> {
        let upsert = "INSERT INTO lethe (id, withdrawn) SELECT id, 1 FROM entries
             WHERE id = ?1 OR id IN (SELECT id FROM lethe WHERE published = ?1) ON CONFLICT (id) DO UPDATE SET withdrawn = 1";
        self.db.execute(upsert, [id.0])?;
        Ok(())
    }

    fn lethe_ids(&self, condition: &str) -> Result<Vec<EntryId>> {
        let mut select = self.db.prepare(&format!("SELECT id FROM lethe WHERE {condition}"))?;
        select.query_and_then([], |row| Ok(EntryId(row.get(0)?)))?.collect()
    }

    /// Those that were forgotten, marked local, retired or reworded since a change.
    fn voided(&self, since: i64) -> Result<Vec<EntryId>> {
        let select = "SELECT id, settled, EXISTS (SELECT 1 FROM facts WHERE type = 'edit' AND change > ?1
                 AND key = entries.record ->> '$.stamps.content' AND facts.record ->> 'by' = ?2)
             FROM entries LEFT JOIN lethe USING (id) WHERE change > ?1
             AND IIF(forgotten, NOT private, settled IS NOT NULL OR instr(record, '\"stamps\"'))";
        let (mut select, mut ids) = (self.db.prepare(select)?, Vec::new());
        let mut rows = select.query(params![since, self.keeper.golem.to_string()])?;
        while let Some(row) = rows.next()? {
            let (id, settled, was_reworded_here): (_, Option<[u8; 32]>, _) =
                (EntryId(row.get(0)?), row.get(1)?, row.get(2)?);
            let is_void = match slot(&self.db, id)? {
                Slot::Live(record) => {
                    let knowledge = record.knowledge()?;
                    (knowledge.local && record.stamps.contains_key("local"))
                        || is_retired(&knowledge)
                        || settled.map_or(was_reworded_here, |settled| settled != digest(&knowledge))
                }
                _ => true,
            };
            ids.extend(is_void.then_some(id));
        }
        Ok(ids)
    }

    /// Calls `retract` with what has become void since it last succeeded, or has a name that has become private,
    /// and whether that is for good. A sibling may have published them, so even a golem that publishes nothing does.
    pub fn with_retractions(
        &self,
        private: &[String],
        mut retract: impl FnMut(&[EntryId], bool) -> Result<()>,
    ) -> Result<()> {
        let (progress, change) = (self.lethe_progress()?, self.change()?);
        let hashes: Vec<_> = private.iter().map(Bytes32::sha256).collect();
        if progress.retracted == change && progress.private == hashes {
            return Ok(());
        }
        // Its server was restored, and may have them again.
        if progress.retracted == 0
            && let withdrawn = self.lethe_ids("withdrawn")?
            && !withdrawn.is_empty()
        {
            retract(&withdrawn, true)?;
        }
        let mut ids = self.voided(progress.retracted)?;
        let added: Vec<_> = private
            .iter()
            .filter(|name| !progress.private.contains(&Bytes32::sha256(name)))
            .cloned()
            .collect();
        if !added.is_empty() {
            let added = Known::new([], added);
            for id in self.lethe_ids("published IS NOT NULL")? {
                let Slot::Live(record) = slot(&self.db, id)? else { continue };
                ids.extend(anonymise::mentions(&record.knowledge()?.content, &added).then_some(id));
            }
        }
        if !ids.is_empty() {
            retract(&ids, false)?;
        }
        self.note_lethe(|progress| {
            for id in ids {
                self.db.prepare_cached("UPDATE lethe SET settled = NULL WHERE id = ?1")?.execute([id.0])?;
            }
            // What had a name that is now private is published again without it, though it has not changed.
            if progress.private != hashes {
                progress.reviewed = Reviewed::default();
            }
            (progress.retracted, progress.private) = (change, hashes);
            Ok(())
        })
    }
}
