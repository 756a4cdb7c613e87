//! What the golem has cause to ask Lethe, taking the answers in, and what comes of them.

use serde::{Deserialize, Serialize};
use serde_json::json;
use shared_proto::{
    api::LetheHit,
    grimoire::{Activation, EntryRecord, Kind, Knowledge, Provenance, Validation, Verdict},
    ids::{EntryId, LetheId},
    lethe::DomainName,
};

use super::{Progress, giving::domain_of};
use crate::{
    error::Result,
    grimoire::{
        Grimoire,
        history::{facts, tally},
        text,
        writer::{Slot, slot},
    },
};

/// Questions that may wait at once. Past it, the oldest is dropped.
const MAX_QUESTIONS: usize = 10;

/// Why Lethe is asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum QueryTrigger {
    /// The golem has just started
    Boot,
    /// Its own Grimoire had no answer
    KnowledgeGap,
    /// The market has changed its state
    RegimeChange,
    /// To see whether others agree with a finding of its own
    CuratorCrossCheck,
    /// It is weighing something that it has not tried
    StrategyExploration,
    /// Acting on an entry went wrong
    Recovery,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub trigger: QueryTrigger,
    pub about: Subject,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Domain(DomainName),
    /// By its id, so that forgetting it leaves no words here.
    Entry(EntryId),
    Words(String),
}

/// Where in Lethe an entry came from.
#[derive(Deserialize)]
struct Receipt {
    entry: LetheId,
    domain: DomainName,
}

fn receipt(record: &EntryRecord) -> Result<Option<Receipt>> {
    let knowledge = record.knowledge()?;
    let json = knowledge.metadata.get("lethe").filter(|_| record.origin.source == Provenance::Lethe);
    Ok(json.and_then(|json| serde_json::from_str(json).ok()))
}

impl Progress {
    fn boot(&mut self, domains: &[DomainName]) {
        for domain in domains {
            self.add(QueryTrigger::Boot, Subject::Domain(domain.clone()));
        }
    }

    fn add(&mut self, trigger: QueryTrigger, about: Subject) {
        self.questions.retain(|question| question.about != about);
        self.questions.push(Question { trigger, about });
        self.questions.drain(..self.questions.len().saturating_sub(MAX_QUESTIONS));
    }
}

impl Grimoire {
    /// Gives how many are new. Lethe chooses no id here, so it can change no entry that the golem has.
    pub fn take_from_lethe(&self, hits: &[&LetheHit]) -> Result<u64> {
        self.learn(|writer| {
            let mut new = 0;
            for LetheHit { content, about } in hits {
                let id = EntryId::derived_from(&serde_json::to_vec(&("lethe", about.id, content))?);
                let mut knowledge = Knowledge::new(content);
                (knowledge.kind, knowledge.domain) = (about.kind, Some(about.domain.to_string()));
                // It comes halved, and is halved again on reading.
                knowledge.confidence = (about.confidence / Provenance::Lethe.discount(0)).clamp(0.0, 1.0);
                (knowledge.decay_class, knowledge.regimes) = (about.decay_class, about.regimes.clone());
                knowledge.created_at = Some(about.published_at.min(writer.now));
                let receipt = json!({ "entry": about.id, "domain": about.domain, "lineage": about.lineage, "bloodstain": about.bloodstain });
                knowledge.metadata.insert("lethe", &receipt.to_string())?;
                if matches!(slot(&writer.tx, id)?, Slot::Empty) {
                    writer.create(id, writer.lineage.origin(Provenance::Lethe), knowledge)?;
                    new += 1;
                }
            }
            Ok(new)
        })
    }

    /// What Lethe calls an entry that came from it.
    pub fn lethe_id(&self, id: EntryId) -> Result<Option<LetheId>> {
        let Slot::Live(record) = slot(&self.db, id)? else { return Ok(None) };
        Ok(receipt(&record)?.map(|receipt| receipt.entry))
    }

    /// The votes that the golem's own validations of Lethe's entries come to, and that it has not cast.
    pub fn votes_due(&self) -> Result<Vec<(EntryId, LetheId, Verdict)>> {
        let mut select = self.db.prepare(
            "SELECT e.record, l.vote FROM entries e LEFT JOIN lethe l USING (id) WHERE forgotten = 0
             AND EXISTS (SELECT 1 FROM facts INDEXED BY facts_entry WHERE entry = e.id AND type = 'validation')
             AND from_lethe",
        )?;
        let (mut rows, mut due) = (select.query([])?, Vec::new());
        while let Some(row) = rows.next()? {
            let record: EntryRecord = serde_json::from_str(text(row, 0)?)?;
            let (confirmed, contradicted) =
                tally(&facts::<Validation>(&self.db, "validation", Some(record.id))?);
            let verdict = if confirmed > contradicted { Verdict::Confirmed } else { Verdict::Contradicted };
            if confirmed != contradicted
                && row.get::<_, Option<String>>(1)?.as_deref() != Some(verdict.as_str())
            {
                due.extend(receipt(&record)?.map(|receipt| (record.id, receipt.entry, verdict)));
            }
        }
        Ok(due)
    }

