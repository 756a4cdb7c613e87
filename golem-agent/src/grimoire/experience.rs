//! Episodes as things to count: which signals held, and what followed.

use rusqlite::{Row, params};
use shared_proto::{
    grimoire::{EntryRecord, Kind, Knowledge, Provenance},
    ids::EntryId,
    life::label,
    limits::{MAX_SIGNAL_BYTES, MAX_SIGNALS},
};
use shared_search::tokeniser::Tokeniser;

use super::{Grimoire, notes, text, writer::Writer};
use crate::error::Result;

/// What a signal begins with that is the agent's own doing, the market's state, or a word of the episode's text.
pub const ACTION: &str = "action:";
pub const REGIME: &str = "regime:";
pub const MENTION: &str = "mentions:";
/// The outcomes of episodes that name none.
pub const SUCCESS: &str = "success";
pub const FAILURE: &str = "failure";
const PAST: &str = "experience.past";
/// Words of a text that stand in for signals.
const MAX_MENTIONS: usize = 12;
/// Episodes that tell what is usual in a domain.
const USUAL_EPISODES: u32 = 200;

fn labelled(text: &str) -> Option<String> {
    Some(label(text)).filter(|label| (1..=MAX_SIGNAL_BYTES).contains(&label.len()))
}

fn mentions(text: &str) -> Vec<String> {
    let (mut tokeniser, mut words) = (Tokeniser::default(), Vec::new());
    let mut denied = "";
    for word in
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.starts_with(char::is_alphabetic))
    {
        if ["no", "not", "never", "without"].iter().any(|denial| word.eq_ignore_ascii_case(denial)) {
            denied = "no ";
            continue;
        }
        let signal = labelled(word).filter(|_| word.len() > 2 && tokeniser.count(&[word]).1 > 0);
        let signal = signal.map(|word| format!("{MENTION}{}{word}", std::mem::take(&mut denied)));
        words.extend(signal.filter(|word| !words.contains(word)));
        if words.len() == MAX_MENTIONS {
            break;
        }
    }
    words
}

/// In order, each once: those that it names or else its tags, its action and its regime. With none of the first three,
/// the words of its text.
pub fn signals_of(knowledge: &Knowledge) -> Vec<String> {
    let episode = knowledge.episode.as_deref();
    let named = episode.and_then(|episode| episode.signals.as_ref()).unwrap_or(&knowledge.tags);
    let mut signals: Vec<_> = named.iter().filter_map(|signal| labelled(signal)).take(MAX_SIGNALS).collect();
    let action = episode.and_then(|episode| labelled(episode.action.as_ref()?.description.as_ref()?));
    signals.extend(action.map(|action| format!("{ACTION}{action}")));
    if signals.is_empty() {
        signals = mentions(&knowledge.content);
    }
    let regime = episode.and_then(|episode| episode.market.as_ref()?.regime);
    signals.extend(regime.map(|regime| format!("{REGIME}{}", label(regime.as_str()))));
    signals.sort();
    signals.dedup();
    signals
}

/// 1 if it went well, -1 if badly, and 0 if it does not say.
pub fn valence_of(knowledge: &Knowledge) -> i8 {
    let Some(outcome) = knowledge.episode.as_ref().and_then(|episode| episode.outcome.as_ref()) else {
        return 0;
    };
    let by_name = outcome.label.as_deref().map(label).filter(|name| name == SUCCESS || name == FAILURE);
    let by_pnl = outcome.pnl.filter(|pnl| *pnl != 0.0).map(|pnl| pnl > 0.0);
    outcome
        .success
        .or(by_name.map(|name| name == SUCCESS))
        .or(by_pnl)
        .map_or(0, |well| if well { 1 } else { -1 })
}

pub fn outcome_of(knowledge: &Knowledge) -> Option<String> {
    let named = labelled(knowledge.episode.as_ref()?.outcome.as_ref()?.label.as_deref().unwrap_or_default());
    named.or_else(|| match valence_of(knowledge) {
        0 => None,
        valence => Some(if valence > 0 { SUCCESS } else { FAILURE }.into()),
    })
}

/// An episode that has an outcome.
pub struct Observation<'a> {
    pub place: i64,
    pub id: EntryId,
    pub local: bool,
    /// One a line.
    pub signals: &'a str,
    pub outcome: &'a str,
    pub valence: i8,
}

/// An episode's place among the others.
#[derive(Clone)]
pub struct Lived {
    pub place: i64,
    pub id: EntryId,
    /// As a label. Empty for none.
    pub domain: String,
}

/// How a domain's latest episodes went.
#[derive(Default)]
pub struct Usual {
    /// How many had each outcome, the commonest first.
    pub outcomes: Vec<(String, u32)>,
    /// Those that only local episodes had.
    pub local: Vec<String>,
    /// The mean size of their profits and losses.
    pub pnl: Option<f64>,
}

impl Usual {
    pub fn count(&self) -> u32 {
        self.outcomes.iter().map(|(_, count)| count).sum()
    }

    /// Few episodes draw it towards a half.
    pub fn share(&self, outcome: &str) -> f64 {
        let count = self.outcomes.iter().find(|(name, _)| name == outcome).map_or(0, |(_, count)| *count);
        f64::from(count + 1) / f64::from(self.count() + 2)
    }
}

