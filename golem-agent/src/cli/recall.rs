//! The commands that search the Grimoire.

use std::{fs::File, path::PathBuf};

use serde::Serialize;
use shared_proto::{
    api::{Answer, Found, LetheAnswer, LetheQuery},
    grimoire::{Kind, Metadata, Provenance, Regime, Status},
    ids::EntryId,
    lethe::MAX_HITS,
    limits::{MAX_PAGE, MAX_QUERY_BYTES},
    money::Usdc,
    recall::{Filter, Ranking, ScoreParts},
    time::Timestamp,
};

use super::{
    args::{SpendArgs, not_an_option, or_stdin},
    output::{Output, count, indented, preview, tell, usdc},
};
use crate::{
    Bought, Error, Golem, Hit, Indexed, Knowledge, Query, Recalled, Result,
    error::AtPath,
    home::text::{Lines, decoded},
};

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
    /// Where to look: this golem's Grimoire, Styx's searchable index, or Lethe, the public commons. The last two read
    /// the query, and charge for it
    #[arg(long, value_name = "SOURCE", default_value = "local", value_parser = ["local", "styx", "lethe"])]
    from: String,
    /// With --from styx: have the server's cross-encoder, if it has one, judge the best 20 again
    #[arg(long)]
    rerank: bool,
    /// With --from lethe: send a vector, and none of the query's text; it needs `golem lethe register`
    #[arg(long)]
    by_vector: bool,
    #[command(flatten)]
    spend: SpendArgs,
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
    let lines = args
        .queries
        .map(|path| {
            File::open(or_stdin(&path))
                .at(&path)
                .map(|file| (Lines::new(decoded(file), MAX_QUERY_BYTES), path))
        })
        .transpose()?;
    if args.rerank && args.from != "styx" {
        return Err(Error::invalid("--rerank is the server's work").hint("add --from styx"));
    }
    if args.by_vector && args.from != "lethe" {
        return Err(Error::invalid("--by-vector is for Lethe").hint("add --from lethe"));
    }
    if args.from == "local" {
        let Some((mut lines, path)) = lines else {
            return out.result(&golem.search(&query)?, describe_local);
        };
        while let Some(line) = lines.next().at(&path)? {
            query.text = line.into();
            print_line(&golem.search(&query)?)?;
        }
        return Ok(());
    }
    query.validate()?;
    // All are read first, so that a bad line or the cap is found before any is paid for.
    let texts = lines.map(|(mut lines, path)| {
        let mut texts = Vec::new();
        while let Some(line) = lines.next().at(&path)? {
            texts.push(line.to_owned());
        }
        Result::Ok(texts)
    });
    let texts = texts.transpose()?;
    let priced = texts.iter().flatten().filter(|text| !text.trim().is_empty()).count() as u64;
    if args.from == "lethe" {
        let (asked, lethe) = (for_lethe(query)?, golem.lethe(args.spend.max_spend)?);
        lethe.check_cap(Usdc::from_micros(lethe.info().query_price.micros().saturating_mul(priced)))?;
        let search = |q| lethe.search(&LetheQuery { q, ..asked.clone() }, args.by_vector);
        let Some(texts) = texts else {
            let answer = search(asked.q.clone())?;
            return out.result(&with_metadata(&answer), |_| {
                tell(&format!("Lethe answered, for {}.", usdc(answer.cost, answer.play_money)));
                super::lethe::hits(&answer.value.hits)
            });
        };
        return texts.into_iter().try_for_each(|text| print_line(&with_metadata(&search(text)?)));
    }
    let oracle = golem.oracle(args.spend.max_spend)?;
    let Some(texts) = texts else {
        let answer = oracle.search(&query, args.rerank)?;
        if args.rerank && !answer.value.reranked && !answer.value.hits.is_empty() {
            tell("This Styx has no cross-encoder, so nothing was reranked.");
        }
        return out.result(&answer, describe_answer);
    };
    oracle.check_cap(priced)?;
    texts.into_iter().try_for_each(|text| {
        query.text = text;
        print_line(&oracle.search(&query, args.rerank)?)
    })
}

fn for_lethe(Query { text, limit, mut filter, regime, ranking, .. }: Query) -> Result<LetheQuery> {
    let domain =
        std::mem::take(&mut filter.domains).iter().map(|name| Ok(name.parse()?)).collect::<Result<_>>()?;
    if filter != Filter::default() || ranking != Ranking::default() {
        return Err(Error::invalid(
            "Lethe takes --domain, --regime and --limit, and no other filter or ranking",
        ));
    }
    if limit > MAX_HITS as usize {
        tell(&format!("Lethe gives at most {MAX_HITS} hits."));
    }
    Ok(LetheQuery { q: text, domain, limit: Some(MAX_HITS.min(limit as u32)), regime })
}

/// Each hit of a recall has metadata, though none is published.
fn with_metadata(answer: &Bought<LetheAnswer>) -> serde_json::Value {
    let mut json = serde_json::json!(answer);
    for hit in json["hits"].as_array_mut().into_iter().flatten() {
        hit["metadata"] = serde_json::json!({});
    }
    json
}

/// An empty line gets an empty answer, so that line n of the output answers line n of the file.
fn print_line(answer: &impl Serialize) -> Result<()> {
    Output { json: true }.result(answer, |_| String::new())
}

fn describe_local(Recalled { hits, .. }: &Recalled) -> String {
    describe_hits(hits.iter().map(|Hit { entry, score, score_parts }| {
        (entry.id, &entry.knowledge, entry.provenance, explain(*score, score_parts))
    }))
}

fn describe_answer(Bought { value, cost, play_money }: &Bought<Answer>) -> String {
    tell(&format!(
        "Styx answered{}, for {}.",
        if value.model.is_none() { " by keyword alone" } else { "" },
        usdc(*cost, *play_money)
    ));
    describe_hits(value.hits.iter().map(|Found { knowledge, how }| {
        (how.id, knowledge, how.provenance, explain(how.score, &how.score_parts))
    }))
}

fn describe_hits<'a>(
    hits: impl ExactSizeIterator<Item = (EntryId, &'a Knowledge, Provenance, String)>,
) -> String {
    if hits.len() == 0 {
        tell("Nothing matches.");
    }
    let described = hits.map(|(id, Knowledge { content, kind, confidence, status, .. }, provenance, why)| {
        let status = if *status == Status::Active { String::new() } else { format!("{status} ") };
        format!(
            "{id}  {status}{kind}, {provenance}, confidence {confidence:.3}\n{}\n{}\n",
            indented(&preview(content)),
            indented(&why)
        )
    });
    described.collect::<Vec<_>>().join("\n")
}

fn explain(score: f32, parts: &ScoreParts) -> String {
    let ScoreParts { keyword, meaning, semantic, temporal, quality, provenance, regime, .. } = *parts;
    let meaning = meaning.map_or(" alone".into(), |cosine| format!(", meaning {cosine:.2}"));
    let meaning = meaning + &parts.rerank.map(|judged| format!(", rerank {judged:.2}")).unwrap_or_default();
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
