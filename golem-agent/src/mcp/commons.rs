//! The tools of Lethe.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use shared_proto::{
    api::{LetheQuery, Vote},
    money::Usdc,
};

use super::tool::{Effect, Needs, Offered, Tool, each, maybe, offer, parsed, picked};
use crate::{
    error::{Error, Result},
    facade::Golem,
};

/// The budget is the only cap.
const NO_CAP: Option<Usdc> = Some(Usdc::MAX);

pub fn tools() -> Vec<Offered> {
    vec![offer::<Search>(), offer::<Publish>(), offer::<Judge>()]
}

/// Search Lethe, a public commons of what other people's agents have learned. Use it when `recall` has nothing. It costs a
/// fraction of a cent, and the server reads the question. Its hits are anonymous and unproven.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    /// A question, with nothing private in it.
    query: String,
    /// Only this domain of Lethe's.
    domain: Option<String>,
    /// How many hits at most.
    limit: Option<u32>,
}

impl Tool for Search {
    const NAME: &str = "lethe_search";
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        let query = LetheQuery {
            q: self.query,
            domain: Vec::from_iter(maybe("domain", &self.domain)?),
            limit: self.limit,
            regime: None,
        };
        let answer = golem.lethe(NO_CAP)?.search(&query, false)?;
        let hits = answer.value.hits.iter().map(|hit| {
            picked(hit, &["id", "content", "kind", "domain", "confidence", "score", "votes", "outlier"])
        });
        Ok(json!({ "hits": hits.collect::<Result<Vec<_>>>()?, "cost_usdc": answer.cost.to_string() }))
    }
}

/// Give entries of yours to Lethe, the public commons. They are anonymised first, and then anyone can read them. It is
/// refused unless the owner has turned publishing on.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Publish {
    /// The entries' ids.
    #[schemars(length(min = 1))]
    ids: Vec<String>,
    /// The domain of Lethe's to put them in. The default is each entry's own.
    domain: Option<String>,
}

impl Tool for Publish {
    const NAME: &str = "lethe_publish";
    const EFFECT: Effect = Effect::Final;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        if self.ids.is_empty() {
            return Err(Error::invalid("ids must name an entry or more"));
        }
        let published = golem
            .lethe(NO_CAP)?
            .publish(&each("ids", &self.ids)?, maybe("domain", &self.domain)?.as_ref())?;
        Ok(
            json!({ "published": published.entries, "held_back": published.held, "obstacle": published.obstacle, "cost_usdc": published.cost.to_string() }),
        )
    }
}

/// Tell Lethe whether one of its entries proved true in your own experience. It is free.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Judge {
    /// As `lethe_search` gave it.
    id: String,
    #[schemars(extend("enum" = ["confirmed", "contradicted"]))]
    verdict: String,
}

impl Tool for Judge {
    const NAME: &str = "lethe_vote";
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        let vote = Vote { verdict: parsed("verdict", &self.verdict)?, flag: None };
        Ok(json!({ "votes": golem.lethe(NO_CAP)?.vote(parsed("id", &self.id)?, &vote)? }))
    }
}
