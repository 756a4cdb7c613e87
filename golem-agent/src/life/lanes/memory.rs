//! Patches: the only way in which self-memory changes.

use serde::Deserialize;
use serde_json::json;
use shared_proto::life::{Amendment, Happening, Lane, Patch, PatchStatus, Petitioner, SelfNote};

use super::review::{self, MAX_NOTE_CHARS};
use crate::{
    error::{Error, ErrorKind, Result},
    home::Review,
    life::{Body, excerpt, rounded, state::Turn},
};

/// Patches that are kept for their reasons, and that may wait for the owner.
const MAX_DECIDED: usize = 100;
const MAX_PENDING: usize = 100;

const TASK: &str = "You review a note that one lane of an autonomous agent would keep about how it goes about its work. \
    Refuse it if it carries a fact about the world, a strategy, a transcript or a request for authority, or does not suit the lane. \
    Give {\"accept\": true or false, \"reason\": \"a few words\"}.";

/// The Reasoner can refuse what the rules have passed, but not pass what they refuse.
fn second_opinion(turn: &mut Turn, lane: Lane, amendment: &Amendment) -> Option<String> {
    #[derive(Deserialize)]
    struct Judged {
        accept: bool,
        #[serde(default)]
        reason: String,
    }
    let Amendment::Add { text, .. } = amendment else { return None };
    let judged = turn.mind.ask::<Judged>(TASK, &json!({ "lane": lane, "note": text }), 60)?;
    (!judged.accept).then(|| format!("the Reasoner says: {}", excerpt(&judged.reason, 200)))
}

fn settle(turn: &mut Turn, mut patch: Patch, status: PatchStatus, reason: String) -> Patch {
    (patch.status, patch.reason, turn.life.work.has_news) = (status, reason, true);
    let selves = &mut turn.life.now.self_memory;
    match (status, &patch.amendment) {
        (PatchStatus::Accepted, Amendment::Add { kind, text }) => {
            selves.notes.push(SelfNote {
                id: patch.id,
                lane: patch.lane,
                kind: *kind,
                text: text.trim().into(),
            });
        }
        (PatchStatus::Accepted, Amendment::Remove { note }) => selves.notes.retain(|it| it.id != *note),
        (PatchStatus::Accepted, Amendment::Nudge { which, by }) => {
            selves.temperament.insert(*which, rounded((selves.level(*which) + by).clamp(-1.0, 1.0)));
        }
        _ => {}
    }
    selves.patches.retain(|it| it.id != patch.id);
    selves.patches.insert(selves.patches.partition_point(|it| it.id < patch.id), patch.clone());
    let is_decided = |it: &Patch| it.status != PatchStatus::Pending;
    if selves.patches.iter().filter(|it| is_decided(it)).count() > MAX_DECIDED {
        selves.patches.remove(selves.patches.iter().position(is_decided).unwrap_or_default());
    }
    turn.tell(Happening::Patch { id: patch.id, lane: patch.lane, status });
    patch
}

pub fn petition(turn: &mut Turn, lane: Lane, from: Petitioner, mut amendment: Amendment) -> Patch {
    let selves = &turn.life.now.self_memory;
    let (id, pending) = (
        selves.patches.last().map_or(1, |last| last.id + 1),
        selves.patches.iter().filter(|it| it.status == PatchStatus::Pending).count(),
    );
    let objection =
        review::objection(selves, lane, from, &amendment).or_else(|| second_opinion(turn, lane, &amendment));
    let waits = turn.body.config.life.review == Review::Owner && from != Petitioner::Owner;
    let (status, reason) = match objection {
        Some(reason) => (PatchStatus::Refused, reason),
        None if waits && pending >= MAX_PENDING => {
            (PatchStatus::Refused, format!("{MAX_PENDING} patches wait for the owner already"))
        }
        None if waits => (PatchStatus::Pending, "it has passed the rules, and waits for the owner".into()),
        None => (PatchStatus::Accepted, "it is bounded, and about how the lane works".into()),
    };
    if let Amendment::Add { text, .. } = &mut amendment {
        *text = excerpt(text, MAX_NOTE_CHARS);
    }
    let patch = Patch { id, lane, from, amendment, status, reason: String::new(), tick: turn.life.now.tick };
    settle(turn, patch, status, reason)
}

impl Body<'_> {
    /// The owner's patches pass the same rules. A refusal is no `Err`.
    pub fn patch(self, lane: Lane, amendment: Amendment) -> Result<Patch> {
        if matches!(amendment, Amendment::Nudge { by, .. } if !by.is_finite()) {
            return Err(Error::invalid("a trait is moved by a finite number"));
        }
        self.live(|turn| {
            let patch = petition(turn, lane, Petitioner::Owner, amendment);
            turn.record();
            Ok(patch)
        })
    }

    pub fn review_patch(self, id: u64, accept: bool, reason: &str) -> Result<Patch> {
        self.live(|turn| {
            let selves = &turn.life.now.self_memory;
            let waiting =
                selves.patches.iter().find(|it| it.id == id && it.status == PatchStatus::Pending).cloned();
            let patch = waiting
                .ok_or_else(|| Error::new(ErrorKind::NotFound, format!("no patch {id} waits for review")))?;
            // The store may have changed since it passed the rules.
            let (status, reason) = match review::objection(selves, patch.lane, patch.from, &patch.amendment) {
                Some(objection) if accept => (PatchStatus::Refused, objection),
                _ => (
                    if accept { PatchStatus::Accepted } else { PatchStatus::Refused },
                    excerpt(reason, MAX_NOTE_CHARS),
                ),
            };
            let patch = settle(turn, patch, status, reason);
            turn.record();
            Ok(patch)
        })
    }
}
