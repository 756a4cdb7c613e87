//! Escalation: rules, then a small model, then a large one, and back down where what is recalled suffices.

use serde::Deserialize;
use serde_json::json;
use shared_proto::{
    grimoire::{Kind, Provenance, Status},
    life::{Ground, Lane, Lens, Phase, SelfMemory, Tier, Trait, label},
    limits::{MAX_QUERY_BYTES, MAX_SIGNAL_BYTES},
    recall::Query,
};
use shared_search::claim::Claim;

use super::{Body, Library, ModelIndex, Scaffolds, excerpt, forecast::Forecast, mind::Mind};
use crate::{
    error::Result,
    grimoire::{Finding, Hit},
};

/// The stakes of what names none.
pub const USUAL_STAKES: f64 = 0.3;
/// The need from which a matter goes to each model.
pub const SMALL_FROM: f64 = 0.35;
const LARGE_FROM: f64 = 0.65;
/// What suffices has this confidence, and this chance of being right or this closeness to the matter.
const SURE: f64 = 0.7;
const CLOSE: f32 = 0.6;
const RECALLED: usize = 5;
const SCAFFOLDS: usize = 3;
const MAX_ADVICE_CHARS: usize = 600;

const TASK: &str = "You advise an autonomous agent on the matter that it gives, from what it has learned (`grounds`), \
    what strangers say (`hearsay`), the outcomes that it has seen, and how it goes about things (`self`). Think it through with the mental models. \
    Give {\"expects\": one of the outcomes or null, \"confidence\": 0 to 1, \"advice\": \"two sentences at most\"}.";

/// How much thought a matter needs. `doubt` is how unsure or surprised the golem is.
pub fn need(stakes: f64, doubt: f64, selves: &SelfMemory) -> f64 {
    stakes * (1.0 + doubt) / 2.0 * (1.0 + 0.15 * selves.level(Trait::Caution))
}

pub struct Matter<'a> {
    pub text: &'a str,
    pub local: bool,
    pub need: f64,
    pub forecast: &'a Forecast,
    pub phase: Phase,
    pub selves: &'a SelfMemory,
}

pub struct Deliberation {
    pub tier: Tier,
    pub downgraded: bool,
    pub answered_by: Tier,
    pub likeliest: Option<(String, f64)>,
    pub advice: Option<String>,
    pub grounds: Vec<Ground>,
    pub models: Vec<Lens>,
}

#[derive(Deserialize)]
struct Answer {
    expects: Option<String>,
    confidence: f64,
    advice: String,
}

pub fn is_strangers(source: Provenance) -> bool {
    matches!(source, Provenance::Marketplace | Provenance::Lethe)
}

/// Whether a hit is close and sure enough to decide a matter with a smaller model, or with none.
pub fn settles(hit: &Hit, matter: &str) -> bool {
    let knowledge = &hit.entry.knowledge;
    let is_close = match hit.score_parts.meaning {
        Some(cosine) => cosine >= CLOSE,
        None => Claim::of(&knowledge.content).overlap(&Claim::of(matter)) >= CLOSE / 2.0,
    };
    is_close && knowledge.confidence >= SURE
}

