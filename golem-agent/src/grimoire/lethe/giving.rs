//! Which entries are for Lethe, and on what occasion.

use std::{collections::HashSet, time::Duration};

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use shared_proto::{
    grimoire::{EntryRecord, Kind, Knowledge, Provenance, Status, Validation, Verdict},
    ids::{Bytes32, EntryId, LetheId},
    lethe::DomainName,
};

use crate::{
    error::{Error, Result},
    grimoire::{
        Grimoire,
        history::{facts, tally},
        lineage::Lineage,
        text,
        writer::live,
    },
    home::sqlite,
};

const EPISODES_PER_PROMOTION: u64 = 10;
const SWEEP_PERIOD: Duration = Duration::from_secs(6 * 3_600);
/// Each with evidence of its own, before what it bought counts as its own knowledge.
const CONFIRMATIONS_OF_BOUGHT: u64 = 3;

/// Why an entry is published, the most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PublishTrigger {
    /// It was named.
    Asked,
    /// The golem has died, and its testament cites it.
    DeathLegacy,
    WarningPropagation,
    RegimeObservation,
    /// Experience bore it out. This is looked for after every ten episodes.
    ExpelPromotion,
    /// It has passed the gate of its kind. This is looked for every six hours.
    CuratorSweep,
}

/// An entry that is for Lethe, before it is anonymised.
pub struct Gift {
    pub id: EntryId,
    pub domain: DomainName,
    /// Its confidence is discounted for its provenance.
    pub knowledge: Knowledge,
    pub trigger: PublishTrigger,
}

/// The entries that a promotion or a sweep has looked through: those in these domains, up to a value of the change counter.
#[derive(Default, Serialize, Deserialize)]
pub struct Reviewed {
    change: i64,
    pub domains: Vec<DomainName>,
}

/// What the Reasoner made of a text.
#[derive(Serialize, Deserialize)]
pub struct Draft {
    /// Of that text, and of the model's name.
    pub of: Bytes32,
    /// Its wording, or why it holds the text back.
    pub outcome: std::result::Result<String, String>,
}

/// What Lethe knows an entry by. An id would tell when the entry was written.
pub fn source_of(id: EntryId) -> EntryId {
    EntryId::derived_from(&[b"styx/v1/lethe/source", &id.0[..]].concat())
}

/// Last words that name no domain are about `risk`.
pub(super) fn domain_of(knowledge: &Knowledge, domains: &[DomainName]) -> Option<DomainName> {
    let name = knowledge.domain.as_deref().or((knowledge.kind == Kind::DeathReflection).then_some("risk"));
    name?.parse().ok().filter(|name| domains.contains(name))
}

pub(super) fn digest(Knowledge { kind, domain, content, .. }: &Knowledge) -> [u8; 32] {
    Bytes32::sha256(format!("{kind}\n{}\n{content}", domain.as_deref().unwrap_or_default())).0
}

fn confirmations(db: &Connection, id: EntryId) -> Result<(u64, u64)> {
    Ok(tally(&facts::<Validation>(db, "validation", Some(id))?))
}

/// Why an entry may not be published even if it is named.
fn bar(db: &Connection, record: &EntryRecord, knowledge: &Knowledge) -> Result<Option<String>> {
    let votes = facts::<Validation>(db, "validation", Some(record.id))?;
    let evidence =
        votes.iter().filter(|vote| vote.verdict == Verdict::Confirmed).filter_map(|vote| vote.evidence);
    let confirmed = evidence.filter(|id| *id != record.id).collect::<HashSet<_>>().len() as u64;
    let (_, contradicted) = tally(&votes);
    Ok(Some(match record.origin.source {
        _ if knowledge.local => "it is local".into(),
        _ if is_retired(knowledge) => format!("it is {}", knowledge.status),
        Provenance::Lethe => "it came from Lethe; `golem validate` votes on it there".into(),
        Provenance::Marketplace if confirmed < CONFIRMATIONS_OF_BOUGHT || confirmed <= contradicted => {
            format!(
                "it was bought, and needs {CONFIRMATIONS_OF_BOUGHT} confirmations with evidence, more than its \
             contradictions; it has {confirmed} and {contradicted}"
            )
        }
        _ => return Ok(None),
    }))
}

