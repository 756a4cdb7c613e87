//! Threat rehearsal: going through a danger, to find whether the playbook has an answer to it.

use serde::Deserialize;
use serde_json::json;
use shared_proto::{
    grimoire::{Kind, Knowledge, Severity, Status},
    ids::EntryId,
    life::{Threat, label},
    limits::MAX_TEXT_BYTES,
};
use shared_search::claim::Claim;

use crate::{
    error::Result,
    grimoire::{Entry, markdown, signals_of, valence_of},
    home::text,
    life::{
        curator::{Bench, TELLING_VALENCE},
        excerpt,
        state::Turn,
        voice::{self, Occasion},
    },
};

/// The newest warnings that are looked at, and the threats that are kept.
const MAX_THREATS: usize = 30;
/// The share of their terms that a rule and a danger must have in common.
const ANSWERS_FROM: f32 = 0.25;
/// The importance from which an episode that went badly is a threat.
const GRAVE_FROM: f64 = 0.6;

const TASK: &str = "An autonomous agent is rehearsing a danger that its playbook has no rule for. Say what it should do \
    if that came about. Give {\"response\": \"two sentences at most\"}.";

/// Standing warnings, insights whose outcome is bad, and the worst of what was replayed.
fn dangers(turn: &Turn, bench: &Bench, replayed: &[Entry]) -> Result<Vec<(EntryId, Severity, Knowledge)>> {
    let mut dangers = Vec::new();
    for Entry { id, knowledge, .. } in turn.body.grimoire.warnings(MAX_THREATS as u32)? {
        let warning = knowledge.warning.as_deref().cloned().unwrap_or_default();
        if knowledge.status == Status::Active && warning.is_active(turn.at) {
            dangers.push((id, warning.severity.unwrap_or(Severity::Medium), knowledge));
        }
    }
    for finding in bench
        .0
        .iter()
        .filter(|it| it.is(Kind::Insight, Status::Active) && it.pattern.valence < -TELLING_VALENCE)
    {
        dangers.push((
            finding.id,
            if finding.pattern.rate() >= 0.5 { Severity::Medium } else { Severity::Low },
            finding.knowledge.clone(),
        ));
    }
    for Entry { id, knowledge, .. } in replayed.iter().filter(|it| valence_of(&it.knowledge) < 0) {
        if knowledge
            .episode
            .as_ref()
            .and_then(|it| it.importance)
            .is_some_and(|importance| importance >= GRAVE_FROM)
        {
            let is_seared = knowledge.emotion.is_some_and(|feeling| feeling.is_flashbulb());
            dangers.push((*id, if is_seared { Severity::High } else { Severity::Medium }, knowledge.clone()));
        }
    }
    Ok(dangers)
}

/// A learned rule for its signals, or else the owner's rule that has most of its words.
fn answer(turn: &Turn, bench: &Bench, id: EntryId, danger: &Knowledge) -> Option<String> {
    let (domain, signals) = (label(danger.domain.as_deref().unwrap_or_default()), signals_of(danger));
    let learned = bench.0.iter().filter(|it| it.is(Kind::Heuristic, Status::Active)).find(|rule| {
        let warns = rule.pattern.valence < -TELLING_VALENCE
            && rule.domain == domain
            && rule.pattern.applies_to(&signals);
        rule.knowledge.sources.contains(&id) || (danger.kind == Kind::Episode && warns)
    });
    if let Some(rule) = learned {
        return Some(rule.knowledge.content.clone());
    }
    let playbook = text::read(&turn.body.config.home.playbook(), MAX_TEXT_BYTES).unwrap_or_default();
    let (playbook, claim) = (markdown::owners_part(&playbook), Claim::of(&excerpt(&danger.content, 400)));
    let owners = markdown::items(&playbook).into_iter();
    let closest =
        owners.map(|(_, rule)| (Claim::of(&rule).overlap(&claim), rule)).max_by(|a, b| a.0.total_cmp(&b.0));
    closest.filter(|(overlap, _)| *overlap >= ANSWERS_FROM).map(|(_, rule)| excerpt(&rule, 300))
}

/// The playbook may have come to answer one since it was rehearsed.
pub fn review(turn: &mut Turn, bench: &Bench) -> Result<()> {
    for at in 0..turn.life.now.threats.len() {
        let Threat { entry, covered: false, .. } = turn.life.now.threats[at] else { continue };
        if let Some(rule) =
            turn.body.grimoire.find(entry)?.and_then(|danger| answer(turn, bench, entry, &danger.knowledge))
        {
            let threat = &mut turn.life.now.threats[at];
            (threat.covered, threat.response, turn.life.work.has_news) = (true, Some(rule), true);
        }
    }
    Ok(())
}

/// Those that have waited longest, and of them the gravest.
pub fn rehearse(turn: &mut Turn, bench: &Bench, replayed: &[Entry], most: usize) -> Result<Vec<Threat>> {
    #[derive(Deserialize)]
    struct Planned {
        response: String,
    }
    let (mut dangers, mut rehearsed) = (dangers(turn, bench, replayed)?, Vec::new());
    let mut known = Vec::new();
    for threat in std::mem::take(&mut turn.life.now.threats) {
        let is_past = |entry: &Entry| entry.knowledge.kind == Kind::Episode;
        if dangers.iter().any(|(id, ..)| *id == threat.entry)
            || turn.body.grimoire.find(threat.entry)?.as_ref().is_some_and(is_past)
        {
            known.push(threat);
        }
    }
    dangers.sort_by_key(|(id, severity, _)| {
        (known.iter().find(|it| it.entry == *id).map(|it| it.cycle), std::cmp::Reverse(*severity))
    });
    for (entry, severity, danger) in dangers.into_iter().take(most) {
        let before = known.iter().position(|it| it.entry == entry).map(|at| known.remove(at));
        let rule = answer(turn, bench, entry, &danger);
        let (covered, planned) =
            (rule.is_some(), before.as_ref().filter(|it| !it.covered).and_then(|it| it.response.clone()));
        let response = rule.or(planned).or_else(|| {
            let data = Some(json!({ "danger": excerpt(&danger.content, 600) })).filter(|_| !danger.local)?;
            turn.mind.ask::<Planned>(TASK, &data, 120).map(|planned| excerpt(&planned.response, 300))
        });
        if !covered && before.is_none() && severity >= Severity::High {
            voice::queue(turn, Occasion::Unprepared(entry));
        }
        let (rehearsals, cycle) = (before.map_or(0, |it| it.rehearsals) + 1, turn.life.now.sleep.cycles);
        rehearsed.push(Threat { entry, severity, covered, response, rehearsals, cycle });
    }
    known.extend(rehearsed.clone());
    known.drain(..known.len().saturating_sub(MAX_THREATS));
    turn.life.now.threats = known;
    Ok(rehearsed)
}
