//! Findings that differ only in how a label is put. They become one, and from then on so do the labels.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::json;
use shared_proto::{
    grimoire::{Knowledge, Pattern, Status},
    ids::EntryId,
};
use shared_search::{claim::Claim, tokeniser::Tokeniser};

use super::Bench;
use crate::{error::Result, grimoire::Finding, life::state::Turn};

const MERGED: &str = "merged";
/// The cosine over which two labels are nominated.
const ALIKE: f32 = 0.9;

/// In the metadata of the one that was merged away.
#[derive(Serialize, Deserialize)]
struct Merged {
    into: EntryId,
    label: String,
    same_as: String,
}

pub fn is_merged(finding: &Finding) -> bool {
    finding.knowledge.metadata.get(MERGED).is_some()
}

/// One domain's labels that stand for others.
pub struct Aliases(HashMap<String, String>);

impl Aliases {
    pub fn of(findings: &[Finding], domain: &str) -> Self {
        let own = findings.iter().filter(|finding| finding.is_own && finding.domain == domain);
        let merged = own.filter_map(|finding| {
            serde_json::from_str::<Merged>(finding.knowledge.metadata.get(MERGED)?).ok()
        });
        Self(merged.map(|merged| (merged.label, merged.same_as)).collect())
    }

    pub fn resolve<'a>(&'a self, label: &'a str) -> &'a str {
        if self.0.is_empty() { label } else { self.0.get(label).map_or(label, String::as_str) }
    }
}

/// The one label that they differ in, as each has it.
fn difference<'a>(new: &'a Pattern, old: &'a Pattern) -> Option<(&'a String, &'a String)> {
    let only = |ours: &'a Pattern, theirs: &Pattern| {
        ours.when.iter().filter(|it| !theirs.when.contains(it)).collect::<Vec<_>>()
    };
    match (&only(new, old)[..], &only(old, new)[..], new.then == old.then) {
        ([], [], false) => Some((&new.then, &old.then)),
        ([ours], [theirs], true) => Some((ours, theirs)),
        _ => None,
    }
}

/// A lone letter tells `pool a` from `pool b`, though it is no word.
fn terms(label: &str) -> BTreeSet<String> {
    let letters = label.split(' ').filter(|word| word.chars().count() == 1).map(String::from);
    Tokeniser::default().query_terms(label).into_iter().chain(letters).collect()
}

/// With no embedding model, labels are alike if they have the same terms.
fn is_alike(turn: &Turn, ours: &str, theirs: &str) -> bool {
    let by_meaning = turn.body.grimoire.with_embedder(|embedder| {
        let Some(embedder) = embedder else { return Ok(false) };
        let vectors = embedder.query(ours)?.zip(embedder.query(theirs)?);
        Ok(vectors
            .is_some_and(|(ours, theirs)| ours.iter().zip(theirs).map(|(a, b)| a * b).sum::<f32>() > ALIKE))
    });
    terms(ours) == terms(theirs)
        || turn.or_notice("Comparing findings by their words alone", by_meaning) == Some(true)
}

/// Gives whether the new insight was merged into an old one. One that is alike but says otherwise is linked to it.
pub fn with_any_alike(
    turn: &mut Turn,
    bench: &mut Bench,
    domain: &str,
    insight: &mut Knowledge,
) -> Result<bool> {
    let Some(pattern) = insight.pattern.clone() else { return Ok(false) };
    let standing = bench
        .insights(domain)
        .filter(|old| matches!(old.knowledge.status, Status::Candidate | Status::Active));
    for old in standing.cloned().collect::<Vec<_>>() {
        let Some((label, same_as)) = difference(&pattern, &old.pattern) else { continue };
        let (ours, theirs) = (terms(label), terms(same_as));
        // Vectors cannot tell one token from another, so the one label may only say more than the other.
        if !(ours.is_subset(&theirs) || theirs.is_subset(&ours)) || !is_alike(turn, label, same_as) {
            continue;
        }
        let lone = |terms: &BTreeSet<String>| {
            terms.iter().filter(|term| term.chars().count() == 1).cloned().collect::<Vec<_>>()
        };
        if !Claim::of(label).agrees_with(&Claim::of(same_as)) || lone(&ours) != lone(&theirs) {
            insight.metadata.insert("conflicts_with", &json!(old.id).to_string())?;
            continue;
        }
        let merged = Merged { into: old.id, label: label.clone(), same_as: same_as.clone() };
        insight.metadata.insert(MERGED, &serde_json::to_string(&merged)?)?;
        insight.status = Status::Archived;
        let sources = insight.sources.clone();
        bench.revise(turn, old.id, "merged".into(), move |old| {
            old.sources.extend(&sources);
            old.sources.truncate(100);
        });
        return Ok(true);
    }
    Ok(false)
}
