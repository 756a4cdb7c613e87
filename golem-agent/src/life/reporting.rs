//! Episodes, predictions and outcomes, as agents report them. Any process may, whether or not the heart is beating.

use serde::{Deserialize, Serialize};
use shared_proto::{
    grimoire::{
        Action, DecayClass, Episode, EpisodeType, Kind, Knowledge, MarketSnapshot, Outcome, Provenance,
        Reflection,
    },
    ids::{Bytes32, EntryId},
    life::{Happening, Prediction, Report, Reported, Resolution, Situation, label},
};

use super::{
    Body, affect,
    decide::{self, Matter, USUAL_STAKES},
    forecast::Forecast,
    mind::Mind,
    rounded,
};
use crate::{
    error::{Error, ErrorKind, Result},
    grimoire::{Change, Changes, Decided, Entry, outcome_of, signals_of, valence_of},
};

/// The chance that an agent is taken to give its own prediction.
const AGENTS_CHANCE: f64 = 0.75;

/// In an episode's metadata: what tells whether it is being reported again, however it has been labelled since.
const DIGEST: &str = "digest";
const RESOLUTION: &str = "outcome";

/// As a JSON string.
fn digest(what: &str, report: &Report) -> Result<String> {
    let given = (episode(report), report.importance);
    Ok(format!("\"{what} {}\"", &Bytes32::sha256(serde_json::to_vec(&given)?).to_string()[2..14]))
}

/// A prediction that waits for its outcome.
#[derive(Serialize, Deserialize)]
struct Pending {
    situation: Situation,
    likeliest: Option<(String, f64)>,
    /// The insight that it went by.
    basis: Option<EntryId>,
    models: Vec<String>,
}

