//! Imagination: patterns that the Curator would not try, or would want more evidence for.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use shared_proto::{
    grimoire::{Kind, Pattern, Status},
    life::{Imagined, Lane, Trait, label},
};

use crate::{
    error::Result,
    grimoire::{Entry, outcome_of, signals_of},
    life::{
        curator::{Aliases, Bench, Window},
        excerpt,
        state::Turn,
    },
};

/// The strength that makes a recombination worth testing, for a golem of middling curiosity.
const HUNCH: f64 = 4.0;
/// Of one episode's signals, the rarest that are recombined: in ones, twos and threes.
const RECOMBINED: usize = 6;

const TASK: &str = "An autonomous agent is dreaming over its most striking episodes. Suggest up to three regularities \
    worth testing, from the known labels alone. Give {\"hypotheses\": [{\"when\": [one to three signals], \"then\": an outcome}]}.";

pub struct Idea {
    pub domain: Option<String>,
    pub pattern: Pattern,
    pub imagined: Imagined,
    strength: f64,
}

/// Each choice of one, two or three, in order.
fn choices(signals: &[String]) -> impl Iterator<Item = Vec<String>> {
    let chosen = |mask: u32| {
        signals.iter().enumerate().filter(|(at, _)| mask >> at & 1 == 1).map(|(_, it)| it.clone()).collect()
    };
    (1..1_u32 << signals.len()).filter(|mask| mask.count_ones() <= 3).map(chosen)
}

fn suggestions(turn: &mut Turn, window: &Window, episodes: &[&Entry]) -> Vec<Pattern> {
    #[derive(Deserialize)]
    struct Suggested {
        hypotheses: Vec<Pattern>,
    }
    let texts: Vec<_> = episodes
        .iter()
        .filter(|it| !it.knowledge.local)
        .map(|it| excerpt(&it.knowledge.content, 200))
        .collect();
    if texts.is_empty() || !turn.mind.is_at_hand() {
        return Vec::new();
    }
    let (signals, outcomes) = window.vocabulary(40);
    let notes: Vec<_> = turn.life.now.self_memory.of(Lane::Dreamer).map(|note| &note.text).collect();
    let data = json!({ "episodes": texts, "signals": signals, "outcomes": outcomes, "self": notes });
    let suggested = turn.mind.ask::<Suggested>(TASK, &data, 200).map(|it| it.hypotheses).unwrap_or_default();
    suggested.into_iter().filter(|it| (1..=3).contains(&it.when.len())).take(3).collect()
}

/// The strongest first, and none that is known, staged or refuted. Those from elsewhere need no evidence yet.
pub fn ideas(turn: &mut Turn, bench: &Bench, replayed: &[Entry], room: usize) -> Result<Vec<Idea>> {
    let (mut by_domain, mut ideas) = (BTreeMap::<_, Vec<_>>::new(), Vec::<Idea>::new());
    for episode in replayed {
        by_domain
            .entry(label(episode.knowledge.domain.as_deref().unwrap_or_default()))
            .or_default()
            .push(episode);
    }
    let hunch = HUNCH - turn.life.now.self_memory.level(Trait::Curiosity);
    for (domain, episodes) in by_domain {
        let aliases = Aliases::of(&bench.0, &domain);
        let window = Window::load(turn.body.grimoire, &domain, turn.life.work.felt, &aliases)?;
        let (spelt, rivals) =
            (window.spelt(turn)?, bench.rivals(&window, &[Status::Candidate, Status::Active]));
        let mut tries = Vec::new();
        for episode in &episodes {
            let Some(then) = outcome_of(&episode.knowledge) else { continue };
            let mut signals: Vec<_> =
                signals_of(&episode.knowledge).iter().map(|it| aliases.resolve(it).to_owned()).collect();
            signals.sort_by_cached_key(|signal| {
                window.signals.get(signal).map(|rows| (rows.count() < 3, rows.count()))
            });
            signals.truncate(RECOMBINED);
            tries.extend(
                choices(&signals)
                    .map(|when| (when, aliases.resolve(&then).to_owned(), Imagined::Recombination)),
            );
        }
        let elsewhere =
            bench.0.iter().filter(|it| it.is(Kind::Insight, Status::Active) && it.domain != domain);
        tries.extend(
            elsewhere.map(|it| (it.pattern.when.clone(), it.pattern.then.clone(), Imagined::Analogy)),
        );
        let suggested = suggestions(turn, &window, &episodes).into_iter();
        tries.extend(
            suggested.map(|it| {
                (it.when.iter().map(|it| label(it)).collect(), label(&it.then), Imagined::Reasoner)
            }),
        );

        for (mut when, then, imagined) in tries {
            when.sort();
            when.dedup();
            if !window.outcomes.contains_key(&then)
                || !when.iter().all(|signal| window.signals.contains_key(signal))
            {
                continue;
            }
            let measure = window.measure(&when, &then, &rivals, true);
            let is_open = measure.pattern.trials < 10 || measure.pattern.rate() > measure.pattern.base;
            let strength = if imagined != Imagined::Recombination && is_open {
                measure.strength + hunch
            } else {
                measure.strength
            };
            let is_this = |other: &Option<String>, pattern: &Pattern| {
                pattern.is_like(&measure.pattern) && label(other.as_deref().unwrap_or_default()) == domain
            };
            let is_new = strength >= hunch
                && !ideas.iter().any(|it| is_this(&it.domain, &it.pattern))
                && !turn.life.now.hypotheses.iter().any(|it| is_this(&it.domain, &it.pattern));
            if is_new && bench.vacancy(turn, &domain, &measure.pattern)?.is_some() {
                ideas.push(Idea {
                    domain: spelt.clone(),
                    pattern: window.describe(&measure),
                    imagined,
                    strength,
                });
            }
        }
    }
    ideas.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    ideas.truncate(room);
    Ok(ideas)
}