pub(super) fn is_retired(knowledge: &Knowledge) -> bool {
    matches!(knowledge.status, Status::Deprecated | Status::Archived)
}

/// `None` if it is not sure enough, or not of a kind, to be published unasked.
fn trigger(
    knowledge: &Knowledge,
    (confirmed, contradicted): (u64, u64),
    is_legacy: bool,
) -> Option<PublishTrigger> {
    let mut gate = knowledge.clone();
    gate.gated = true;
    gate.promote();
    let is_sure = !gate.gated && knowledge.status == Status::Active && contradicted <= confirmed;
    Some(match knowledge.kind {
        Kind::StrategyFragment | Kind::Episode | Kind::DreamJournal => return None,
        _ if !is_sure => return None,
        _ if is_legacy => PublishTrigger::DeathLegacy,
        Kind::Warning => PublishTrigger::WarningPropagation,
        Kind::RegimeShift => PublishTrigger::RegimeObservation,
        _ if confirmed > 0 || !knowledge.sources.is_empty() => PublishTrigger::ExpelPromotion,
        _ => PublishTrigger::CuratorSweep,
    })
}

impl Grimoire {
    /// An entry that is named, in its own domain unless another is given.
    pub fn gift(&self, id: EntryId, domain: Option<&DomainName>, domains: &[DomainName]) -> Result<Gift> {
        self.check_present()?;
        let db = self.snapshot()?;
        let record = live(&db, id)?;
        let knowledge = Lineage::load(&db, &self.keeper)?.view(&record)?.knowledge;
        if let Some(why) = bar(&db, &record, &knowledge)? {
            return Err(Error::invalid(format!("entry {id} is not for Lethe: {why}")));
        }

        let domain = domain.cloned().or(domain_of(&knowledge, domains)).ok_or_else(|| {
            let names: Vec<_> = domains.iter().map(DomainName::as_str).collect();
            Error::invalid(format!("entry {id} is in none of Lethe's domains"))
                .hint(format!("give --domain, one of {}", names.join(", ")))
        })?;
        Ok(Gift { id, domain, knowledge, trigger: PublishTrigger::Asked })
    }

    /// What this golem wrote in one of these domains and has not published, the most urgent first.
    pub fn gifts(&self, domains: &[DomainName]) -> Result<Vec<Gift>> {
        self.gifts_since(0, domains)
    }

    /// Those that are due under a trigger. Between sweeps, only the entries that have changed are read.
    pub fn due_gifts(&self, due: PublishTrigger, domains: Vec<DomainName>) -> Result<(Vec<Gift>, Reviewed)> {
        let (last, change) = (self.lethe_progress()?.reviewed, self.change()?);
        // A testament makes gifts of entries that have not changed.
        let reads_all =
            due == PublishTrigger::CuratorSweep || last.domains != domains || self.own_testament()?.is_some();
        let mut gifts = self.gifts_since(if reads_all { 0 } else { last.change }, &domains)?;
        gifts.retain(|gift| gift.trigger <= due);
        Ok((gifts, Reviewed { change, domains }))
    }