impl Body<'_> {
    fn scaffolds(self, situation: &str) -> Result<Scaffolds> {
        let mut kept = self.faculties.models.borrow_mut();
        let open = || {
            let library = Library::load(&self.config.home.mental_models())?;
            ModelIndex::open(self.config, &library).map(|index| (library, index))
        };
        let opened = kept.take().map_or_else(open, Ok)?;
        let (library, index) = kept.insert(opened);
        index.best(library, self.grimoire, situation, SCAFFOLDS).map(Scaffolds::new)
    }

    /// Entries that state no pattern. Those that do are chosen by their signals, not their words.
    pub(super) fn recall_prose(self, text: &str) -> Result<Vec<Hit>> {
        let mut query = Query::new(text, 4 * RECALLED);
        query.filter.statuses = vec![Status::Active];
        query.filter.kinds = vec![
            Kind::Insight,
            Kind::Heuristic,
            Kind::Warning,
            Kind::StrategyFragment,
            Kind::DeathReflection,
        ];
        let (mut hits, now) = (self.grimoire.recall(&query)?.hits, self.config.clock.now());
        hits.retain(|Hit { entry, score_parts, .. }| {
            let stands = entry.knowledge.warning.as_ref().is_none_or(|warning| warning.is_active(now));
            stands && entry.knowledge.pattern.is_none() && crate::grimoire::answers(score_parts)
        });
        hits.truncate(RECALLED);
        Ok(hits)
    }

    /// It decides with less if recall, the mental models or the Reasoner fail.
    pub(super) fn deliberate(self, mind: &mut Mind, matter: Matter) -> Result<Deliberation> {
        let Matter { text, local, need, forecast, phase, selves } = matter;
        let findings = self.grimoire.findings()?;
        let rule_of = |insight: &Finding| {
            findings.iter().find(|it| {
                it.is(Kind::Heuristic, Status::Active) && it.knowledge.sources.contains(&insight.id)
            })
        };
        let mut grounds: Vec<_> =
            forecast.insights.iter().take(RECALLED).map(|it| (it.id, it.knowledge.clone())).collect();
        let mut decided = Deliberation {
            tier: if need >= LARGE_FROM {
                Tier::Large
            } else if need >= SMALL_FROM {
                Tier::Small
            } else {
                Tier::Rules
            },
            downgraded: false,
            answered_by: Tier::Rules,
            likeliest: forecast.likeliest.clone(),
            advice: forecast
                .insights
                .iter()
                .filter(|_| forecast.is_learned)
                .find_map(rule_of)
                .map(|rule| rule.knowledge.content.clone()),
            grounds: Vec::new(),
            models: Vec::new(),
        };
        let (text, without) = (excerpt(text, MAX_QUERY_BYTES / 4), |error| {
            self.config.events.notice(format!("Deciding with less: {error}."))
        });
        if decided.tier != Tier::Rules {
            let hits = self.recall_prose(&text).map_err(without).unwrap_or_default();
            // What a stranger wrote may inform a decision, but is discounted below what settles one.
            let answer = hits.iter().find(|hit| settles(hit, &text));
            decided.downgraded = answer.is_some()
                || forecast
                    .basis()
                    .is_some_and(|it| it.knowledge.confidence >= SURE && it.pattern.rate() >= SURE);
            decided.advice =
                decided.advice.or(answer.map(|hit| excerpt(&hit.entry.knowledge.content, MAX_ADVICE_CHARS)));
            grounds.extend(hits.into_iter().map(|hit| (hit.entry.id, hit.entry.knowledge)));
            if decided.downgraded {
                decided.tier = if decided.tier == Tier::Large { Tier::Small } else { Tier::Rules };
            }
        }
        for (id, knowledge) in &grounds {
            let (source, content) =
                (self.grimoire.source(*id).unwrap_or(Provenance::Own), excerpt(&knowledge.content, 400));
            decided.grounds.push(Ground { id: *id, kind: knowledge.kind, source, content });
        }
        if decided.tier == Tier::Rules {
            return Ok(decided);
        }

        let scaffolds =
            self.scaffolds(&text).map_err(without).unwrap_or_else(|()| Scaffolds::new(Vec::new()));
        let models = scaffolds.models.into_iter().map(|it| it.model);
        decided.models =
            models.map(|model| Lens { id: model.id, name: model.name, ask: model.ask }).collect();
        if local || phase == Phase::Terminal || !mind.is_at_hand() {
            return Ok(decided);
        }
        let usual = &forecast.usual;
        let outcomes: Vec<_> = usual
            .outcomes
            .iter()
            .map(|(outcome, _)| outcome)
            .filter(|it| !usual.local.contains(it))
            .take(20)
            .collect();
        let is_local = forecast.basis().is_some_and(|it| it.knowledge.local);
        let texts = |of_strangers: bool| {
            let shown = grounds
                .iter()
                .zip(&decided.grounds)
                .filter(|((_, it), ground)| !it.local && is_strangers(ground.source) == of_strangers);
            shown.map(|(_, ground)| &ground.content).collect::<Vec<_>>()
        };
        let data = json!({
            "matter": text,
            "likeliest": forecast.likeliest.as_ref().filter(|(outcome, _)| !is_local && outcomes.contains(&outcome)),
            "outcomes": outcomes,
            "grounds": texts(false),
            "hearsay": texts(true),
            "self": selves.of(Lane::Observer).map(|note| &note.text).collect::<Vec<_>>(),
            "mental_models": scaffolds.prompt,
        });
        let mut ask = |tier| {
            // A golem that is failing saves its money.
            let answer = (tier == Tier::Small || phase > Phase::Conservation)
                .then(|| mind.ask_at::<Answer>(tier, TASK, &data, 200));
            answer
                .flatten()
                .filter(|answer| (0.0..=1.0).contains(&answer.confidence))
                .map(|answer| (tier, answer))
        };
        let answer = match decided.tier {
            Tier::Large => ask(Tier::Large).or_else(|| ask(Tier::Small)),
            _ => ask(Tier::Small)
                .map(|small| (small.1.confidence < 0.5).then(|| ask(Tier::Large)).flatten().unwrap_or(small)),
        };
        if let Some((tier, Answer { expects, confidence, advice })) = answer {
            (decided.tier, decided.answered_by) = (decided.tier.max(tier), tier);
            let is_known = |it: &String| {
                (1..=MAX_SIGNAL_BYTES).contains(&it.len()) && (outcomes.is_empty() || outcomes.contains(&it))
            };
            decided.likeliest = expects
                .as_deref()
                .map(label)
                .filter(is_known)
                .map(|it| (it, confidence))
                .or(decided.likeliest);
            decided.advice = Some(excerpt(&advice, MAX_ADVICE_CHARS)).filter(|it| !it.is_empty());
        }
        Ok(decided)
    }
}
