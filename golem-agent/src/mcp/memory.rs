//! The tools of the golem's own memory.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use shared_proto::{
    grimoire::{Kind, Knowledge, Verdict},
    recall::Query,
};

use super::tool::{Effect, Needs, Offered, Tool, maybe, offer, parsed, picked};
use crate::{
    error::{Error, Result},
    facade::Golem,
    grimoire::Hit,
    phrases,
};

const DEFAULT_HITS: usize = 5;
/// Of one hit. `history` gives the whole.
const MAX_HIT_BYTES: usize = 4_000;

pub fn tools() -> Vec<Offered> {
    vec![
        offer::<Remember>(),
        offer::<Recall>(),
        offer::<Revise>(),
        offer::<Forget>(),
        offer::<History>(),
        offer::<RecordOutcome>(),
        offer::<Backup>(),
        offer::<Status>(),
    ]
}

/// Save one thing for the future: a fact, a preference, a lesson, a rule or a warning. Write it so that it makes sense with
/// no other context, and save separate facts separately. It is free, and on disk when this returns. Never save a password or a key.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Remember {
    /// What to remember, in full sentences.
    #[serde(alias = "text")]
    content: String,
    /// insight (the default) is something that is so, episode something that happened, heuristic a rule to follow, and
    /// warning a danger, which other agents are told of at once.
    #[schemars(extend("enum" = ["insight", "episode", "heuristic", "warning"]))]
    kind: Option<String>,
    /// A short name for the subject or the project, to filter by later.
    domain: Option<String>,
    /// How sure you are, from 0 to 1. The default is 0.5.
    confidence: Option<f64>,
    #[serde(default)]
    tags: Vec<String>,
    /// Anything else to keep with it. It is not searched.
    metadata: Option<serde_json::Map<String, Value>>,
    /// True keeps it from the owner's other agents. It is still backed up.
    #[serde(default)]
    local: bool,
}

impl Tool for Remember {
    const NAME: &str = "remember";
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: Needs = Needs::Nothing;

    fn call(self, golem: &Golem) -> Result<Value> {
        let mut knowledge = Knowledge::new(self.content);
        knowledge.kind = maybe("kind", &self.kind)?.unwrap_or_default();
        knowledge.confidence = self.confidence.unwrap_or(knowledge.confidence);
        knowledge.metadata = parsed("metadata", &Value::from(self.metadata.unwrap_or_default()).to_string())?;
        (knowledge.domain, knowledge.tags, knowledge.local) = (self.domain, self.tags, self.local);
        Ok(json!({ "id": golem.remember(knowledge)?.id }))
    }
}

/// Search your memory, and what the owner's other agents have shared, by meaning and by keyword. Use it before you answer
/// or act on anything that earlier work could bear on. It is free. The best hit comes first, and even that may be beside the point.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Recall {
    /// A question or a few words, in plain text.
    query: String,
    /// How many hits at most. The default is 5.
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
    /// Only entries of this kind, such as warning.
    kind: Option<String>,
    /// Only entries of this domain.
    domain: Option<String>,
    /// Only entries from this date on, such as 2026-03-09.
    since: Option<String>,
}

fn briefly(mut hit: Hit) -> Result<Value> {
    let content = &mut hit.entry.knowledge.content;
    if content.len() > MAX_HIT_BYTES {
        content.replace_range(content.floor_char_boundary(MAX_HIT_BYTES).., "… (`history` gives the rest)");
    }
    picked(
        &hit,
        &[
            "id",
            "content",
            "score",
            "kind",
            "status",
            "domain",
            "confidence",
            "provenance",
            "created_at",
            "tags",
            "metadata",
            "warning",
        ],
    )
}

impl Tool for Recall {
    const NAME: &str = "recall";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::News;

    fn call(self, golem: &Golem) -> Result<Value> {
        let mut query = Query::new(self.query, self.limit.unwrap_or(DEFAULT_HITS));
        query.filter.kinds.extend(maybe::<Kind>("kind", &self.kind)?);
        query.filter.domains.extend(maybe::<String>("domain", &self.domain)?);
        query.filter.since = maybe("since", &self.since)?;
        Ok(
            json!({ "hits": golem.search(&query)?.hits.into_iter().map(briefly).collect::<Result<Vec<_>>>()? }),
        )
    }
}