    pub fn set_voted(&self, id: EntryId, verdict: Verdict) -> Result<()> {
        let upsert = "INSERT INTO lethe (id, vote) VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET vote = ?2";
        self.db.execute(upsert, rusqlite::params![id.0, verdict.as_str()])?;
        Ok(())
    }

    /// Each validation and use of an entry since a change, and whether it went well.
    fn outcomes(&self, since: i64) -> Result<Vec<(EntryRecord, bool, bool)>> {
        let mut select = self.db.prepare(
            "SELECT f.type, f.record, e.record FROM facts f INDEXED BY facts_change JOIN entries e ON e.id = f.entry
             WHERE f.change > ?1 AND f.type IN ('validation', 'activation') AND e.forgotten = 0 ORDER BY f.key",
        )?;
        let read = |row: &rusqlite::Row| {
            let is_use = text(row, 0)? == "activation";
            let went_well = match is_use {
                true => serde_json::from_str::<Activation>(text(row, 1)?)?.success,
                false => serde_json::from_str::<Validation>(text(row, 1)?)?.verdict == Verdict::Confirmed,
            };
            Ok((serde_json::from_str(text(row, 2)?)?, is_use, went_well))
        };
        select.query_and_then([since], read)?.collect()
    }

    /// Brings the tracker up to date with what came of Lethe's entries, and gives it.
    pub fn lethe_tracker(&self) -> Result<super::LetheSuccessTracker> {
        self.note_lethe(|progress| {
            for (record, _, went_well) in self.outcomes(progress.tracked)? {
                if let Some(Receipt { domain, .. }) = receipt(&record)? {
                    progress.tracker.record(&domain, went_well);
                }
            }
            progress.tracked = self.change()?;
            Ok(progress.tracker.clone())
        })
    }

    fn note_question(&self, trigger: QueryTrigger, about: Subject) -> Result<()> {
        self.note_lethe(|progress| {
            progress.add(trigger, about);
            Ok(())
        })
    }

    /// The Curator has come to believe an insight.
    pub fn note_cross_check(&self, insight: EntryId) -> Result<()> {
        self.note_question(QueryTrigger::CuratorCrossCheck, Subject::Entry(insight))
    }

    /// The agent is weighing an action of which the golem knows nothing.
    pub fn note_exploration(&self, words: &str) -> Result<()> {
        self.note_question(QueryTrigger::StrategyExploration, Subject::Words(words.into()))
    }

    pub fn note_gap(&self, query: &str) -> Result<()> {
        self.note_question(QueryTrigger::KnowledgeGap, Subject::Words(query.into()))
    }

    /// Those that wait, with what has happened since it last looked. At its first look it asks about `at_boot`.
    pub fn questions(&self, at_boot: &[DomainName]) -> Result<Vec<Question>> {
        self.note_lethe(|progress| {
            match progress.questioned.replace(self.change()?) {
                None => progress.boot(at_boot),
                Some(since) => {
                    let select = "SELECT record FROM entries WHERE change > ?1 AND forgotten = 0 AND kind = 'regime_shift'";
                    for line in self.db.prepare(select)?.query_map([since], |row| row.get::<_, String>(0))? {
                        let record: EntryRecord = serde_json::from_str(&line?)?;
                        if record.knowledge()?.kind == Kind::RegimeShift && record.origin.source.is_first_hand() && record.stamps.is_empty() {
                            progress.add(QueryTrigger::RegimeChange, Subject::Entry(record.id));
                        }
                    }
                    for (record, ..) in self.outcomes(since)?.into_iter().filter(|(_, is_use, went_well)| *is_use && !went_well) {
                        progress.add(QueryTrigger::Recovery, Subject::Entry(record.id));
                    }
                }
            }
            Ok(progress.questions.clone())
        })
    }

    /// A question's words, and its domain if it has one. An entry is asked about only if it could be published.
    pub fn wording(
        &self,
        question: &Question,
        domains: &[DomainName],
    ) -> Result<Option<(String, Option<DomainName>)>> {
        Ok(match &question.about {
            Subject::Domain(domain) => {
                Some((format!("{domain} warning: what to avoid, and what went wrong"), Some(domain.clone())))
            }
            Subject::Words(words) => Some((words.clone(), None)),
            Subject::Entry(id) => {
                let Slot::Live(record) = slot(&self.db, *id)? else { return Ok(None) };
                let knowledge = record.knowledge()?;
                let is_private = knowledge.local
                    || record.origin.source == Provenance::Marketplace
                    || shared_search::anonymise::check_kind(knowledge.kind).is_err();
                domain_of(&knowledge, domains)
                    .filter(|_| !is_private)
                    .map(|domain| (knowledge.content, Some(domain)))
            }
        })
    }

    /// The golem has started again.
    pub fn note_boot(&self, domains: &[DomainName]) -> Result<()> {
        self.note_lethe(|progress| {
            progress.boot(domains);
            Ok(())
        })
    }

    pub fn set_asked(&self, question: &Question) -> Result<()> {
        self.note_lethe(|progress| {
            progress.questions.retain(|waiting| waiting != question);
            Ok(())
        })
    }
}
