//! Seeding memory and temperament from the owner's documents, once, and through the same review as any patch.

use shared_proto::{
    life::{Amendment, Lane, NoteKind, PatchStatus, Petitioner, Trait},
    limits::MAX_TEXT_BYTES,
};

use super::{memory::petition, review::MAX_NUDGE};
use crate::{
    error::Result,
    grimoire::markdown,
    home::text,
    life::{Body, rounded, state::Turn},
};

/// Paragraphs and list items that are put to review.
const MAX_PETITIONS: usize = 90;

/// The starts of words that give a note to a lane, where no heading does.
const LANES: [(Lane, &[&str]); 3] = [
    (Lane::Voice, &["speak", "say", "post", "tone", "brief", "word", "tell", "writ", "explain"]),
    (Lane::Dreamer, &["dream", "imagin", "curio", "idea", "explor", "wonder"]),
    (Lane::Curator, &["evidence", "belie", "doubt", "conclu", "sceptic", "skeptic", "pattern", "coincid"]),
];

/// The starts of words that raise a trait, and of those that lower it.
const TRAITS: [(Trait, &[&str], &[&str]); 4] = [
    (
        Trait::Caution,
        &["cautio", "careful", "pruden", "wary", "conservative", "patien"],
        &["bold", "aggressiv", "daring", "decisive"],
    ),
    (
        Trait::Curiosity,
        &["curio", "explor", "imaginat", "inquisit", "experiment"],
        &["conventional", "incurious", "methodical"],
    ),
    (
        Trait::Sociability,
        &["talkative", "chatty", "sociable", "outgoing", "friendly"],
        &["quiet", "terse", "reserved", "silent", "laconic"],
    ),
    (
        Trait::Cheer,
        &["cheer", "optimis", "upbeat", "hopeful"],
        &["gloom", "pessimis", "dour", "sombre", "somber"],
    ),
];

fn words(text: &str) -> Vec<String> {
    text.to_lowercase()
        .split(|c: char| !c.is_alphanumeric() && c != '\'')
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

fn has(starts: &[&str], word: &str) -> bool {
    starts.iter().any(|start| word.starts_with(start))
}

/// A word after `not` or the like counts the other way.
fn leaning(text: &str, raising: &[&str], lowering: &[&str]) -> f64 {
    let words = words(text);
    let lean = |(at, word): (usize, &String)| {
        let is_denied = words[at.saturating_sub(3)..at]
            .iter()
            .any(|it| ["not", "never", "don't", "avoid"].contains(&&**it));
        (f64::from(has(raising, word)) - f64::from(has(lowering, word))) * if is_denied { -1.0 } else { 1.0 }
    };
    words.iter().enumerate().map(lean).sum()
}

pub fn seed(turn: &mut Turn) -> Result<()> {
    if turn.life.now.self_memory.seeded_at.is_some() {
        return Ok(());
    }
    let (home, mut items) = (&turn.body.config.home, Vec::new());
    for path in [home.persona(), home.playbook()].iter().filter(|path| path.exists()) {
        let document = match text::read(path, MAX_TEXT_BYTES) {
            // Seeding is done once, so a persona that cannot be read must be put right first.
            Err(error) if *path == home.persona() => return Err(error),
            document => document.unwrap_or_default(),
        };
        let document = markdown::owners_part(&document);
        let owners = markdown::items(&document).into_iter();
        items.extend(owners.map(|(heading, text)| (words(heading.unwrap_or_default()), text)));
    }
    items.truncate(MAX_PETITIONS);
    turn.life.now.self_memory.seeded_at = Some(turn.at);

    for (heading, text) in &mut items {
        if let [only] = &heading[..]
            && ["never", "always", "avoid"].contains(&&**only)
        {
            *text = format!(
                "{only} {}",
                text.chars()
                    .take(1)
                    .flat_map(char::to_lowercase)
                    .chain(text.chars().skip(1))
                    .collect::<String>()
            );
        }
        let by_words = || {
            LANES
                .iter()
                .find(|(_, starts)| words(text).iter().any(|word| has(starts, word)))
                .map(|(lane, _)| *lane)
        };
        let lane =
            heading.iter().find_map(|word| word.parse().ok()).or_else(by_words).unwrap_or(Lane::Observer);
        let kind = heading
            .iter()
            .find_map(|word| word.trim_end_matches('s').parse().ok())
            .unwrap_or(NoteKind::Value);
        petition(turn, lane, Petitioner::Birth, Amendment::Add { kind, text: text.clone() });
    }
    let refused =
        turn.life.now.self_memory.patches.iter().filter(|it| it.status == PatchStatus::Refused).count();
    if refused > 0 && home.persona().exists() {
        let all = items.len();
        turn.body.config.events.notice(format!("{refused} of {all} items in its documents were not kept as self-memory; `golem self patches` says why."));
    }
    for (which, raising, lowering) in TRAITS {
        let by = (0.1 * items.iter().map(|(_, text)| leaning(text, raising, lowering)).sum::<f64>())
            .clamp(-MAX_NUDGE.1, MAX_NUDGE.1);
        if by != 0.0 {
            petition(turn, which.lane(), Petitioner::Birth, Amendment::Nudge { which, by: rounded(by) });
        }
    }
    Ok(())
}

impl Body<'_> {
    /// Refuses if its first tick would, since its persona cannot be read.
    pub fn check_birth(self) -> Result<()> {
        let (path, is_seeded) =
            (self.config.home.persona(), self.look(|life| life.now.self_memory.seeded_at.is_some())?);
        if is_seeded || !path.exists() { Ok(()) } else { text::read(&path, MAX_TEXT_BYTES).map(drop) }
    }
}
