//! Drawing a testament from the Grimoire. A golem is dead once its own is there.

use rusqlite::Connection;
use shared_proto::{
    grimoire::{Kind, Knowledge, Provenance, Record, Status, Testament},
    ids::EntryId,
    life::Settlement,
    money::Usdc,
};

use super::{
    Changes, Grimoire, Keeper, entries,
    history::{facts, tally},
};
use crate::error::{Error, ErrorKind, Result};

/// Entries in each section: what a successor can take in, and a small upload when funds are low.
const SECTION_ENTRIES: usize = 50;
/// Points of the emotional arc.
const ARC_POINTS: usize = 100;
/// From this confidence an entry was learned. Under it, it is only suspected.
const LEARNED_FROM: f64 = 0.5;
const LAST_WORDS_CONFIDENCE: f64 = 0.9;
/// A cause or a recommendation.
const MAX_REMARK_BYTES: usize = 4 << 10;

/// What a dying golem says, besides what its Grimoire does.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Farewell {
    /// What killed it.
    pub cause: String,
    /// Last words, which become an entry.
    pub advice: Option<String>,
    /// What kind of successor it recommends.
    pub recommendation: Option<String>,
}

impl Farewell {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), advice: None, recommendation: None }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.recommendation.iter().chain([&self.cause]).any(|remark| remark.len() > MAX_REMARK_BYTES) {
            return Err(Error::invalid(format!(
                "a cause or a recommendation takes {MAX_REMARK_BYTES} bytes"
            )));
        }
        Ok(self.advice.iter().try_for_each(|words| Knowledge::new(words).validate())?)
    }
}

pub(super) fn all(db: &Connection) -> Result<Vec<Testament>> {
    facts(db, "testament", None)
}

pub(super) fn own(db: &Connection, keeper: &Keeper) -> Result<Option<Testament>> {
    Ok(all(db)?.into_iter().find(|testament| testament.golem == keeper.golem))
}

/// A testament is no entry, so the searchable index and a Death Archive get this one in its place.
pub(super) fn reflection(testament: &Testament) -> (EntryId, Knowledge) {
    let Testament { name, cause, recommendation, .. } = testament;
    let successor = recommendation
        .as_ref()
        .map(|text| format!(" The successor that it recommends: {text}"))
        .unwrap_or_default();
    let mut knowledge = Knowledge::new(format!("{name} died: {cause}.{successor}"));
    (knowledge.kind, knowledge.confidence, knowledge.created_at) =
        (Kind::DeathReflection, LAST_WORDS_CONFIDENCE, Some(testament.died_at));
    (EntryId::derived_from(testament.stamp.to_string().as_bytes()), knowledge)
}

/// The weightiest entries, and of equals the newest.
fn best(mut section: Vec<(f64, EntryId)>) -> Vec<EntryId> {
    section.reverse();
    section.sort_by(|a, b| b.0.total_cmp(&a.0));
    section.into_iter().take(SECTION_ENTRIES).map(|(_, id)| id).collect()
}

impl Grimoire {
    /// Those of the whole lineage, oldest first.
    pub fn testaments(&self) -> Result<Vec<Testament>> {
        all(&self.db)
    }

    /// Whether a testament cites the entry.
    pub fn is_bloodstain(&self, id: EntryId) -> Result<bool> {
        Ok(self.testaments()?.iter().any(|testament| testament.cited().any(|cited| cited == id)))
    }

    pub fn own_testament(&self) -> Result<Option<Testament>> {
        own(&self.db, &self.keeper)
    }

    pub(super) fn check_alive(&self) -> Result<()> {
        if self.own_testament()?.is_none() {
            return Ok(());
        }
        let name = &self.keeper.name;
        let error = Error::new(ErrorKind::WrongState, format!("{name} has died, and learns no more"));
        Err(error.hint(format!("in a new GOLEM_HOME, run `golem init --inherit {name}`")))
    }

