//! The voice: it says what the golem has come to think, and only what the Grimoire bears out.

mod outlet;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;
use shared_proto::{
    grimoire::{Kind, Status},
    ids::EntryId,
    life::{Happening, Lane, Trait},
    recall::Query,
};

use super::{Body, decide::is_strangers, excerpt, mind, state::Turn};
use crate::{
    error::{Error, ErrorKind, Result},
    grimoire::{Entry, Farewell, Hit, answers},
};

/// The least ticks between two things said unasked, by a golem of middling sociability.
const GAP: f64 = 300.0;
/// Occasions that may wait. Past it, the oldest is dropped.
const MAX_WAITING: usize = 5;
/// Entries that an answer draws on, and episodes that are quoted for each.
const GROUNDS: usize = 3;
const QUOTED: usize = 2;

const IMITATING: &str =
    "My playbook is still almost all my predecessor's. I may be following rules that I have not earned.";

const TASK: &str = "You are the public voice of an autonomous agent. Say `draft` in its own manner (`self`), in three \
    sentences at most. Add no fact or figure. Give {\"text\": \"…\"}.";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    /// An insight has become active, or has been demoted.
    Judged(EntryId),
    /// The playbook has no answer to a grave threat.
    Unprepared(EntryId),
    /// It has sunk to a lower phase.
    Failing,
    /// Its playbook is still its predecessor's.
    Imitating,
}

/// What the voice said.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Utterance {
    pub text: String,
    /// The entries and episodes that it rests on.
    pub grounds: Vec<EntryId>,
    /// Where it was written, if it was not posted.
    pub draft: Option<PathBuf>,
}

pub fn queue(turn: &mut Turn, occasion: Occasion) {
    let waiting = &mut turn.life.work.to_say;
    waiting.retain(|other| *other != occasion);
    waiting.push(occasion);
    waiting.drain(..waiting.len().saturating_sub(MAX_WAITING));
}

pub fn is_due(turn: &Turn) -> bool {
    let (now, work) = (&turn.life.now, &turn.life.work);
    let gap = (GAP * (1.0 - 0.8 * now.self_memory.level(Trait::Sociability))) as u64;
    !work.to_say.is_empty() && work.spoke_at.is_none_or(|tick| now.tick >= tick + gap)
}

/// The entry, unless it is local or a stranger's.
fn sayable(body: Body, id: EntryId) -> Result<Option<Entry>> {
    let Some(entry) = body.grimoire.find(id)?.filter(|entry| !entry.knowledge.local) else { return Ok(None) };
    Ok(Some(entry).filter(|_| body.grimoire.source(id).is_ok_and(|source| !is_strangers(source))))
}

/// What an entry says, with its record and some of the episodes behind it.
fn account(body: Body, entry: &Entry, grounds: &mut Vec<EntryId>) -> Result<String> {
    let mut text = excerpt(&entry.knowledge.content, 300);
    if let Some(pattern) = &entry.knowledge.pattern {
        text += &format!(" It held in {} of {} episodes.", pattern.hits, pattern.trials);
    }
    grounds.push(entry.id);
    let mut quotes = Vec::new();
    for id in entry.knowledge.sources.iter().take(10).filter(|_| entry.knowledge.status == Status::Active) {
        let Some(episode) = sayable(body, *id)?.filter(|source| source.knowledge.kind == Kind::Episode)
        else {
            continue;
        };
        let quote = format!("“{}”", excerpt(&episode.knowledge.content, 120));
        if quotes.len() < QUOTED && !quotes.contains(&quote) {
            grounds.push(episode.id);
            quotes.push(quote);
        }
    }
    Ok(if quotes.is_empty() { text } else { format!("{text} For instance: {}", quotes.join(" and ")) })
}

fn utter(turn: &mut Turn, draft: String, grounds: Vec<EntryId>, may_post: bool) -> Result<Utterance> {
    #[derive(Deserialize)]
    struct Worded {
        text: String,
    }
    let notes: Vec<_> = turn.life.now.self_memory.of(Lane::Voice).map(|note| &note.text).collect();
    let worded = turn.mind.ask::<Worded>(TASK, &json!({ "draft": draft, "self": notes }), 200);
    let text = worded
        .filter(|worded| mind::is_faithful(&worded.text, &draft))
        .map_or(draft, |worded| excerpt(&worded.text, 1_000));
    let posted = may_post && turn.body.post(&text);
    let draft = (!posted).then(|| turn.body.draft(&text)).transpose()?;
    turn.tell(Happening::Spoke { posted });
    Ok(Utterance { text, grounds, draft })
}

/// Says the newest thing that waits, as it stands now.
pub fn speak_up(turn: &mut Turn) -> Result<()> {
    let (body, clocks, mut grounds) = (turn.body, &turn.life.now.mortality, Vec::new());
    let text = match turn.life.work.to_say.pop() {
        Some(Occasion::Unprepared(id))
            if turn.life.now.threats.iter().any(|it| it.entry == id && it.covered) =>
        {
            return Ok(());
        }
        Some(occasion @ (Occasion::Judged(id) | Occasion::Unprepared(id))) => {
            let Some(entry) = sayable(body, id)? else { return Ok(()) };
            let opening = match (occasion, entry.knowledge.status) {
                (Occasion::Unprepared(_), _) => "My playbook has no answer to this:",
                (_, Status::Active) => "I have come to believe this:",
                _ => "I no longer believe this:",
            };
            format!("{opening} {}", account(body, &entry, &mut grounds)?)
        }
        Some(Occasion::Failing) => {
            format!("My vitality is {:.2}, and my phase is {}.", clocks.vitality, clocks.phase)
        }
        Some(Occasion::Imitating) => IMITATING.into(),
        None => return Ok(()),
    };
    turn.life.work.spoke_at = Some(turn.life.now.tick);
    let said = utter(turn, text, grounds, true);
    turn.or_notice("The voice could not write its draft", said);
    Ok(())
}

/// Its last words are for its successor, and are not said here.
pub fn take_leave(turn: &mut Turn, farewell: &Farewell) {
    let text = format!(
        "I have died, after {} ticks. The cause: {}.",
        turn.life.now.tick,
        excerpt(&farewell.cause, 200)
    );
    let said = utter(turn, text, Vec::new(), true);
    turn.or_notice("The voice could not write its draft", said);
}

impl Body<'_> {
    /// Says what it recalls of a topic, and nothing if it recalls nothing.
    pub fn say(self, topic: &str, may_post: bool) -> Result<Utterance> {
        let mut query = Query::new(topic, 4 * GROUNDS);
        query.filter.statuses = vec![Status::Active];
        query.filter.kinds = vec![Kind::Insight, Kind::Warning, Kind::Heuristic, Kind::RegimeShift];
        let (mut accounts, mut grounds) = (Vec::new(), Vec::new());
        for Hit { entry, score_parts, .. } in self.grimoire.recall(&query)?.hits {
            let is_echo = entry.knowledge.pattern.is_some() && entry.knowledge.kind != Kind::Insight;
            if accounts.len() < GROUNDS
                && answers(&score_parts)
                && !is_echo
                && sayable(self, entry.id)?.is_some()
            {
                accounts.push(account(self, &entry, &mut grounds)?);
            }
        }
        if accounts.is_empty() {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("{} recalls nothing of that which it may say", self.name),
            ));
        }
        self.live(|turn| utter(turn, accounts.join("\n"), grounds, may_post))
    }
}
