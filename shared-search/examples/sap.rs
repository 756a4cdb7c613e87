//! Measures what SAP costs in recall@10, searching by meaning alone so that no keyword makes up for it.
//!
//! `sap MODEL_FOLDER CORPUS QUERIES`, with files of JSON Lines as `scripts/bench-recall` takes them.

use std::{collections::HashSet, error::Error, path::Path};

use serde_json::Value;
use shared_search::{
    embed::{Embedder, Prefixes},
    index::{pack, unpack},
    sap::{Sap, normalise},
};

const TOP: usize = 10;
/// Each has a key, and noise, of its own.
const TRIALS: usize = 5;

fn lines(path: &str) -> Result<Vec<Value>, Box<dyn Error>> {
    Ok(std::fs::read_to_string(path)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

/// As a store gives them back: a byte to a dimension.
fn stored(chunks: &[Vec<f32>]) -> Vec<Vec<f32>> {
    let mut chunks = unpack(&pack(chunks), chunks.first().map_or(1, Vec::len));
    chunks.iter_mut().for_each(|chunk| normalise(chunk));
    chunks
}

fn nearest(documents: &[Vec<Vec<f32>>], query: &[f32]) -> Vec<usize> {
    let cosine = |chunk: &Vec<f32>| chunk.iter().zip(query).map(|(a, b)| a * b).sum::<f32>();
    let best = |chunks: &Vec<Vec<f32>>| chunks.iter().map(cosine).fold(f32::MIN, f32::max);
    let mut scored: Vec<_> = documents.iter().map(best).enumerate().collect();
    scored.select_nth_unstable_by(TOP, |a, b| b.1.total_cmp(&a.1));
    scored[..TOP].iter().map(|(place, _)| *place).collect()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, model, corpus, queries] = <[String; 4]>::try_from(std::env::args().collect::<Vec<_>>())
        .map_err(|_| "give a model's folder, a corpus and its queries")?;
    let (embedder, corpus, queries) =
        (Embedder::from_folder(Path::new(&model), Prefixes::default())?, lines(&corpus)?, lines(&queries)?);
    let text = |line: &Value, field: &str| {
        line[field].as_str().map(String::from).ok_or(format!("a line has no {field}"))
    };
    let documents =
        embedder.entries(&corpus.iter().map(|line| text(line, "content")).collect::<Result<Vec<_>, _>>()?)?;
    let (mut units, mut relevant) = (Vec::new(), Vec::new());
    for query in &queries {
        units.push(embedder.query(&text(query, "query")?)?.ok_or("the model cannot read a query")?);
        let cited = query["relevant"].as_array().ok_or("a query has no `relevant`")?;
        relevant.push(
            (0..corpus.len())
                .filter(|at| cited.contains(&corpus[*at]["metadata"]["doc_id"]))
                .collect::<HashSet<_>>(),
        );
    }
    let share = |found: &[Vec<usize>], wanted: &[HashSet<usize>]| {
        let each = |(found, wanted): (&Vec<usize>, &HashSet<usize>)| {
            found.iter().filter(|at| wanted.contains(at)).count() as f64 / wanted.len() as f64
        };
        mean(found.iter().zip(wanted).map(each))
    };
    let plain: Vec<_> = documents.iter().map(|chunks| stored(chunks)).collect();
    let exact: Vec<_> = units.iter().map(|unit| nearest(&plain, unit)).collect();
    let (baseline, neighbours) =
        (share(&exact, &relevant), exact.into_iter().map(HashSet::from_iter).collect::<Vec<_>>());
    println!("Without SAP: recall@{TOP} {baseline:.4}");
    for (name, hides_query) in [("asked by text", false), ("asked by vector", true)] {
        let trial = |_| {
            let sap = Sap::new(shared_proto::random());
            let hide = |chunks: &Vec<Vec<f32>>| {
                stored(&chunks.iter().map(|chunk| sap.hide(chunk)).collect::<Vec<_>>())
            };
            let hidden: Vec<_> = documents.iter().map(hide).collect();
            let ask = |unit: &Vec<f32>| {
                nearest(&hidden, &if hides_query { sap.hide(unit) } else { sap.query(unit) })
            };
            let found: Vec<_> = units.iter().map(ask).collect();
            (share(&found, &relevant), share(&found, &neighbours))
        };
        let trials: Vec<_> = (0..TRIALS).map(trial).collect();
        let (recall, kept) =
            (mean(trials.iter().map(|trial| trial.0)), mean(trials.iter().map(|trial| trial.1)));
        let worst = trials.iter().map(|trial| trial.0).fold(1.0, f64::min);
        let [cost, most] = [recall, worst].map(|recall| 100.0 * (1.0 - recall / baseline));
        println!(
            "With SAP, {name}: recall@{TOP} {recall:.4}, a cost of {cost:.1}% (at worst {most:.1}%); {kept:.3} of the same ten"
        );
    }
    Ok(())
}
