//! The semantic cache: which entries answered a query, for its rewordings. It holds ids and scores, and no text.
//!
//! Vectors alone would take "safe" for "not safe", so two queries must also have the same terms in the same order.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shared_proto::{
    grimoire::DecayClass,
    ids::Bytes32,
    recall::Query,
    time::{Timestamp, days},
};
use shared_search::tokeniser::Tokeniser;

use super::{follow::Mark, scope::Scope};
use crate::backends::search::{Nominee, Tenant};

/// How close a rewording's vector must be.
const MIN_COSINE: f32 = 0.9;

#[derive(Serialize, Deserialize)]
pub struct Cached {
    pub until: Timestamp,
    pub wording: Bytes32,
    /// In 127ths.
    pub vector: Option<Vec<i8>>,
    pub nominees: Vec<Nominee>,
}

/// Any change to the owner's index gives other keys.
pub fn key(tenant: &Tenant, mark: &Mark, scope: &Scope, query: &Query, rerank: bool) -> String {
    let short = |text: String| Bytes32::sha256(text).to_string()[2..34].to_owned();
    let mut gist = Tokeniser::default().gist(&query.text);
    if gist.is_empty() {
        gist.push(query.text.clone());
    }
    let (filter, regime) = (&query.filter, query.regime.map_or("any", |regime| regime.as_str()));
    let (namespaces, asked) = (
        short(format!("{tenant:?} {mark:?} {scope:?}")),
        short(format!("{gist:?} {filter:?} {} {} {rerank}", query.limit, query.ranking)),
    );
    format!("oracle:{namespaces}:{asked}:{regime}")
}

/// An answer lasts as long as the most fleeting of its hits allows.
pub fn life(classes: impl Iterator<Item = DecayClass>) -> Duration {
    let minutes = |count: u64| Duration::from_secs(60 * count);
    let life = |class| match class {
        DecayClass::Structural => days(1),
        DecayClass::RegimeConditional => minutes(60),
        DecayClass::Tactical => minutes(5),
        _ => minutes(1),
    };
    classes.map(life).min().unwrap_or(minutes(1))
}

pub fn shrink(vector: &[f32]) -> Vec<i8> {
    vector.iter().map(|x| (x * 127.0).round() as i8).collect()
}

impl Cached {
    pub fn means(&self, vector: Option<&[f32]>) -> bool {
        match (&self.vector, vector) {
            (Some(ours), Some(theirs)) => {
                ours.iter().zip(theirs).map(|(a, b)| f32::from(*a) / 127.0 * b).sum::<f32>() >= MIN_COSINE
            }
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }
}
