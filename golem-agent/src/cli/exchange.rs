//! `golem import` and `golem export`.

use std::{
    io::{self, BufWriter},
    path::PathBuf,
};

use super::{
    args::or_stdin,
    output::{Output, count},
};
use crate::{DateOrder, Format, Golem, ImportOptions, Imported, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add entries from JSON, CSV, Markdown or mem0's export; all of them or none
    Import {
        /// A file, which may be gzipped, or a folder; - is standard input
        file: PathBuf,
        /// Say what it would do, and keep nothing
        #[arg(long)]
        dry_run: bool,
        /// json, csv or markdown [default: by its name and its start]
        #[arg(long)]
        format: Option<Format>,
        /// Such as windows-1252 [default: UTF-8, UTF-16, or else the likeliest]
        #[arg(long)]
        encoding: Option<String>,
        /// dmy, mdy or ymd, for dates such as 01/02/2024 [default: as the file's other dates show]
        #[arg(long, value_name = "ORDER")]
        dates: Option<DateOrder>,
    },
    /// Print every entry, in a form that `import` takes
    Export {
        /// jsonl, csv or markdown
        #[arg(long, default_value = "jsonl")]
        format: Format,
    },
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    match command {
        Command::Import { file, dry_run, format, encoding, dates } => out.result(
            &golem.import_with(or_stdin(&file), &ImportOptions { format, encoding, dates, dry_run })?,
            describe,
        ),
        Command::Export { format } => golem.export_as(format, BufWriter::new(io::stdout().lock())).map(drop),
    }
}

fn describe(report: &Imported) -> String {
    let asides = [
        (report.duplicates, "Already there"),
        (report.forgotten, "Forgotten earlier, and left so"),
        (report.adopted, "Exported as another's, and now this golem's own at the file's confidence"),
    ];
    let mut lines = vec![format!(
        "{} {}.",
        if report.dry_run { "It would import" } else { "Imported" },
        count(report.imported, "entry", "entries")
    )];
    lines.extend(
        asides.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{what}: {number}.")),
    );
    if report.differing > 0 {
        let (number, first) = (report.differing, &report.differing_lines);
        lines.push(format!(
            "Not applied, as their id names an entry that differs: {number}, from lines {first:?}."
        ));
        lines.push("Take the id out of such a line to add it as a new entry, or use `golem edit`.".into());
    }
    if !report.moved_to_metadata.is_empty() {
        let names: Vec<_> = report.moved_to_metadata.iter().map(|name| format!("{name:?}")).collect();
        lines.push(format!("Fields kept under metadata: {}.", names.join(", ")));
    }
    lines.extend(report.notes.iter().map(|note| format!("Note: {note}.")));
    lines.join("\n")
}