/// Correct an entry that is out of date, or change how sure you are of it. Prefer this to remembering its contradiction.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Revise {
    /// As `recall` or `remember` gave it.
    id: String,
    /// Its new text, which takes the place of the old.
    content: Option<String>,
    /// From 0 to 1.
    confidence: Option<f64>,
    /// Why, for its history.
    reason: Option<String>,
}

impl Tool for Revise {
    const NAME: &str = "revise";
    const EFFECT: Effect = Effect::Final;
    const NEEDS: Needs = Needs::News;

    fn call(self, golem: &Golem) -> Result<Value> {
        if self.content.is_none() && self.confidence.is_none() {
            return Err(Error::invalid("give a new content, a new confidence or both"));
        }
        let entry = golem.edit(
            parsed("id", &self.id)?,
            self.reason.as_deref().unwrap_or("revised"),
            |knowledge| {
                knowledge.confidence = self.confidence.unwrap_or(knowledge.confidence);
                if let Some(content) = self.content {
                    knowledge.content = content;
                }
            },
        )?;
        picked(&entry, &["id", "content", "confidence"])
    }
}

/// Delete an entry for good, here and from the owner's other agents. Use it when asked to forget, or for what should never
/// have been saved. Backups that were made before still hold it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Forget {
    /// As `recall` or `remember` gave it.
    id: String,
}

impl Tool for Forget {
    const NAME: &str = "forget";
    const EFFECT: Effect = Effect::Final;
    const NEEDS: Needs = Needs::News;

    fn call(self, golem: &Golem) -> Result<Value> {
        golem.forget(parsed("id", &self.id)?).map(|()| json!({ "id": self.id, "forgotten": true }))
    }
}

/// Read one entry in full, with who wrote it, how its confidence has changed, the evidence for and against it, and how
/// acting on it has turned out. Use it to decide how far to trust a hit.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct History {
    /// As `recall` or `remember` gave it.
    id: String,
}

impl Tool for History {
    const NAME: &str = "history";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::News;

    fn call(self, golem: &Golem) -> Result<Value> {
        let id = parsed("id", &self.id)?;
        Ok(json!({ "entry": golem.entry(id)?, "history": golem.history(id)? }))
    }
}

/// Record what came of an entry, so that good memories rise and bad ones sink.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RecordOutcome {
    /// As `recall` or `remember` gave it.
    id: String,
    /// success or failure if you acted on it. confirmed or contradicted if you have seen evidence of whether it is true.
    #[schemars(extend("enum" = ["success", "failure", "confirmed", "contradicted"]))]
    outcome: String,
    /// With success or failure: the profit, or as a negative number the loss, in US dollars.
    pnl: Option<f64>,
}

impl Tool for RecordOutcome {
    const NAME: &str = "record_outcome";
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: Needs = Needs::News;

    fn call(self, golem: &Golem) -> Result<Value> {
        let id = parsed("id", &self.id)?;
        match (self.outcome.as_str(), self.outcome.parse::<Verdict>(), self.pnl) {
            ("success" | "failure", ..) => golem.record_outcome(id, self.outcome == "success", self.pnl)?,
            (_, Ok(verdict), None) => golem.validate(id, verdict, None)?,
            _ => {
                return Err(Error::invalid(
                    "the outcome is success or failure, with or without a pnl, or else confirmed or contradicted",
                ));
            }
        }
        picked(&golem.history(id)?, &["confirmations", "contradictions", "activations", "successes", "pnl"])
    }
}

/// Back the memory up and exchange it with the owner's other agents now. This happens by itself in the background, so call
/// it only to be sure, as before a shutdown. It costs a fraction of a cent, from the owner's budget.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Backup {}

impl Tool for Backup {
    const NAME: &str = "backup";
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        let synced = golem.sync_within_budget()?;
        let report = json!({ "backed_up": true, "received": synced.heard.received, "sent": synced.sent, "cost_usdc": synced.delivery.cost().to_string() });
        synced
            .delivery
            .obstacle
            .map_or(Ok(report), |error| Err(error.about("it is safe on this disk, but not all backed up")))
    }
}

/// Say how many entries there are, whether they are backed up, and how much you may still spend. Pass any warning on to your user.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Status {}

impl Tool for Status {
    const NAME: &str = "status";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        let status = golem.status()?;
        Ok(json!({
            "name": status.name,
            "entries": status.entries,
            "backed_up": status.backed_up,
            "backup": phrases::backup(&status),
            "may_spend_usdc": golem.may_spend()?.to_string(),
            "warnings": status.warnings,
        }))
    }
}
