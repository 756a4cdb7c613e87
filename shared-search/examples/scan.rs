//! Times a search of 100,000 entries against a plain scan of their vectors as `f32`. Neither time has the query's embedding.
//!
//! `scan MODEL_FOLDER CORPUS QUERIES VECTORS`. An entry is a run of the corpus's words. `VECTORS` is a file that keeps their
//! embeddings from one run to the next.

use std::{error::Error, fs, hint::black_box, path::Path, time::Instant};

use serde_json::{Value, json};
use shared_proto::ids::EntryId;
use shared_search::{
    embed::{Embedder, Prefixes},
    index::{Index, MIGRATIONS},
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ENTRIES: usize = 100_000;
const WORDS: usize = 6;
const TOP: usize = 10;
/// Sums that are kept apart, so that the compiler may vectorise the peer too.
const LANES: usize = 16;

fn texts(path: &str, field: &str) -> Result<Vec<String>> {
    let text = |line| {
        Ok(serde_json::from_str::<Value>(line)?[field]
            .as_str()
            .ok_or(format!("a line has no {field}"))?
            .into())
    };
    fs::read_to_string(path)?.lines().map(text).collect()
}

/// One after another. An entry that the model cannot read has zeros.
fn vectors(embedder: &Embedder, entries: &[String], dimensions: usize, kept: &str) -> Result<Vec<f32>> {
    if !fs::metadata(kept).is_ok_and(|file| file.len() as usize == 4 * dimensions * entries.len()) {
        eprintln!("Embedding {} entries into {kept}", entries.len());
        let first =
            |chunks: Vec<Vec<f32>>| chunks.into_iter().next().unwrap_or_else(|| vec![0.0; dimensions]);
        fs::write(
            kept,
            embedder
                .entries(entries)?
                .into_iter()
                .flat_map(first)
                .flat_map(f32::to_le_bytes)
                .collect::<Vec<_>>(),
        )?;
    }
    Ok(fs::read(kept)?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum()
}

/// The cosine of the last of the top.
fn plain_scan(vectors: &[f32], query: &[f32]) -> f32 {
    let mut cosines: Vec<_> = vectors.chunks_exact(query.len()).map(|vector| dot(vector, query)).collect();
    *cosines.select_nth_unstable_by(TOP - 1, |a, b| b.total_cmp(a)).1
}

/// The places of the top entries.
fn search(index: &mut Index, text: &str, query: &[f32]) -> Result<Vec<usize>> {
    let top = index.search(text, Some(("model", query)))?.take(TOP);
    top.map(|hit| Ok(u128::from_be_bytes(index.id(hit.doc)?.ok_or("a hit is gone")?.0) as usize)).collect()
}

fn median_ms(queries: usize, mut run: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    let time = |query| {
        let began = Instant::now();
        run(query).map(|()| began.elapsed())
    };
    let mut times = (0..queries).map(time).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() * 1e3)
}

fn main() -> Result<()> {
    let [_, model, corpus, queries, kept] = <[String; 5]>::try_from(std::env::args().collect::<Vec<_>>())
        .map_err(|_| "give a model's folder, a corpus, its queries and a file for vectors")?;
    let (embedder, corpus) =
        (Embedder::from_folder(Path::new(&model), Prefixes::default())?, texts(&corpus, "content")?);
    let words: Vec<_> = corpus.iter().flat_map(|text| text.split_whitespace()).collect();
    let entries: Vec<_> = words.chunks(WORDS).take(ENTRIES).map(|run| run.join(" ")).collect();
    let queries = texts(&queries, "query")?;
    let units =
        queries.iter().map(|query| Ok(embedder.query(query)?.ok_or("the model cannot read a query")?));
    let units = units.collect::<Result<Vec<_>>>()?;
    let dimensions = units
        .first()
        .map(Vec::len)
        .filter(|size| size % LANES == 0)
        .ok_or("no query has a fitting vector")?;
    let vectors = vectors(&embedder, &entries, dimensions, &kept)?;

    let folder = tempfile::tempdir()?;
    let db = rusqlite::Connection::open(folder.path().join("index.db"))?;
    db.execute_batch(&format!("PRAGMA journal_mode = wal; {}", MIGRATIONS.concat()))?;
    let mut index = Index::new(db)?;
    let mut update = index.update()?;
    (0u128..)
        .zip(&entries)
        .try_for_each(|(place, text)| update.put(EntryId(place.to_be_bytes()), &[text]))?;
    update.commit()?;
    let due = index.unembedded("model", u32::MAX)?.into_iter().zip(vectors.chunks(dimensions));
    index.add_vectors(
        "model",
        &due.map(|((doc, _), vector)| (doc, vec![vector.to_vec()])).collect::<Vec<_>>(),
    )?;

    let mut exact = 0;
    for unit in &units {
        // No entry has that word, so meaning alone decides.
        let (found, least) = (search(&mut index, "qzqzqz", unit)?, plain_scan(&vectors, unit));
        exact += found
            .iter()
            .filter(|place| dot(&vectors[*place * dimensions..][..dimensions], unit) >= least)
            .count();
    }
    let peer = median_ms(units.len(), |query| {
        black_box(plain_scan(&vectors, &units[query]));
        Ok(())
    })?;
    let ours = median_ms(units.len(), |query| search(&mut index, &queries[query], &units[query]).map(drop))?;
    let exact = 100.0 * exact as f64 / (TOP * units.len()) as f64;
    for (name, p50, exact) in [("f32 scan", peer, 100.0), ("Styx", ours, exact)] {
        println!("{}", json!({ "name": name, "entries": entries.len(), "p50": p50, "exact": exact }));
    }
    Ok(())
}
