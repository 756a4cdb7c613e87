//! Death studies: what the dead have in common. A study has counts and shared words, and nobody's sentences.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shared_proto::{
    grimoire::{Knowledge, Testament},
    ids::{Bytes32, EntryId},
    life::{ArtifactKind, Field, Happening},
};
use shared_search::tokeniser::Tokeniser;

use super::{
    Judgement, Kept, RecipeTest, book,
    probes::{DAY, Finding, Probe, recipe},
    words::{counted, number, significant},
};
use crate::{error::Result, grimoire::Changes, life::Body};

const STUDY: Probe = Probe("death_study", Field::Agents, ArtifactKind::DeathStudy, 0.8);
const LAST: &str = "sleepwalker.deaths";
/// Deaths that a study needs, and the share more than the last had that a new one does.
const LEAST: (usize, f64) = (3, 0.25);
const THEMES: usize = 5;
/// The words that tell each cause.
const CAUSES: [(&str, &[&str]); 6] = [
    ("running out of money", &["credit", "money", "funds", "budget", "broke"]),
    ("predictions that stopped coming true", &["senescence", "epistemic"]),
    ("liquidation", &["liquidat", "margin"]),
    ("an exploit", &["exploit", "hack", "drain", "rug", "scam"]),
    ("chance", &["stochastic"]),
    ("its owner's choice", &["its owner ended"]),
];
/// What the Curator's and the protocol's own sentences are made of.
const STOCK_WORDS: [&str; 9] =
    ["tends", "followed", "given", "expect", "action", "mention", "success", "failure", "died"];

/// One death, from whichever source.
#[derive(Serialize, Deserialize)]
pub struct Fate {
    key: String,
    source: String,
    cause: Option<String>,
    days: Option<f64>,
    /// Of what it got wrong or warned of, each with a digest of its lesson.
    phrases: BTreeMap<String, u8>,
}

/// The last study, and the deaths that it had.
#[derive(Default, Serialize, Deserialize)]
struct Last(Option<EntryId>, BTreeSet<String>);

fn cause(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    Some(
        CAUSES
            .iter()
            .find(|(_, words)| words.iter().any(|word| text.contains(word)))
            .map_or("something else", |(cause, _)| cause)
            .into(),
    )
}

fn key(name: &str, died_at: &Value) -> String {
    Bytes32::sha256(format!("{name} {died_at}")).to_string()[2..18].into()
}

impl Fate {
    /// `cited` gives an entry that the testament cites, unless that is local.
    pub fn of_testament(testament: &Testament, cited: impl Fn(EntryId) -> Option<Knowledge>) -> Self {
        let phrases = testament
            .wrong
            .iter()
            .chain(&testament.advice)
            .filter_map(|id| cited(*id))
            .filter(|it| !it.local)
            .flat_map(|it| phrases(&it.content))
            .collect();
        let days = Some(testament.died_at.since(testament.born_at).as_secs_f64() / DAY as f64);
        Self {
            key: key(testament.name.as_str(), &json!(testament.died_at)),
            source: "the owner's testaments".into(),
            cause: cause(&testament.cause),
            days,
            phrases,
        }
    }

    /// A bought archive has its testaments' sections. Of Lethe's bloodstains, those of one lineage count as one death.
    fn of_strangers(legacies: Vec<Knowledge>) -> Vec<Self> {
        let mut fates = BTreeMap::new();
        for entry in legacies {
            let read =
                |name| entry.metadata.get(name).and_then(|json| serde_json::from_str::<Value>(json).ok());
            let (about, source) = read("lethe").map_or_else(
                || (read("testament").unwrap_or_default(), "bought Death Archives"),
                |it| (it, "Lethe's bloodstains"),
            );
            let key = key(
                about["golem"].as_str().or(about["lineage"].as_str()).unwrap_or_default(),
                &about["died_at"],
            );
            let time = |name: &str| about[name].as_str()?.parse::<shared_proto::time::Timestamp>().ok();
            let days = time("died_at")
                .zip(time("born_at"))
                .map(|(died, born)| died.since(born).as_secs_f64() / DAY as f64);
            let fate = fates.entry(key.clone()).or_insert(Self {
                key,
                source: source.into(),
                cause: None,
                days,
                phrases: BTreeMap::new(),
            });
            match about["section"].as_str() {
                Some("cause") => {
                    fate.cause = cause(entry.content.split(" The successor").next().unwrap_or_default())
                }
                Some("learned" | "suspected") => {}
                _ => fate.phrases.extend(phrases(&entry.content)),
            }
        }
        fates.into_values().collect()
    }
}

/// Its pairs of telling words that stand side by side. Only small letters count, so no name, address or figure does.
fn phrases(lesson: &str) -> BTreeMap<String, u8> {
    let (mut tokeniser, mut phrases) = (Tokeniser::default(), BTreeSet::new());
    for clause in lesson.split(['.', ',', ';', ':', '\n']).take(10) {
        let mut tells = |word: &str| {
            (3..=20).contains(&word.len())
                && word.chars().all(char::is_lowercase)
                && !STOCK_WORDS.contains(&word)
                && tokeniser.count(&[word]).1 > 0
        };
        let words: Vec<_> =
            clause.split_whitespace().take(40).map(|word| Some(word).filter(|word| tells(word))).collect();
        phrases.extend(
            words.windows(2).filter_map(|two| Some(format!("{} {}", two[0].as_ref()?, two[1].as_ref()?))),
        );
    }
    let digest = Bytes32::sha256(lesson).0[0];
    phrases.into_iter().map(|phrase| (phrase, digest)).collect()
}