impl Writer<'_> {
    /// The episodes so far are evidence still, but are not to be lived again.
    pub(super) fn close_past(&self) -> Result<()> {
        let last: i64 =
            self.tx.query_row("SELECT COALESCE(MAX(place), 0) FROM experience", [], |row| row.get(0))?;
        notes::set(&self.tx, PAST, &last)
    }

    /// Only what the lineage lived awake counts: no dream, backtest or hearsay.
    pub(super) fn note_experience(
        &self,
        record: &EntryRecord,
        knowledge: &Knowledge,
        is_new: bool,
    ) -> Result<()> {
        let counts = knowledge.kind == Kind::Episode
            && matches!(self.lineage.source(record), Provenance::Own | Provenance::Probe);
        let outcome = outcome_of(knowledge);
        if !is_new {
            // One that has only now got its outcome is news.
            let stale = "DELETE FROM experience WHERE id = ?1 AND (NOT ?2 OR (outcome IS NULL AND ?3))";
            self.tx.prepare_cached(stale)?.execute((record.id.0, counts, outcome.is_some()))?;
        }
        if !counts {
            return Ok(());
        }
        let episode = knowledge.episode.as_deref();
        let surprise = episode.and_then(|episode| episode.reflection.as_ref()?.surprise).unwrap_or_default();
        let mut upsert = self.tx.prepare_cached(
            "INSERT INTO experience (id, local, domain, signals, outcome, valence, pnl, salience)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (id) DO UPDATE SET
             local = ?2, domain = ?3, signals = ?4, outcome = ?5, valence = ?6, pnl = ?7, salience = ?8",
        )?;
        upsert.execute(params![
            record.id.0,
            knowledge.local,
            label(knowledge.domain.as_deref().unwrap_or_default()),
            signals_of(knowledge).join("\n"),
            outcome,
            valence_of(knowledge),
            episode.and_then(|episode| episode.outcome.as_ref()?.pnl),
            surprise + knowledge.emotion.unwrap_or_default().intensity(),
        ])?;
        Ok(())
    }
}

fn lived(row: &Row) -> Result<Lived> {
    Ok(Lived { place: row.get(0)?, id: EntryId(row.get(1)?), domain: row.get(2)? })
}

impl Grimoire {
    /// The place of the last episode that an ancestor or an earlier self has lived.
    pub fn past_experience(&self) -> Result<i64> {
        self.note(PAST)
    }

    /// Oldest first.
    pub fn experience_between(&self, after: i64, until: i64, limit: u32) -> Result<Vec<Lived>> {
        let select = "SELECT place, id, domain FROM experience WHERE place > ?1 AND place <= ?2 ORDER BY place LIMIT ?3";
        self.db.prepare_cached(select)?.query_and_then((after, until, limit), lived)?.collect()
    }

    /// Those that most call for replay.
    pub fn salient_between(&self, after: i64, until: i64, limit: usize) -> Result<Vec<Lived>> {
        let select = "SELECT place, id, domain FROM experience WHERE place > ?1 AND place <= ?2
                      ORDER BY salience DESC, place DESC LIMIT ?3";
        self.db.prepare_cached(select)?.query_and_then((after, until, limit as i64), lived)?.collect()
    }

    /// Visits a domain's episodes that have an outcome, the newest first.
    pub fn observations(
        &self,
        domain: &str,
        until: i64,
        limit: u32,
        mut visit: impl FnMut(Observation),
    ) -> Result<()> {
        let mut select = self.db.prepare_cached(
            "SELECT place, id, local, signals, outcome, valence FROM experience
             WHERE domain = ?1 AND outcome IS NOT NULL AND place <= ?2 ORDER BY place DESC LIMIT ?3",
        )?;
        let mut rows = select.query((domain, until, limit))?;
        while let Some(row) = rows.next()? {
            let (place, id, local, valence) = (row.get(0)?, EntryId(row.get(1)?), row.get(2)?, row.get(5)?);
            visit(Observation { place, id, local, signals: text(row, 3)?, outcome: text(row, 4)?, valence });
        }
        Ok(())
    }

    pub fn usual(&self, domain: &str) -> Result<Usual> {
        let mut select = self.db.prepare_cached(
            "SELECT outcome, COUNT(*), TOTAL(ABS(pnl)), COUNT(pnl), MIN(local) FROM (
                 SELECT outcome, pnl, local FROM experience WHERE domain = ?1 AND outcome IS NOT NULL ORDER BY place DESC LIMIT ?2
             ) GROUP BY outcome ORDER BY 2 DESC, 1",
        )?;
        let rows = select
            .query_map((domain, USUAL_EPISODES), |row| <(String, u32, f64, u32, bool)>::try_from(row))?;
        let rows = rows.collect::<rusqlite::Result<Vec<_>>>()?;
        let (sum, count) = rows.iter().fold((0.0, 0), |(sum, count), row| (sum + row.2, count + row.3));
        let local = rows.iter().filter(|row| row.4).map(|row| row.0.clone()).collect();
        let outcomes = rows.into_iter().map(|(outcome, count, ..)| (outcome, count)).collect();
        Ok(Usual { outcomes, local, pnl: (sum > 0.0).then(|| sum / f64::from(count)) })
    }
}
