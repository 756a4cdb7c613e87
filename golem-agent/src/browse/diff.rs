//! How one version of the playbook differs from the one before.

use std::collections::{HashMap, HashSet};

use super::words::terms_of;
use crate::grimoire::markdown;

/// Pairing compares each removed line with each added one.
const MAX_PAIRED: usize = 200;
/// The share of their terms from which two lines are one, modified.
const ALIKE_FROM: f64 = 0.5;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Revision {
    Added(String),
    Modified(String, String),
    Removed(String),
}

/// Each with its heading.
fn lines(text: &str) -> Vec<(&str, &str)> {
    let (mut lines, mut heading) = (Vec::new(), "");
    for line in text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()) {
        let title = line.trim_start_matches('#');
        if title.len() < line.len() && title.starts_with(char::is_whitespace) {
            heading = title.trim_start();
            continue;
        }
        let item = line.strip_prefix(['-', '*', '+']).filter(|item| item.starts_with(char::is_whitespace));
        lines.push((heading, item.unwrap_or(line).trim_start()));
    }
    lines
}

/// Those of `ours` that `theirs` does not have as often.
fn only_in<'a>(ours: &[(&str, &'a str)], theirs: &[(&str, &str)]) -> Vec<&'a str> {
    let mut spare = HashMap::<_, usize>::new();
    for line in theirs {
        *spare.entry(*line).or_default() += 1;
    }
    let mut has_twin =
        |line| spare.get_mut(line).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    ours.iter().filter(|line| !has_twin(*line)).map(|(_, line)| *line).collect()
}

/// What was added or modified, in the order of `after`, and then what was removed.
pub fn diff(before: &str, after: &str) -> Vec<Revision> {
    let (before, after) = (markdown::unmarked(before), markdown::unmarked(after));
    let (before, after) = (lines(&before), lines(&after));
    let (removed, added) = (only_in(&before, &after), only_in(&after, &before));
    let terms = |line: &&str| terms_of(line, MAX_PAIRED).into_iter().collect::<HashSet<_>>();
    let pairs = removed.len().max(added.len()) <= MAX_PAIRED;
    let mut unpaired: Vec<_> = added.iter().filter(|_| pairs).map(terms).enumerate().collect();
    let mut revisions: Vec<_> = added.iter().map(|line| Revision::Added((*line).into())).collect();
    for line in removed {
        let old = terms(&line);
        let likeness =
            |new: &HashSet<_>| old.intersection(new).count() as f64 / old.union(new).count().max(1) as f64;
        let alike = unpaired
            .iter()
            .map(|(_, new)| likeness(new))
            .enumerate()
            .filter(|(_, share)| *share >= ALIKE_FROM);
        match alike.min_by(|a, b| b.1.total_cmp(&a.1)).map(|(at, _)| unpaired.remove(at).0) {
            Some(at) => revisions[at] = Revision::Modified(line.into(), added[at].into()),
            None => revisions.push(Revision::Removed(line.into())),
        }
    }
    revisions
}
