//! The observer: it feels each new episode, notices a change of regime, and thinks over what gives pause.

use shared_proto::{
    grimoire::{DecayClass, Kind, Knowledge, Provenance, Regime},
    ids::EntryId,
    life::{Happening, Tier, Topic, label},
};

use super::{
    affect,
    decide::{self, Deliberation, Matter},
    mortality, reporting,
    state::Turn,
};
use crate::error::Result;

/// Episodes in one tick. The rest wait for the next.
const MAX_EPISODES: u32 = 1_000;
/// Episodes in a row that must name a new regime, and the least ticks between two shifts, each of which siblings hear.
const SHIFT: (u32, u64) = (3, 50);

#[derive(Default)]
pub struct Observed {
    pub episodes: u64,
    /// How much they tired it, from 0 to 1.
    pub load: f64,
    /// None is left for the next tick.
    pub is_all: bool,
}

pub fn observe(turn: &mut Turn) -> Result<Observed> {
    let (grimoire, mut observed) = (turn.body.grimoire, Observed::default());
    let fresh = grimoire.experience_between(turn.life.work.felt, i64::MAX, MAX_EPISODES)?;
    observed.is_all = fresh.len() < MAX_EPISODES as usize;
    for lived in fresh {
        (turn.life.work.felt, turn.life.work.has_news) = (lived.place, true);
        let Some(knowledge) = grimoire.find(lived.id)?.map(|entry| entry.knowledge) else { continue };
        let (made, episode) = (reporting::reported(lived.id, &knowledge), knowledge.episode.as_deref());
        affect::feel(turn, lived.id, knowledge.emotion.unwrap_or_else(|| affect::appraise(&knowledge, None)));
        if let Some(hit) = made.hit {
            mortality::score(turn, hit);
        }
        if let Some(regime) = episode.and_then(|episode| episode.market.as_ref()?.regime) {
            note_regime(turn, regime, lived.id, &knowledge);
        }
        let surprise = made.surprise.unwrap_or(0.5);
        let need = decide::need(
            episode.and_then(|it| it.importance).unwrap_or_default(),
            surprise,
            &turn.life.now.self_memory,
        );
        if need >= turn.life.work.concern.map_or(decide::SMALL_FROM, |(_, most)| most)
            && made.hit != Some(true)
        {
            turn.life.work.concern = Some((lived.id, need));
        }
        turn.tell(Happening::Episode {
            id: lived.id,
            surprise: made.surprise,
            emotion: made.emotion,
            flashbulb: made.flashbulb,
        });
        observed.episodes += 1;
        observed.load = (observed.load + (1.0 + surprise) / 2.0).min(1.0);
    }
    for event in grimoire.events_after(turn.life.work.counted, Some(Topic::Experience), 4 * MAX_EPISODES)? {
        turn.life.work.counted = event.sequence;
        let Happening::Decision { tier, downgraded, .. } = event.what else { continue };
        let decisions = &mut turn.life.now.decisions;
        decisions.downgraded += u64::from(downgraded);
        *match tier {
            Tier::Rules => &mut decisions.rules,
            Tier::Small => &mut decisions.small,
            _ => &mut decisions.large,
        } += 1;
    }
    Ok(observed)
}

fn note_regime(turn: &mut Turn, to: Regime, episode: EntryId, knowledge: &Knowledge) {
    let (now, work) = (&mut turn.life.now, &mut turn.life.work);
    let from = *now.regime.get_or_insert(to);
    let streak = work.new_regime.take().filter(|(named, _)| *named == to).map_or(1, |(_, streak)| streak + 1);
    if from == to {
        return;
    }
    if streak < SHIFT.0 || work.shifted_at.is_some_and(|tick| now.tick < tick + SHIFT.1) {
        work.new_regime = Some((to, streak));
        return;
    }
    (now.regime, work.shifted_at) = (Some(to), Some(now.tick));
    let mut shift = Knowledge::new(format!(
        "The market has shifted from a {} regime to a {} regime.",
        label(from.as_str()),
        label(to.as_str())
    ));
    (shift.kind, shift.decay_class, shift.confidence) = (Kind::RegimeShift, DecayClass::Tactical, 0.7);
    (shift.domain, shift.local, shift.regimes, shift.sources) =
        (knowledge.domain.clone(), knowledge.local, vec![to], vec![episode]);
    let id = EntryId::new(turn.at);
    turn.changes.create(id, Provenance::Own, shift);
    turn.tell(Happening::RegimeShift { id, from, to });
}

/// What it concludes goes into the episode's reflection.
pub fn reflect(turn: &mut Turn) -> Result<()> {
    let Some((id, need)) = turn.life.work.concern.take() else { return Ok(()) };
    let Some(entry) = turn.body.grimoire.find(id)? else { return Ok(()) };
    let (now, mut forecast) = (&turn.life.now, turn.body.forecast(&entry.knowledge)?);
    // The insight that it went by has not sufficed.
    forecast.is_learned = false;
    let (text, local) = (&entry.knowledge.content, entry.knowledge.local);
    let matter = Matter {
        text,
        local,
        need,
        forecast: &forecast,
        phase: now.mortality.phase,
        selves: &now.self_memory,
    };
    let Deliberation { tier, downgraded, answered_by, advice, grounds, models, .. } =
        turn.body.deliberate(&mut turn.mind, matter)?;
    // What rules advise is the text of another entry, which may be local or come to be forgotten.
    let advice = advice.filter(|_| answered_by != Tier::Rules);
    let question = models.first().and_then(|model| Some(format!("{}: {}", model.name, model.ask.first()?)));
    turn.changes.edit(id, "reflected", move |episode| {
        if episode.kind == Kind::Episode {
            let reflection = episode.episode.get_or_insert_default().reflection.get_or_insert_default();
            reflection.lessons = reflection.lessons.take().or(advice).or(question);
            if !grounds.is_empty() {
                reflection.insights.get_or_insert(grounds.iter().map(|ground| ground.id).collect());
            }
        }
    });
    turn.tell(Happening::Decision { id, tier, downgraded, answered_by });
    Ok(())
}
