//! Staging what the probes find, and running each artifact's recipe on what they see later.

use serde::Serialize;
use shared_proto::{
    grimoire::{Status, Verdict},
    ids::EntryId,
    life::{Happening, Report},
};

use super::{
    Artifact, ArtifactState, Judgement, Kept, RecipeTest,
    probes::{DAY, Harvest, Item},
    watch::Watch,
};
use crate::{
    error::Result,
    grimoire::{Change, Changes, Sighting},
    life::Body,
};

/// A recipe is run only by a watch that began no later than this after the finding, in seconds.
const OVERLAP: u64 = 3_600;
/// What a verdict does to the confidence of the entry. One that is refuted falls under 0.3.
const CONFIRMED: f64 = 0.1;
const REFUTED: f64 = 0.25;

/// Changes one member of a [`Kept`].
pub fn set(changes: &mut Changes, id: EntryId, member: &'static str, value: &impl Serialize) -> Result<()> {
    changes.list.push(Change::Sighting(Sighting::Set { id, member, json: serde_json::to_string(value)? }));
    Ok(())
}

pub fn stage(changes: &mut Changes, kept: &Kept) -> Result<()> {
    changes
        .list
        .push(Change::Sighting(Sighting::Stage { id: kept.artifact.id, json: serde_json::to_string(kept)? }));
    Ok(())
}

/// Gives the episode that this is to the golem, if it was decided.
pub fn judge(changes: &mut Changes, kept: &Kept, verdict: Judgement) -> Result<Option<Report>> {
    let id = kept.artifact.id;
    set(changes, id, "verdict", &verdict)?;
    let Some(held) = verdict.held else { return Ok(None) };
    if !held && kept.state == ArtifactState::Listed {
        set(changes, id, "state", &ArtifactState::Retracting)?;
    }
    changes.list.push(Change::Validate {
        entry: id,
        verdict: if held { Verdict::Confirmed } else { Verdict::Contradicted },
        evidence: id,
    });
    changes.edit(
        id,
        format!("its recipe {} at block {}", if held { "held" } else { "failed" }, verdict.block),
        move |entry| match held {
            true => entry.confidence = (entry.confidence + CONFIRMED).min(0.95),
            false => (entry.confidence, entry.status) = (REFUTED, Status::Deprecated),
        },
    );
    let mut episode = Report::default();
    (episode.domain, episode.signals, episode.success) =
        (Some("artifacts".into()), vec![kept.artifact.probe.clone()], Some(held));
    (episode.text, episode.key) = (
        format!("{}: its recipe {}.", kept.artifact.title, if held { "held" } else { "failed" }),
        Some(id.to_string()),
    );
    Ok(Some(episode))
}

/// What a fact at this block and time decides, if anything. With no fact, what the time does.
fn verdict(kept: &Kept, block: u64, time: u64, fact: Option<(&str, &str)>) -> Option<Judgement> {
    let (recipe, after) = (&kept.artifact.recipe, time.saturating_sub(kept.found_at));
    let agrees = fact.filter(|(key, _)| *key == recipe.key).map(|(_, value)| value == recipe.value);
    let held = match (recipe.test, agrees) {
        (RecipeTest::Next, _) if after > recipe.within => None,
        (test, _) if after > recipe.within => Some(test == RecipeTest::Holds),
        (RecipeTest::Holds, Some(true)) | (_, None) => return None,
        (_, agrees) => agrees,
    };
    Some(Judgement { held, block, after: after.min(recipe.within) })
}

/// One that a reorg put in doubt stands if it is found again with the same evidence. If not, this one takes another id.
fn is_new(body: Body, artifact: &mut Artifact, changes: &mut Changes) -> Result<bool> {
    while let Some(kept) = body.grimoire.artifact::<Kept>(artifact.id)? {
        let (old, was_undone) = (
            &kept.artifact,
            matches!(kept.state, ArtifactState::Retracting | ArtifactState::Retracted)
                && kept.verdict.is_some_and(|it| it.held.is_none()),
        );
        if kept.doubted
            && old.transactions == artifact.transactions
            && (old.from_block == artifact.from_block || old.transactions.is_empty())
        {
            return set(changes, artifact.id, "doubted", &false).map(|()| false);
        } else if !(kept.doubted || was_undone) {
            return Ok(false);
        }
        artifact.id = EntryId::derived_from(&artifact.id.0);
    }
    Ok(!body.grimoire.has_had(artifact.id)?)
}