    fn gifts_since(&self, change: i64, domains: &[DomainName]) -> Result<Vec<Gift>> {
        self.check_present()?;
        let db = self.snapshot()?;
        let (lineage, testament) = (Lineage::load(&db, &self.keeper)?, self.own_testament()?);
        let legacy: HashSet<_> =
            testament.iter().flat_map(|last| last.advice.iter().chain(&last.learned)).collect();
        let mut select = db.prepare(
            "SELECT e.record, l.settled FROM entries e LEFT JOIN lethe l USING (id)
             WHERE place IN (SELECT place FROM entries WHERE change > ?1 UNION ALL
                 SELECT place FROM facts INDEXED BY facts_change JOIN entries ON id = entry WHERE facts.change > ?1)
             AND forgotten = 0 AND private = 0 AND withdrawn IS NOT 1
             AND (instr(record, '\"domain\"') OR instr(record, '\"death_reflection\"')) ORDER BY place DESC",
        )?;
        let (mut rows, mut gifts) = (select.query([change])?, Vec::new());
        while let Some(row) = rows.next()? {
            let record: EntryRecord = serde_json::from_str(text(row, 0)?)?;
            let (id, stored) = (record.id, record.knowledge()?);
            let Some(domain) = domain_of(&stored, domains) else { continue };
            // What a sibling or an ancestor wrote is that one's to publish, or not.
            let is_ours = record.origin.golem == self.keeper.golem
                || (lineage.trace(&record).1 == 0
                    && lineage.ancestors.iter().any(|restored| restored.golem == record.origin.golem));
            if !is_ours
                || row.get::<_, Option<[u8; 32]>>(1)? == Some(digest(&stored))
                || bar(&db, &record, &stored)?.is_some()
            {
                continue;
            }
            if let Some(trigger) = trigger(&stored, confirmations(&db, id)?, legacy.contains(&id)) {
                gifts.push(Gift { id, domain, knowledge: lineage.view(&record)?.knowledge, trigger });
            }
        }
        gifts.sort_by_key(|gift| gift.trigger);
        Ok(gifts)
    }

    fn count_episodes(&self) -> Result<u64> {
        let select = "SELECT COUNT(*) FROM entries WHERE forgotten = 0 AND kind = 'episode'";
        Ok(self.db.query_row(select, [], |row| row.get::<_, u32>(0))?.into())
    }

    /// The least urgent trigger whose occasion has come. Each one before it is due too.
    pub fn due_trigger(&self) -> Result<PublishTrigger> {
        let progress = self.lethe_progress()?;
        Ok(if progress.swept_at.is_none_or(|time| self.clock.now() >= time + SWEEP_PERIOD) {
            PublishTrigger::CuratorSweep
        } else if self.count_episodes()? >= progress.episodes + EPISODES_PER_PROMOTION {
            PublishTrigger::ExpelPromotion
        } else {
            PublishTrigger::RegimeObservation
        })
    }

    /// All that was due under this trigger has been seen to.
    pub fn set_trigger_done(&self, trigger: PublishTrigger, reviewed: Reviewed) -> Result<()> {
        if trigger < PublishTrigger::ExpelPromotion {
            return Ok(());
        }
        self.note_lethe(|progress| {
            (progress.episodes, progress.reviewed) = (self.count_episodes()?, reviewed);
            progress.swept_at =
                (trigger == PublishTrigger::CuratorSweep).then(|| self.clock.now()).or(progress.swept_at);
            Ok(())
        })
    }

    /// It is published, or held back, and is not looked at again until its text changes.
    pub fn settle(&self, gift: &Gift, published: Option<LetheId>) -> Result<()> {
        let upsert = "INSERT INTO lethe (id, settled, published) VALUES (?1, ?2, ?3)
             ON CONFLICT (id) DO UPDATE SET settled = ?2, published = COALESCE(?3, published), withdrawn = withdrawn AND ?3 IS NULL";
        self.db.execute(upsert, params![gift.id.0, digest(&gift.knowledge), published.map(|id| id.0)])?;
        Ok(())
    }

    pub fn draft(&self, id: EntryId) -> Result<Option<Draft>> {
        sqlite::json(&self.db, "SELECT draft FROM lethe WHERE id = ?1 AND draft IS NOT NULL", [id.0])
    }

    pub fn set_draft(&self, id: EntryId, draft: &Draft) -> Result<()> {
        let upsert =
            "INSERT INTO lethe (id, draft) SELECT id, ?2 FROM entries WHERE id = ?1 AND forgotten = 0
             ON CONFLICT (id) DO UPDATE SET draft = ?2";
        self.db.execute(upsert, params![id.0, serde_json::to_string(draft)?])?;
        Ok(())
    }
}
