//! The death protocol. Each phase commits by itself, so that any process can carry on from the last.

use serde::Deserialize;
use serde_json::json;
use shared_proto::{
    grimoire::{Kind, Status},
    life::{Death, DeathPhase, Happening, Settlement},
};

use super::{Body, curator, dreams, excerpt, lineage, mind, mortality::Cause, rounded, state::Turn, voice};
use crate::{error::Result, grimoire::Farewell};

const TASK: &str = "An autonomous agent has died. From what killed it and what it had learned, write its last words. \
    Give {\"advice\": \"three sentences at most, for its successor\", \"recommendation\": \"one sentence on what kind of successor\"}.";

pub fn farewell(cause: Cause) -> Farewell {
    let (cause, advice, recommendation) = match cause {
        Cause::Economic => (
            "credit exhaustion",
            "I ran out of money. Watch the rate of spending from the start, and slow it long before the reserve is near.",
            "One with more to spend, or with lower budgets",
        ),
        Cause::Epistemic => (
            "epistemic senescence",
            "My predictions stopped coming true. Test what you inherit against new episodes before you act on it.",
            "One that is given other signals, since these no longer foretell the outcomes",
        ),
        Cause::Stochastic => (
            "stochastic death",
            "Chance ended me, and no fault of my knowledge. Carry on from my playbook, and keep testing it.",
            "One like this",
        ),
    };
    Farewell {
        advice: Some(advice.into()),
        recommendation: Some(recommendation.into()),
        ..Farewell::new(cause)
    }
}

/// What the clocks have the dying say.
pub fn stock_advice() -> Vec<String> {
    Cause::ALL.into_iter().filter_map(|cause| farewell(cause).advice).collect()
}

fn enter(turn: &mut Turn, phase: DeathPhase) {
    if let Some(death) = &mut turn.life.now.mortality.death {
        death.phase = phase;
    }
    turn.tell(Happening::Death { phase });
}

/// The first phase. From here on it has no more ticks.
pub fn accept(turn: &mut Turn, farewell: Farewell) {
    turn.life.now.mortality.death =
        Some(Death { cause: farewell.cause.clone(), phase: DeathPhase::Acceptance, at: turn.at });
    turn.life.work.farewell = Some(farewell);
    enter(turn, DeathPhase::Acceptance);
}

/// The Reasoner's words take the place of the rules', but not of the owner's.
fn reword(turn: &mut Turn, farewell: &mut Farewell) -> Result<()> {
    #[derive(Deserialize)]
    struct Words {
        advice: String,
        recommendation: String,
    }
    let is_stock = Cause::ALL.iter().any(|cause| self::farewell(*cause) == *farewell);
    if !(is_stock || farewell.advice.is_none()) || !turn.mind.is_at_hand() {
        return Ok(());
    }
    let findings = turn.body.grimoire.findings()?;
    let texts = |status| {
        let found = findings
            .iter()
            .rev()
            .filter(|it| it.is_own && !it.knowledge.local && it.is(Kind::Insight, status));
        found.take(15).map(|it| excerpt(&it.knowledge.content, 200)).collect::<Vec<_>>()
    };
    let data = json!({ "cause": farewell.cause, "learned": texts(Status::Active), "wrong": texts(Status::Deprecated) });
    if let Some(words) = turn
        .mind
        .ask::<Words>(TASK, &data, 250)
        .filter(|words| mind::is_faithful(&words.advice, &data.to_string()))
    {
        farewell.advice = Some(excerpt(&words.advice, 600));
        if is_stock || farewell.recommendation.is_none() {
            farewell.recommendation = Some(excerpt(&words.recommendation, 300));
        }
    }
    Ok(())
}

/// The third phase, which ends in the testament.
fn review(turn: &mut Turn) -> Result<()> {
    let mut farewell = turn.life.work.farewell.take().unwrap_or_else(|| Farewell::new("unknown"));
    enter(turn, DeathPhase::Legacy);
    let mut settlement = None;
    if turn.life.now.tick > 0 {
        dreams::bequeath(turn)?;
        reword(turn, &mut farewell)?;
        lineage::refresh(turn)?;
        let now = &turn.life.now;
        settlement = Some(Settlement {
            ticks: now.tick,
            episodes: now.curator.episodes,
            vitality: now.mortality.vitality,
            epistemic: rounded(now.mortality.epistemic),
            remaining: now.mortality.means.map(|means| means.remaining),
            unresolved: turn.body.grimoire.count_predictions()?,
            divergence: now.lineage.last().and_then(|own| own.divergence),
        });
        voice::take_leave(turn, &farewell);
        turn.record();
    }
    turn.testament = Some((farewell, settlement));
    Ok(())
}

impl Body<'_> {
    pub fn death(self) -> Result<Option<Death>> {
        self.look(|life| life.now.mortality.death.clone())
    }

    /// Takes it as far as the testament. Gives `false`, and ignores the farewell, if it was dying already.
    pub fn die(self, farewell: Farewell) -> Result<bool> {
        farewell.validate()?;
        let was_alive = self.take_turn(|turn| {
            let is_alive = turn.life.now.mortality.death.is_none();
            if is_alive {
                accept(turn, farewell);
            }
            Ok(is_alive)
        })?;
        self.carry_death_on().map(|()| was_alive)
    }

    /// For the living, and for those whose testament is written, it does nothing.
    pub fn carry_death_on(self) -> Result<()> {
        while self.death()?.is_some_and(|death| death.phase < DeathPhase::Legacy) {
            self.take_turn(|turn| {
                match turn.life.now.mortality.death.as_ref().map(|death| death.phase) {
                    Some(DeathPhase::Acceptance) => enter(turn, DeathPhase::Settlement),
                    // The second phase: whatever it has lived is weighed, and the playbook made final.
                    Some(DeathPhase::Settlement) if curator::catch_up(turn)? => {
                        enter(turn, DeathPhase::LifeReview)
                    }
                    Some(DeathPhase::LifeReview) => review(turn)?,
                    _ => {}
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// The fourth phase is over: the testament and the last bundle are in the Vault.
    pub fn note_legacy_stored(self) -> Result<()> {
        self.take_turn(|turn| {
            if turn.life.now.mortality.death.as_ref().is_some_and(|death| death.phase == DeathPhase::Legacy) {
                enter(turn, DeathPhase::Done);
            }
            Ok(())
        })
    }
}
