//! What the Curator asks of the Reasoner: labels for episodes that are only prose, and better words for an insight.

use serde::Deserialize;
use serde_json::json;
use shared_proto::{
    grimoire::{Kind, Knowledge},
    life::label,
    limits::{MAX_SIGNAL_BYTES, MAX_SIGNALS},
};

use super::{Aliases, Window};
use crate::{
    error::Result,
    grimoire::{Lived, outcome_of},
    life::{excerpt, mind, state::Turn},
};

/// Episodes in one question, and labels of each sort that it offers.
const BATCH: usize = 12;
const VOCABULARY: usize = 40;

const LABELLING: &str = "You label an autonomous agent's episodes, so that they can be counted. For each, give the \
    signals that held beforehand and the outcome that followed, each in one to three words. Use the known labels where they fit. \
    Give {\"episodes\": [{\"number\": 1, \"signals\": [\"…\"], \"outcome\": \"…\" or null, \"success\": true, false or null}]}.";
const WORDING: &str = "An autonomous agent has found a regularity in its episodes. Say it as one plain sentence that \
    claims no more than `finding` does and has no figure of its own. Give {\"text\": \"…\"}.";

#[derive(Deserialize)]
struct Labels {
    episodes: Vec<Labelled>,
}

#[derive(Deserialize)]
struct Labelled {
    number: usize,
    #[serde(default)]
    signals: Vec<String>,
    outcome: Option<String>,
    success: Option<bool>,
}

/// For episodes that have no outcome, and so would count for nothing. The next cycle weighs them.
pub fn label_episodes(turn: &mut Turn, fresh: &[Lived]) -> Result<()> {
    if !turn.mind.is_at_hand() {
        return Ok(());
    }
    let (grimoire, mut prose) = (turn.body.grimoire, Vec::new());
    for lived in fresh {
        let entry = grimoire
            .find(lived.id)?
            .filter(|entry| !entry.knowledge.local && outcome_of(&entry.knowledge).is_none());
        prose.extend(entry.map(|entry| (lived, excerpt(&entry.knowledge.content, 300))));
    }
    prose.sort_by_key(|(lived, _)| &lived.domain);
    for batch in prose.chunk_by(|a, b| a.0.domain == b.0.domain).flat_map(|domain| domain.chunks(BATCH)) {
        let window = Window::load(grimoire, &batch[0].0.domain, i64::MAX, &Aliases::of(&[], ""))?;
        let (signals, outcomes) = window.vocabulary(VOCABULARY);
        let episodes: Vec<_> = batch
            .iter()
            .zip(1..)
            .map(|((_, text), number)| json!({ "number": number, "text": text }))
            .collect();
        let data = json!({ "known_signals": signals, "known_outcomes": outcomes, "episodes": episodes });
        let Some(Labels { episodes }) = turn.mind.ask(LABELLING, &data, 50 + 45 * batch.len() as u32) else {
            break;
        };
        for Labelled { number, signals, outcome, success } in episodes {
            let Some((lived, _)) = batch.get(number.wrapping_sub(1)) else { continue };
            let usable = |text: &String| {
                Some(label(text)).filter(|label| (1..=MAX_SIGNAL_BYTES).contains(&label.len()))
            };
            let (signals, outcome): (Vec<_>, _) = (
                signals.iter().filter_map(usable).take(MAX_SIGNALS).collect(),
                outcome.as_ref().and_then(usable),
            );
            turn.changes.edit(lived.id, "labelled", move |entry| {
                if entry.kind == Kind::Episode
                    && outcome_of(entry).is_none()
                    && (outcome.is_some() || success.is_some())
                {
                    let episode = entry.episode.get_or_insert_default();
                    episode.signals =
                        episode.signals.take().or(Some(signals).filter(|signals| !signals.is_empty()));
                    let came = episode.outcome.get_or_insert_default();
                    (came.label, came.success) = (outcome, success);
                }
            });
        }
    }
    Ok(())
}

pub fn word(turn: &mut Turn, insight: &mut Knowledge) -> Result<()> {
    #[derive(Deserialize)]
    struct Worded {
        text: String,
    }
    if insight.local || !turn.mind.is_at_hand() {
        return Ok(());
    }
    let mut examples = Vec::new();
    for id in insight.sources.iter().take(3) {
        examples.extend(turn.body.grimoire.find(*id)?.map(|entry| excerpt(&entry.knowledge.content, 200)));
    }
    let worded =
        turn.mind.ask::<Worded>(WORDING, &json!({ "finding": insight.content, "episodes": examples }), 100);
    if let Some(Worded { text }) = worded.filter(|worded| mind::is_faithful(&worded.text, &insight.content)) {
        insight.content = excerpt(&text, 300);
    }
    Ok(())
}
