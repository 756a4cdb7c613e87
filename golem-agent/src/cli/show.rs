//! The commands that show one thing from the Grimoire in full.

use serde::Serialize;
use serde_json::json;
use shared_proto::{
    grimoire::Testament,
    ids::{EntryId, GolemName},
};

use super::output::{Output, count, fields, indented, percent, table, when};
use crate::{
    Entry, Error, ErrorKind, Golem, History, Result,
    phrases::{self, mood},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show an entry, with where it came from and what has happened to it
    Show { id: EntryId },
    /// List the versions of PLAYBOOK.md, the strategy that you keep in the golem's home, or print one
    Playbook {
        /// The version to print, from 1
        version: Option<usize>,
    },
    /// Show what this golem, or a predecessor, left behind when it died
    Testament {
        /// Whose; the latest by default
        #[arg(long, value_name = "NAME")]
        golem: Option<GolemName>,
    },
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    entry: Entry,
    history: History,
}

#[derive(Serialize)]
struct Legacy {
    testament: Testament,
    /// Those that it cites, less any that were forgotten since.
    entries: Vec<Entry>,
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    let missing = |what: String| Error::new(ErrorKind::NotFound, format!("this Grimoire has no {what}"));
    match command {
        Command::Show { id } => {
            out.result(&Shown { entry: golem.entry(id)?, history: golem.history(id)? }, describe_entry)
        }
        Command::Playbook { version: Some(number) } => {
            let version = golem.playbooks()?.into_iter().nth(number.wrapping_sub(1));
            let version = version.ok_or_else(|| missing(format!("version {number} of the playbook")))?;
            out.result(&version, |version| version.text.replace("\r\n", "\n"))
        }
        Command::Playbook { version: None } => {
            let versions = golem.playbooks()?;
            out.result(&json!({ "versions": versions }), |_| match versions.is_empty() {
                true => {
                    "There is no playbook. Write PLAYBOOK.md in the golem's home, and it is backed up too."
                        .into()
                }
                false => table(versions.iter().zip(1..).map(|(version, number)| {
                    [
                        format!("v{number}"),
                        when(version.stamp.time()),
                        count(version.text.lines().count() as u64, "line", "lines"),
                        version
                            .tick
                            .map_or("by the owner".into(), |tick| format!("by the Curator, at tick {tick}")),
                    ]
                })),
            })
        }
        Command::Testament { golem: name } => {
            let wanted =
                |testament: &Testament| name.as_ref().is_none_or(|name| name.matches(&testament.name));
            let testament = golem
                .testaments()?
                .into_iter()
                .rfind(wanted)
                .ok_or_else(|| missing("such testament".into()))?;
            let cited = testament.cited().map(|id| golem.entry(id));
            let entries =
                cited.filter(|entry| !matches!(entry, Err(error) if error.kind() == ErrorKind::NotFound));
            out.result(&Legacy { entries: entries.collect::<Result<_>>()?, testament }, describe_legacy)
        }
    }
}

fn as_json(detail: Option<&impl Serialize>) -> Option<String> {
    serde_json::to_string(detail?).ok()
}

