//! `golem status`.

use super::output::{Output, count, fields, when};
use crate::{
    Golem, Result, Status,
    phrases::{backup, clocks, describe_funds},
};

pub fn run(golem: &Golem, out: &Output) -> Result<()> {
    out.result(&golem.status()?, describe)
}

fn describe(status: &Status) -> String {
    let life = status.died_at.map_or("alive".into(), |died_at| format!("died {}", when(died_at)));
    let lineage: Vec<_> = status.lineage.iter().map(|golem| golem.name.as_str()).collect();
    let waiting =
        status.waiting.iter().map(|item| ("Waiting", Some(format!("{} {}", item.object_type, item.id))));
    let facts = [
        ("Golem", Some(format!("{}, generation {}, {life}", status.name, status.generation))),
        ("Life", (status.ticks > 0).then(|| clocks(status.ticks, &status.mortality))),
        ("Lineage", (lineage.len() > 1).then(|| lineage.join(" > "))),
        ("Home", Some(status.home.display().to_string())),
        ("Grimoire", Some(count(status.entries, "entry", "entries"))),
        ("Backup", Some(backup(status))),
        (
            "Clade",
            (status.unshared > 0)
                .then(|| format!("{} to send at the next sync", count(status.unshared, "record", "records"))),
        ),
        (
            "Searchable",
            status
                .searchable
                .then(|| format!("yes, with {} held back", count(status.held, "entry", "entries"))),
        ),
        ("Styx", Some(status.url.clone())),
        ("Wallet", status.funds.is_none().then(|| status.id.to_string())),
    ];
    let funds = status.funds.iter().flat_map(describe_funds);
    let warnings: String = status.warnings.iter().map(|warning| format!("\nWarning: {warning}.")).collect();
    format!("{}\n{warnings}", fields(facts.into_iter().chain(funds).chain(waiting)))
}