/// The commonest first.
fn tally<T: Ord>(items: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_insert(0) += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
}

fn finding(fates: &[Fate], private: &[String]) -> Option<Finding> {
    let (causes, count) = (tally(fates.iter().filter_map(|fate| fate.cause.as_deref())), fates.len());
    // A clock's last words are the same for all whom it ends, so they are no theme.
    let stock: Vec<_> =
        crate::life::stock_advice().iter().flat_map(|advice| phrases(advice).into_keys()).collect();
    let mut themes =
        tally(fates.iter().flat_map(|fate| fate.phrases.keys()).filter(|phrase| !stock.contains(phrase)));
    // A lesson that was handed down is one lesson, however many died with it.
    let lessons = |theme: &String| {
        fates.iter().filter_map(|fate| fate.phrases.get(theme)).collect::<BTreeSet<_>>().len()
    };
    let is_private = |theme: &String| {
        private.iter().any(|name| {
            name.split(' ').any(|part| theme.split(' ').any(|word| word.eq_ignore_ascii_case(part)))
        })
    };
    themes.retain(|(theme, deaths)| *deaths >= 2 && lessons(theme) >= 2 && !is_private(theme));
    themes.truncate(THEMES);
    let leading = causes
        .first()
        .filter(|(_, deaths)| *deaths >= 2 || !themes.is_empty())
        .map(|(cause, _)| *cause)
        .or((!themes.is_empty()).then_some("something else"))?;
    let list = |items: Vec<String>| items.join(", ");
    let mut days: Vec<_> = fates.iter().filter_map(|fate| fate.days).collect();
    days.sort_by(f64::total_cmp);
    let sentences = [
        Some(format!(
            "A study of {}, from {}.",
            counted(count, "death"),
            list(
                tally(fates.iter().map(|fate| &fate.source))
                    .iter()
                    .map(|(source, deaths)| format!("{source} ({deaths})"))
                    .collect()
            )
        )),
        (!causes.is_empty()).then(|| {
            format!(
                "They died of: {}.",
                list(causes.iter().map(|(cause, deaths)| format!("{cause} ({deaths})")).collect())
            )
        }),
        days.get(days.len() / 2)
            .map(|days| format!("The median life was {} days.", number(significant(*days, 2)))),
        (!themes.is_empty()).then(|| {
            format!(
                "What they got wrong or warned of, by the deaths that share the words: {}.",
                list(themes.iter().map(|(theme, deaths)| format!("“{theme}” ({deaths})")).collect())
            )
        }),
    ];
    Some(Finding {
        subject: fates.iter().map(|fate| &*fate.key).collect(),
        title: format!(
            "A study of {}: what killed them, and what they got wrong",
            counted(count, "agent death")
        ),
        text: sentences.into_iter().flatten().collect::<Vec<_>>().join(" "),
        severity: None,
        blocks: None,
        transactions: Vec::new(),
        figures: json!({ "deaths": count, "causes": causes, "themes": themes }),
        recipe: recipe(
            RecipeTest::Next,
            365 * DAY,
            ("leading cause of death".into(), leading),
            format!("among the deaths that the next study adds, the commonest cause is {leading}"),
        ),
    })
}

/// Stages a study if enough deaths are new, and judges the last by them. `own` are the owner's.
pub fn study(body: Body, own: Vec<Fate>) -> Result<()> {
    let mut fates: Vec<_> =
        own.into_iter().chain(Fate::of_strangers(body.grimoire.strangers_legacies()?)).collect();
    fates.sort_by(|a, b| a.key.cmp(&b.key));
    fates.dedup_by(|a, b| a.key == b.key);
    let (Last(last, studied), now) = (body.grimoire.note(LAST)?, body.config.clock.now().seconds());
    let new: Vec<_> = fates.iter().filter(|fate| !studied.contains(&fate.key)).collect();
    let is_enough = fates.len() >= LEAST.0 && new.len() as f64 >= (LEAST.1 * studied.len() as f64).max(1.0);
    let Some(finding) = is_enough.then(|| finding(&fates, &body.config.lethe.private)).flatten() else {
        return Ok(());
    };
    let (kept, mut changes) =
        (Kept::new(STUDY.artifact(finding, None, None, 0), now, false), Changes::default());
    if let Some(last) = last.map(|id| body.grimoire.artifact::<Kept>(id)).transpose()?.flatten() {
        let held = tally(new.iter().filter_map(|fate| fate.cause.as_deref()))
            .first()
            .map(|(cause, _)| *cause == last.artifact.recipe.value);
        book::judge(
            &mut changes,
            &last,
            Judgement { held, block: 0, after: now.saturating_sub(last.found_at) },
        )?;
    }
    book::stage(&mut changes, &kept)?;
    changes.events.push(Happening::DeathStudyExtracted { id: kept.artifact.id, deaths: fates.len() as u64 });
    changes.note(LAST, &Last(Some(kept.artifact.id), fates.into_iter().map(|fate| fate.key).collect()))?;
    body.commit(changes)
}