    /// Ends the golem's life. `last` is done first, in the same transaction.
    pub fn write_testament(
        &self,
        farewell: Farewell,
        spent: Usdc,
        settlement: Option<Settlement>,
        last: Changes,
    ) -> Result<Testament> {
        farewell.validate()?;
        let Farewell { cause, advice: last_words, recommendation } = farewell;
        self.learn(|writer| {
            writer.apply_all(last, settlement.as_ref().map_or(0, |settlement| settlement.ticks))?;
            if let Some(words) = last_words {
                let mut words = Knowledge::new(words);
                (words.kind, words.confidence) = (Kind::DeathReflection, LAST_WORDS_CONFIDENCE);
                writer.create(EntryId::new(writer.now), writer.lineage.origin(Provenance::Own), words)?;
            }
            let [mut learned, mut wrong, mut suspected, mut advice] = [const { Vec::new() }; 4];
            let mut moods = Vec::new();
            entries::for_each(&writer.tx, |record| {
                let (id, knowledge) = (record.id, record.knowledge()?);
                let (confirmed, contradicted) = tally(&facts(&writer.tx, "validation", Some(id))?);
                let (_, generations, discount) = writer.lineage.trace(&record);
                let support = (1 + confirmed) as f64 / (1 + confirmed + contradicted) as f64;
                let weight = knowledge.confidence * discount * support;
                if let Some(mood) = knowledge.emotion.filter(|_| generations == 0) {
                    moods.push((knowledge.created_at.unwrap_or(record.stamp.time()), mood));
                }
                let stands = knowledge.warning.as_ref().is_none_or(|warning| warning.is_active(writer.now));
                // A stranger's words must not pass for this golem's, least of all as its last.
                let is_strangers =
                    matches!(record.origin.source, Provenance::Marketplace | Provenance::Lethe);
                // The Curator's insight speaks for the heuristic and the link that were drawn from it.
                let is_echo = knowledge.pattern.is_some() && knowledge.kind != Kind::Insight;
                let was_believed = knowledge.pattern.is_some() && !knowledge.gated && contradicted > 0;
                match knowledge.kind {
                    _ if is_echo => {}
                    _ if knowledge.status == Status::Archived && was_believed && !is_strangers => {
                        wrong.push((knowledge.confidence, id))
                    }
                    _ if is_strangers || knowledge.status == Status::Archived => {}
                    _ if knowledge.status == Status::Deprecated || contradicted > confirmed => {
                        wrong.push((knowledge.confidence, id));
                    }
                    Kind::Episode | Kind::DreamJournal => {}
                    // One that was drawn from episodes is news, and no lesson.
                    Kind::RegimeShift if !knowledge.sources.is_empty() => {}
                    // Last words come before any warning.
                    Kind::DeathReflection => advice.push((1.0 + weight, id)),
                    Kind::Warning if stands => advice.push((weight, id)),
                    Kind::Warning => {}
                    _ if knowledge.confidence < LEARNED_FROM || knowledge.status == Status::Candidate => {
                        suspected.push((weight, id));
                    }
                    _ => learned.push((weight, id)),
                }
                Ok(())
            })?;
            moods.sort_by_key(|(time, _)| *time);
            let Keeper { golem, name, born_at } = self.keeper.clone();
            let testament = Testament {
                stamp: writer.next_stamp(),
                golem,
                name,
                generation: writer.lineage.generation,
                born_at,
                died_at: writer.now,
                cause,
                recommendation,
                learned: best(learned),
                wrong: best(wrong),
                suspected: best(suspected),
                advice: best(advice),
                emotional_arc: moods
                    .iter()
                    .copied()
                    .step_by(moods.len().div_ceil(ARC_POINTS).max(1))
                    .collect(),
                entries: entries::count(&writer.tx)?,
                spent,
                settlement,
            };
            writer.merge(Record::Testament(Box::new(testament.clone())))?;
            Ok(testament)
        })
    }
}
