//! The anonymiser's rules on the labelled notes in `e2e/data/anonymiser`.
//!
//! It shows the notes that it gets wrong of the tuning file alone, so that the other stays held out.

use serde::Deserialize;
use shared_search::anonymise::{Known, anonymise};

/// What the notes' writers were told that the anonymiser knows.
const OWNERS: [&str; 5] = [
    "0x7a3F9c21B5d04E8aa6C1f2937Db85e4C60a1D9f3",
    "0x1C9e44b7A0f35D6281eB7c09aF4d3E5526b8C071",
    "ada",
    "brutus",
    "Marta Kowalczyk",
];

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

#[test]
fn few_sensitive_notes_leak_and_most_harmless_ones_pass_whole() {
    let known = Known::new([], OWNERS.map(String::from));
    for file in ["tuning", "held-out"] {
        let lines =
            std::fs::read_to_string(format!("{}/data/anonymiser/{file}.jsonl", env!("CARGO_MANIFEST_DIR")))
                .unwrap();
        let [mut sensitive, mut leaked, mut withheld, mut harmless, mut held, mut marred] = [0; 6];
        for note in lines.lines().map(|line| serde_json::from_str::<Labelled>(line).unwrap()) {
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
            if is_wrong && file == "tuning" {
                println!("{}\n    {outcome:?}", note.content);
            }
        }
        println!(
            "{file}: of {sensitive} sensitive notes, {leaked} leak, and {withheld} are held back whole."
        );
        println!(
            "{file}: of {harmless} harmless notes, {held} are held back, and {marred} more lose a fact."
        );
        assert_eq!((sensitive, harmless), (50, 50));
        assert!(leaked * 100 <= 5 * sensitive && (held + marred) * 100 <= 30 * harmless, "{file}");
    }
}