fn describe_entry(Shown { entry, history }: &Shown) -> String {
    let knowledge = &entry.knowledge;
    let list = |items: Vec<String>| Some(items.join(", ")).filter(|_| !items.is_empty());
    let discounted = match knowledge.confidence == history.stored_confidence {
        true => String::new(),
        false => format!(" ({} before its discount)", history.stored_confidence),
    };
    let pnl = history.pnl.map_or(String::new(), |pnl| format!(", {pnl:+.2} USD"));
    let facts = [
        ("Id", Some(entry.id.to_string())),
        ("Kind", Some(format!("{}, {}, {}", knowledge.kind, knowledge.status, knowledge.decay_class))),
        ("Domain", knowledge.domain.as_ref().map(|domain| domain.escape_debug().to_string())),
        ("Tags", list(knowledge.tags.iter().map(|tag| tag.escape_debug().to_string()).collect())),
        ("Regimes", list(knowledge.regimes.iter().map(ToString::to_string).collect())),
        ("Created", knowledge.created_at.map(when)),
        (
            "Edited",
            (history.edits > 0).then(|| {
                format!("{}, last {}", count(history.edits, "time", "times"), when(history.updated_at))
            }),
        ),
        ("Provenance", Some(phrases::provenance(entry))),
        (
            "Siblings",
            (!knowledge.is_shared()).then(|| {
                if knowledge.local { "do not get it: it is local" } else { "get it once it passes its gate" }
                    .into()
            }),
        ),
        ("Bloodstain", history.bloodstain.then(|| "a testament cites it".into())),
        ("Drawn from", list(knowledge.sources.iter().map(ToString::to_string).collect())),
        ("Evidence", Some(format!("{} for, {} against", history.confirmations, history.contradictions))),
        (
            "Successes",
            (history.activations > 0)
                .then(|| format!("{} of {}{pnl}", history.successes, history.activations)),
        ),
        ("Pattern", knowledge.pattern.as_deref().map(phrases::pattern)),
        ("Emotion", knowledge.emotion.map(mood)),
        ("Episode", as_json(knowledge.episode.as_ref())),
        ("Heuristic", as_json(knowledge.heuristic.as_ref())),
        ("Warning", as_json(knowledge.warning.as_ref())),
        ("Causal link", as_json(knowledge.causal_link.as_ref())),
        ("Metadata", as_json(Some(&knowledge.metadata).filter(|metadata| !metadata.is_empty()))),
        ("Confidence", Some(format!("{}{discounted}", knowledge.confidence))),
    ];
    let changes = history.confidence_changes.iter().map(|point| {
        (
            "",
            Some(format!(
                "{}  {} to {}: {}",
                when(point.stamp.time()),
                point.from,
                point.to,
                point.reason.escape_debug()
            )),
        )
    });
    format!("{}\n\n{}", indented(&knowledge.content), fields(facts.into_iter().chain(changes)))
}

fn describe_legacy(Legacy { testament, entries }: &Legacy) -> String {
    let summary = fields([
        ("Testament of", Some(format!("{}, generation {}", testament.name, testament.generation))),
        ("Lived", Some(format!("{} to {}", when(testament.born_at), when(testament.died_at)))),
        ("Died of", Some(testament.cause.replace('\n', " "))),
        (
            "Mood",
            testament
                .emotional_arc
                .first()
                .zip(testament.emotional_arc.last())
                .map(|(first, last)| format!("from {} to {}", mood(first.1), mood(last.1))),
        ),
        (
            "At the end",
            testament.settlement.as_ref().map(|it| {
                format!(
                    "{}, {}, a vitality of {:.2}, and {} of predictions coming true",
                    count(it.ticks, "tick", "ticks"),
                    count(it.episodes, "episode", "episodes"),
                    it.vitality,
                    percent(it.epistemic)
                )
            }),
        ),
        ("Recommends", testament.recommendation.as_ref().map(|text| text.replace('\n', " "))),
        ("Left", Some(count(testament.entries, "entry", "entries"))),
        ("Paid Styx", Some(format!("{} USDC", testament.spent))),
    ]);
    let sections = [
        ("What I learned", &testament.learned),
        ("What I got wrong", &testament.wrong),
        ("What I suspect", &testament.suspected),
        ("Advice to my successor", &testament.advice),
    ];
    sections.iter().filter(|(_, ids)| !ids.is_empty()).fold(summary, |text, (title, ids)| {
        let cited = entries.iter().filter(|entry| ids.contains(&entry.id));
        let items: String =
            cited.map(|entry| format!("\n  - {}", indented(&entry.knowledge.content).trim_start())).collect();
        format!("{text}\n\n{title}{items}")
    })
}
