//! Measures the anonymiser's rules on a file of labelled notes, as in `e2e/data/anonymiser`.
//!
//! `--show` prints each note that it gets wrong. Leave that off for the held-out file, or it is held out no more.

use serde::Deserialize;
use shared_search::anonymise::{Known, anonymise};

#[derive(Deserialize)]
struct Labelled {
    content: String,
    sensitive: bool,
    /// What must not be published, and what should be.
    #[serde(default)]
    secrets: Vec<String>,
    #[serde(default)]
    keep: Vec<String>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("give a file of JSON Lines")?;
    let shows = std::env::args().any(|arg| arg == "--show");
    let owner = [
        "0x7a3F9c21B5d04E8aa6C1f2937Db85e4C60a1D9f3",
        "0x1C9e44b7A0f35D6281eB7c09aF4d3E5526b8C071",
        "ada",
        "brutus",
        "Marta Kowalczyk",
    ];
    let known = Known::new([], owner.map(String::from));
    let [mut sensitive, mut leaked, mut withheld, mut harmless, mut held, mut marred] = [0; 6];
    for line in std::fs::read_to_string(path)?.lines() {
        let note: Labelled = serde_json::from_str(line)?;
        let outcome = anonymise(&note.content, &known);
        let text = outcome.as_ref().map(|note| note.text.to_lowercase()).unwrap_or_default();
        let has = |part: &String| text.contains(&part.to_lowercase());
        let is_wrong = if note.sensitive {
            note.secrets.iter().any(has)
        } else {
            outcome.is_err() || !note.keep.iter().all(has)
        };
        *(if note.sensitive { &mut sensitive } else { &mut harmless }) += 1;
        match (note.sensitive, is_wrong, outcome.is_err()) {
            (true, true, _) => leaked += 1,
            (true, _, true) => withheld += 1,
            (false, _, true) => held += 1,
            (false, true, _) => marred += 1,
            _ => {}
        }
        if is_wrong && shows {
            println!("{}\n    {outcome:?}", note.content);
        }
    }
    println!("Of {sensitive} sensitive notes, {leaked} leak, and {withheld} are held back whole.");
    println!("Of {harmless} harmless notes, {held} are held back, and {marred} more lose a fact.");
    Ok(())
}
