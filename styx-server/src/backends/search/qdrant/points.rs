//! Documents and sieves in Qdrant's terms.

use std::collections::BTreeMap;

use anyhow::Result;
use qdrant_client::{
    Payload,
    qdrant::{Condition, NamedVectors, PointId, PointStruct, Range, Vector},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use shared_proto::{
    ids::{Bytes32, EntryId},
    time::Timestamp,
};
use shared_search::{bm25, tokeniser::Tokeniser};

use super::{MEANING, TERMS};
use crate::backends::search::{Document, Sieve, Tenant};

/// Qdrant refuses a multivector with more.
const MAX_POINT_FLOATS: usize = (1 << 20) - 1;

/// Kept in a point of its own, so that it is lost if the collection is.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    pub mark: String,
    /// Over all that was ever put, for the mean length that a document's terms are weighed by.
    documents: u64,
    length: u64,
}

pub fn term_number(term: &str) -> u32 {
    let [a, b, c, d, ..] = Bytes32::sha256(term).0;
    u32::from_be_bytes([a, b, c, d])
}

/// With no entry, that of the tenant's progress.
pub fn point_id(tenant: &Tenant, entry: Option<EntryId>) -> PointId {
    EntryId::derived_from(&[&tenant.owner.0[..], entry.as_ref().map_or(&[], |id| &id.0)].concat())
        .to_string()
        .into()
}

pub fn of_tenant(tenant: &Tenant) -> Condition {
    Condition::matches("namespace", tenant.owner.to_string())
}

pub fn conditions(tenant: &Tenant, sieve: &Sieve) -> Vec<Condition> {
    let (mut all, millis) = (vec![of_tenant(tenant)], |time: Timestamp| time.millis() as f64);
    all.extend(sieve.groups.iter().map(|group| Condition::matches("labels", group.clone())));
    all.extend(
        sieve
            .min_confidence
            .map(|least| Condition::range("confidence", Range { gte: Some(least), ..Range::default() })),
    );
    if sieve.since.or(sieve.before).is_some() {
        all.push(Condition::range(
            "created",
            Range { gte: sieve.since.map(millis), lt: sieve.before.map(millis), ..Range::default() },
        ));
    }
    all
}

/// Neighbouring chunks are joined, if there are more than Qdrant takes for one point.
fn fitted(chunks: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    let joined = chunks.len().div_ceil(MAX_POINT_FLOATS / chunks[0].len().max(1));
    if joined == 1 {
        return chunks;
    }
    let mean = |run: &[Vec<f32>]| {
        let sum: Vec<f32> =
            (0..run[0].len()).map(|place| run.iter().map(|chunk| chunk[place]).sum()).collect();
        let length = sum.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        sum.iter().map(|x| x / length).collect()
    };
    chunks.chunks(joined).map(mean).collect()
}

/// Counts the documents into `progress`, and gives their points.
pub fn points(
    tenant: &Tenant,
    documents: Vec<Document>,
    progress: &mut Progress,
) -> Result<Vec<PointStruct>> {
    let mut tokeniser = Tokeniser::default();
    let counted: Vec<_> = documents
        .iter()
        .map(|document| tokeniser.count(&document.texts.iter().map(String::as_str).collect::<Vec<_>>()))
        .collect();
    progress.documents += counted.len() as u64;
    progress.length += counted.iter().map(|(_, length)| u64::from(*length)).sum::<u64>();
    let mean_length = progress.length as f32 / progress.documents as f32;
    let point = |(Document { id, facets, vectors: chunks, .. }, (repeats, length)): (
        Document,
        (BTreeMap<String, u32>, u32),
    )| {
        let weigh = |(term, repeats): (&String, &u32)| {
            (term_number(term), bm25::weight(*repeats as f32, length as f32, mean_length))
        };
        let (terms, weights): (Vec<u32>, Vec<f32>) =
            repeats.iter().map(weigh).collect::<BTreeMap<_, _>>().into_iter().unzip();
        let payload = json!({ "namespace": tenant.owner, "entry": id, "terms": terms, "labels": facets.labels, "confidence": facets.confidence, "created": facets.created.millis() as f64 });
        let mut vectors = NamedVectors::default().add_vector(TERMS, Vector::new_sparse(terms, weights));
        if !chunks.is_empty() {
            vectors = vectors.add_vector(MEANING, Vector::new_multi(fitted(chunks)));
        }
        Ok(PointStruct::new(point_id(tenant, Some(id)), vectors, Payload::try_from(payload)?))
    };
    documents.into_iter().zip(counted).map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_entry_fits_a_point() {
        let count = |chunks| fitted(vec![vec![1.0; 1_024]; chunks]).len();
        assert_eq!([1_023, 1_024, 3_000].map(count), [1_023, 512, 1_000]);
    }
}