/// Adds to `changes` all that a harvest comes to. `watch` stands at `block`.
pub fn enter(body: Body, watch: &Watch, block: u64, harvest: Harvest, changes: &mut Changes) -> Result<()> {
    let (Harvest { items, events, mut episodes }, live) = (harvest, watch.chain_id.is_some());
    let (mut open, mut new) = (body.grimoire.artifacts::<Kept>(true)?, Vec::new());
    open.retain(|kept| {
        kept.verdict.is_none() && kept.artifact.chain_id == watch.chain_id && kept.artifact.contract.is_some()
    });
    let is_seen = |kept: &Kept| {
        watch.times.0 <= kept.found_at + OVERLAP
            && kept.artifact.contract.is_some_and(|it| watch.protocols.0.contains_key(&it.0))
    };
    changes.events.extend(events);
    let last = (block, watch.times.1, Item::Fact { key: String::new(), value: String::new(), from: 0 });
    for (block, time, item) in items.into_iter().chain([last]) {
        match item {
            Item::Found(mut artifact) => {
                if is_new(body, &mut artifact, changes)? && !new.contains(&artifact.id) {
                    let kept = Kept::new(*artifact, time, live);
                    stage(changes, &kept)?;
                    changes.events.push(Happening::ProbeFired {
                        id: kept.artifact.id,
                        probe: kept.artifact.probe.clone(),
                    });
                    new.push(kept.artifact.id);
                    open.push(kept);
                }
            }
            Item::Fact { key, value, from } => {
                for kept in open.iter_mut().filter(|kept| kept.verdict.is_none() && !kept.doubted) {
                    let is_lost = time > kept.found_at + kept.artifact.recipe.within + 7 * DAY;
                    let lost = is_lost.then_some(Judgement {
                        held: None,
                        block,
                        after: kept.artifact.recipe.within,
                    });
                    // What rests on the same blocks proves nothing.
                    let fact = Some((&*key, &*value)).filter(|_| from > kept.artifact.to_block);
                    kept.verdict = if is_seen(kept) { verdict(kept, block, time, fact) } else { lost };
                    episodes.extend(
                        kept.verdict.map(|verdict| judge(changes, kept, verdict)).transpose()?.flatten(),
                    );
                }
            }
        }
    }
    episodes.iter().try_for_each(|episode| body.add_report(episode, changes))
}

/// After a reorg, for a watch that has gone back to a block of this time: what came later must be found again.
pub fn rewind(body: Body, block: u64, time: u64, changes: &mut Changes) -> Result<()> {
    for kept in body.grimoire.artifacts::<Kept>(false)?.into_iter().filter(|kept| kept.live) {
        let id = kept.artifact.id;
        match kept.state {
            _ if kept.found_at <= time && kept.artifact.to_block <= block => {}
            ArtifactState::Staged | ArtifactState::Withheld => {
                changes.list.push(Change::Sighting(Sighting::Discard(id)))
            }
            ArtifactState::Retracting | ArtifactState::Retracted => {}
            _ => set(changes, id, "doubted", &true)?,
        }
        if kept.verdict.is_some_and(|verdict| verdict.block > block && verdict.held.is_some()) {
            set(changes, id, "verdict", &None::<Judgement>)?;
            changes.edit(id, "a reorg undid its verdict", move |entry| {
                (entry.confidence, entry.status) = (kept.artifact.confidence, Status::Active)
            });
        }
    }
    Ok(())
}

/// For a watch that is at the head again: those that were not found again rest on blocks that are gone.
pub fn orphan(body: Body, block: u64, changes: &mut Changes) -> Result<()> {
    for Kept { artifact, .. } in
        body.grimoire.artifacts::<Kept>(true)?.into_iter().filter(|kept| kept.doubted)
    {
        set(changes, artifact.id, "doubted", &false)?;
        set(changes, artifact.id, "state", &ArtifactState::Retracting)?;
        set(changes, artifact.id, "verdict", &Judgement { held: None, block, after: 0 })?;
        changes.edit(artifact.id, "a reorg undid its evidence", |entry| {
            (entry.confidence, entry.status) = (0.0, Status::Archived)
        });
    }
    Ok(())
}
