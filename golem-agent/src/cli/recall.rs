//! The commands that search the Grimoire.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use shared_proto::{
    grimoire::{Kind, Metadata, Regime, Status},
    limits::{MAX_PAGE, MAX_QUERY_BYTES},
    recall::{Filter, Ranking, ScoreParts},
    time::Timestamp,
};

use super::{
    memory::{not_an_option, or_stdin},
    output::{Output, count, indented, tell},
};
use crate::{
    Golem, Hit, Indexed, Knowledge, Query, Recalled, Result,
    error::AtPath,
    home::text::{Lines, decoded},
};

/// Characters of a hit that a person is shown.
const PREVIEW_CHARS: usize = 400;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find the entries that best match a question or some words
    Recall(Box<Args>),
    /// Do now the indexing that the next recall would, as after a large import
    Index {
        /// Throw the index away first, with the vectors of every model
        #[arg(long)]
        anew: bool,
    },
}

#[derive(clap::Args)]
pub struct Args {
    /// Plain text; no character is search syntax
    #[arg(required_unless_present = "queries", allow_hyphen_values = true, value_parser = not_an_option)]
    query: Option<String>,
    /// Answer each line of a file, and print one line of JSON for each
    #[arg(long, value_name = "FILE", conflicts_with = "query")]
    queries: Option<PathBuf>,
    /// The most hits to give
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=MAX_PAGE.into()))]
    limit: u32,
    /// Where to look
    #[arg(long, value_name = "SOURCE", default_value = "local", value_parser = ["local"])]
    from: String,
    /// Boost the entries that name this state of the market: bull, bear, sideways, high_vol, low_vol or crisis
    #[arg(long)]
    regime: Option<Regime>,
    /// How relevance is joined with age, quality and provenance: product or additive
    #[arg(long, default_value = "product")]
    ranking: Ranking,
    #[command(flatten)]
    filter: FilterArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Only entries")]
struct FilterArgs {
    /// Of this kind; repeat it to allow several
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<Kind>,
    /// In this domain; repeat it to allow several
    #[arg(long = "domain", value_name = "DOMAIN")]
    domains: Vec<String>,
    /// With this status; repeat it to allow several
    #[arg(long = "status", value_name = "STATUS", value_delimiter = ',')]
    statuses: Vec<Status>,
    /// With this tag; repeat it to require several
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// With at least this confidence, before any discount for provenance
    #[arg(long, value_name = "0..1", allow_negative_numbers = true)]
    min_confidence: Option<f64>,
    /// Created at this time or later, such as 2026-03-09; UTC unless it has an offset
    #[arg(long, value_name = "TIME")]
    since: Option<Timestamp>,
    /// Created before this time
    #[arg(long, value_name = "TIME")]
    before: Option<Timestamp>,
    /// Whose metadata has each value of this object, such as {"user": "ada"}
    #[arg(long, value_name = "JSON")]
    metadata: Option<Metadata>,
}

impl From<FilterArgs> for Filter {
    fn from(args: FilterArgs) -> Self {
        let mut filter = Self::default();
        (filter.kinds, filter.domains, filter.statuses) = (args.kinds, args.domains, args.statuses);
        (filter.tags, filter.min_confidence) = (args.tags, args.min_confidence);
        (filter.since, filter.before, filter.metadata) =
            (args.since, args.before, args.metadata.unwrap_or_default());
        filter
    }
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    let args = match command {
        Command::Index { anew } => return out.result(&golem.index(anew)?, describe_index),
        Command::Recall(args) => *args,
    };
    let mut query = Query::new(args.query.unwrap_or_default(), args.limit as usize);
    (query.filter, query.regime, query.ranking) = (args.filter.into(), args.regime, args.ranking);
    match args.queries {
        Some(file) => recall_each(golem, &file, query),
        None => out.result(&golem.search(&query)?, describe_hits),
    }
}

/// An empty line gets an empty answer, so that line n of the output answers line n of the file.
fn recall_each(golem: &Golem, path: &Path, mut query: Query) -> Result<()> {
    let mut lines = Lines::new(decoded(File::open(or_stdin(path)).at(path)?), MAX_QUERY_BYTES);
    while let Some(line) = lines.next().at(path)? {
        query.text = line.into();
        Output { json: true }.result(&golem.search(&query)?, |_| String::new())?;
    }
    Ok(())
}

fn describe_hits(Recalled { hits, .. }: &Recalled) -> String {
    if hits.is_empty() {
        tell("Nothing matches.");
    }
    let describe = |Hit { entry, score, score_parts }: &Hit| {
        let Knowledge { content, kind, confidence, status, .. } = &entry.knowledge;
        let more = if content.chars().count() > PREVIEW_CHARS { "…" } else { "" };
        let preview = indented(&format!("{content:.PREVIEW_CHARS$}{more}"));
        let (id, provenance, why) = (entry.id, entry.provenance, indented(&explain(*score, score_parts)));
        let status = if *status == Status::Active { String::new() } else { format!("{status} ") };
        format!("{id}  {status}{kind}, {provenance}, confidence {confidence:.3}\n{preview}\n{why}\n")
    };
    hits.iter().map(describe).collect::<Vec<_>>().join("\n")
}

fn explain(score: f32, parts: &ScoreParts) -> String {
    let ScoreParts { keyword, meaning, semantic, temporal, quality, provenance, regime, .. } = *parts;
    let meaning = meaning.map_or(" alone".into(), |cosine| format!(", meaning {cosine:.2}"));
    let boost = if regime == 1.0 { String::new() } else { format!(", regime ×{regime}") };
    format!(
        "score {score:.2}: semantic {semantic:.2} (keyword {keyword:.2}{meaning}), temporal {temporal:.2}, \
         quality {quality:.2}, provenance {provenance:.1}{boost}"
    )
}

fn describe_index(Indexed { entries, model, other_models }: &Indexed) -> String {
    let how = model.as_ref().map_or("alone".into(), |model| format!("and by meaning, with {model}"));
    let mut text = format!("The index has {}, by keyword {how}.", count(*entries, "entry", "entries"));
    if !other_models.is_empty() {
        text += &format!("\nIt also keeps the vectors of {}.", other_models.join(", "));
    }
    text
}