fn describe(report: &Report) -> String {
    let given = (!report.signals.is_empty()).then(|| format!("Signals: {}.", report.signals.join(", ")));
    let did = report.action.as_ref().map(|action| format!("Action: {action}."));
    let came = report.outcome.as_ref().map(|outcome| format!("Outcome: {outcome}."));
    [given, did, came].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn part<T: Default + PartialEq>(fill: impl FnOnce(&mut T)) -> Option<T> {
    let mut part = T::default();
    fill(&mut part);
    Some(part).filter(|part| *part != T::default())
}

/// The entry, before it is judged. Raw experience stays with the golem: an episode passes no gate.
fn episode(report: &Report) -> Knowledge {
    let text = if report.text.trim().is_empty() { describe(report) } else { report.text.clone() };
    let mut knowledge = Knowledge::new(text);
    (knowledge.kind, knowledge.domain) = (Kind::Episode, report.domain.clone());
    (knowledge.local, knowledge.gated) = (report.local, true);
    let episode = part(|episode: &mut Episode| {
        episode.episode_type =
            Some(if report.action.is_some() { EpisodeType::Action } else { EpisodeType::Observation });
        episode.signals = Some(report.signals.iter().map(|signal| label(signal)).collect())
            .filter(|_| !report.signals.is_empty());
        episode.market = part(|market: &mut MarketSnapshot| market.regime = report.regime);
        episode.action = part(|action: &mut Action| action.description = report.action.clone());
        episode.outcome = part(|outcome: &mut Outcome| {
            (outcome.label, outcome.success, outcome.pnl) =
                (report.outcome.as_deref().map(label), report.success, report.pnl);
        });
    });
    knowledge.episode = episode.map(Box::new);
    knowledge
}

pub fn reported(id: EntryId, knowledge: &Knowledge) -> Reported {
    let reflection =
        knowledge.episode.as_ref().and_then(|episode| episode.reflection.clone()).unwrap_or_default();
    let feeling = knowledge.emotion.unwrap_or_else(|| affect::appraise(knowledge, None));
    Reported {
        id,
        hit: reflection
            .expected
            .as_ref()
            .zip(outcome_of(knowledge))
            .map(|(expected, outcome)| *expected == outcome),
        expected: reflection.expected,
        surprise: reflection.surprise,
        emotion: feeling.emotion(reflection.surprise.unwrap_or_default()),
        flashbulb: feeling.is_flashbulb(),
    }
}

impl Body<'_> {
    pub(super) fn forecast(self, knowledge: &Knowledge) -> Result<Forecast> {
        Forecast::new(self, &label(knowledge.domain.as_deref().unwrap_or_default()), &signals_of(knowledge))
    }

    /// The entry, with how it compares with what was expected and how that feels.
    fn judge(self, report: &Report, predicted: Option<&Pending>) -> Result<(Knowledge, u64)> {
        report.validate()?;
        let mut knowledge = episode(report);
        let (forecast, outcome) = (self.forecast(&knowledge)?, outcome_of(&knowledge));
        let likeliest = predicted.map_or(forecast.likeliest.as_ref(), |it| it.likeliest.as_ref());
        // A guess at less than even odds is no prediction, and neither is what is merely usual.
        let expected =
            likeliest.filter(|(_, chance)| *chance >= 0.5 && (predicted.is_some() || forecast.is_learned));
        let expected = expected.zip(outcome.as_ref()).map(|((expected, _), outcome)| {
            if forecast.aliases.resolve(expected) == forecast.aliases.resolve(outcome) {
                outcome
            } else {
                expected
            }
        });
        let by_pnl = report
            .pnl
            .zip(forecast.usual.pnl)
            .map(|(pnl, usual)| rounded(pnl.abs() / (pnl.abs() + 3.0 * usual)));
        let tick = self.look(|life| life.now.tick)?;
        let episode = knowledge.episode.get_or_insert_default();
        (episode.tick, episode.importance) = (Some(tick), report.importance.or(by_pnl));
        episode.reflection = part(|reflection: &mut Reflection| {
            reflection.surprise =
                outcome.as_ref().map(|outcome| rounded(forecast.surprise(likeliest, outcome)));
            reflection.expected = expected.cloned();
        });
        let feeling =
            affect::appraise(&knowledge, expected.map(|expected| Some(expected) == outcome.as_ref()));
        knowledge.emotion = Some(feeling);
        knowledge.decay_class =
            if feeling.is_flashbulb() { DecayClass::Structural } else { DecayClass::Tactical };
        Ok((knowledge, tick))
    }

    /// What was made of the episode under this id, if it came of the same report.
    fn replay(self, id: EntryId, digest: &str, conflict: &str) -> Result<Reported> {
        match self.grimoire.find(id)?.map(|entry| entry.knowledge) {
            Some(stored) if stored.metadata.get(DIGEST) == Some(digest) => Ok(reported(id, &stored)),
            Some(_) => Err(Error::new(ErrorKind::WrongState, format!("{conflict}, in episode {id}"))),
            None => Err(Error::new(
                ErrorKind::WrongState,
                format!("episode {id} was reported, and has been forgotten"),
            )),
        }
    }

    /// For the golem's own episodes, which commit with what they tell of. Its key makes it count once.
    pub fn add_report(self, report: &Report, changes: &mut Changes) -> Result<()> {
        changes.create(
            self.keyed(report.key.as_deref().unwrap_or_default()),
            Provenance::Probe,
            self.judge(report, None)?.0,
        );
        Ok(())
    }

    fn keyed(self, key: &str) -> EntryId {
        EntryId::derived_from(format!("episode {} {key}", self.id).as_bytes())
    }

    pub fn report(self, report: &Report) -> Result<Reported> {
        let ((mut knowledge, tick), mut changes) = (self.judge(report, None)?, Changes::default());
        let Some(key) = &report.key else {
            let id = EntryId::new(self.config.clock.now());
            changes.create(id, Provenance::Own, knowledge.clone());
            return self.grimoire.commit(changes, tick).map(|()| reported(id, &knowledge));
        };
        let (id, digest) = (self.keyed(key), digest("report", report)?);
        knowledge.metadata.insert(DIGEST, &digest)?;
        changes.create(id, Provenance::Own, knowledge);
        self.grimoire.commit_once(id, changes, tick)?;
        self.replay(id, &digest, "that key was used for another report")
    }

    pub fn predict(self, situation: &Situation) -> Result<Prediction> {
        situation.validate()?;
        self.grimoire.check_learns()?;
        let knowledge = episode(&situation.to_report());
        let forecast = self.forecast(&knowledge)?;
        let (tick, phase, selves) =
            self.look(|life| (life.now.tick, life.now.mortality.phase, life.now.self_memory.clone()))?;
        let doubt = forecast.likeliest.as_ref().map_or(1.0, |(_, chance)| 1.0 - chance);
        let need = decide::need(situation.stakes.unwrap_or(USUAL_STAKES), doubt, &selves);
        let need = if situation.stakes.is_some() { need } else { 0.0 };
        let matter = Matter {
            text: &knowledge.content,
            local: situation.local,
            need,
            forecast: &forecast,
            phase,
            selves: &selves,
        };
        let decided = self.deliberate(&mut Mind::new(self), matter)?;

        let is_untried =
            situation.action.is_some() && decided.grounds.is_empty() && need >= decide::SMALL_FROM;
        if self.config.lethe.ask && is_untried && !situation.local {
            self.grimoire.note_exploration(&knowledge.content)?;
        }
        let likeliest =
            situation.expect.as_deref().map(|own| (label(own), AGENTS_CHANCE)).or(decided.likeliest.clone());
        let basis = forecast
            .basis()
            .filter(|it| likeliest.as_ref().is_some_and(|(outcome, _)| *outcome == it.pattern.then));
        let models = decided.models.iter().map(|model| model.id.clone()).collect();
        let pending =
            Pending { situation: situation.clone(), likeliest, basis: basis.map(|it| it.id), models };
        let (id, mut changes) = (EntryId::new(self.config.clock.now()), Changes::default());
        let decide::Deliberation { tier, downgraded, answered_by, likeliest, advice, grounds, models } =
            decided;
        changes.list.push(Change::Predict { id, json: serde_json::to_string(&pending)? });
        changes.events.push(Happening::Decision { id, tier, downgraded, answered_by });
        self.grimoire.commit(changes, tick)?;
        let (expects, probability) = likeliest.map(|(outcome, chance)| (outcome, rounded(chance))).unzip();
        Ok(Prediction { id, expects, probability, advice, grounds, tier, downgraded, answered_by, models })
    }

    /// The episode takes the prediction's id.
    pub fn resolve(self, id: EntryId, resolution: &Resolution) -> Result<Reported> {
        resolution.validate()?;

        let was_predicted =
            |entry: Entry| entry.knowledge.metadata.get(DIGEST).is_some_and(|it| it.contains(RESOLUTION));
        let resolved = |situation: &Situation| {
            let mut report = situation.to_report();
            (report.outcome, report.success, report.pnl) =
                (resolution.outcome.clone(), resolution.success, resolution.pnl);
            report
        };
        let mut bare = resolved(&Situation::default());
        bare.text = RESOLUTION.into();
        let digest = digest(RESOLUTION, &bare)?;
        if let Some(pending) = self.grimoire.prediction::<Pending>(id)? {
            let ((mut knowledge, tick), mut changes) =
                (self.judge(&resolved(&pending.situation), Some(&pending))?, Changes::default());
            let hit = pending
                .likeliest
                .as_ref()
                .map(|(expected, _)| Some(expected) == outcome_of(&knowledge).as_ref());
            let (hit, pnl) = (reported(id, &knowledge).hit.or(hit), resolution.pnl);
            changes.list.extend(pending.basis.map(|entry| Change::Activate {
                entry,
                success: hit == Some(true),
                pnl,
            }));
            let went_well = Some(valence_of(&knowledge))
                .filter(|valence| *valence != 0)
                .map(|valence| valence > 0)
                .or(hit);
            if let Some(quality) = resolution.quality.or(went_well.map(f64::from)) {
                let decided = Decided {
                    pnl,
                    domain: knowledge.domain.as_deref().map(label),
                    ..Decided::new(id.to_string(), quality)
                };
                changes.list.push(Change::ModelUses { models: pending.models, decided });
            }
            knowledge.metadata.insert(DIGEST, &digest)?;
            changes.create(id, Provenance::Own, knowledge);
            changes.list.push(Change::Resolve(id));
            self.grimoire.commit_once(id, changes, tick)?;
        } else if !self.grimoire.find(id)?.is_some_and(was_predicted) {
            return Err(Error::new(ErrorKind::NotFound, format!("no prediction {id} waits for its outcome")));
        }
        self.replay(id, &digest, "that prediction has another outcome already")
    }
}
