use std::{fs, io::Write};

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use shared_proto::grimoire::Knowledge;

use super::*;
use crate::events::Events;

#[derive(Debug, Default)]
struct Read {
    rows: Vec<Knowledge>,
    faults: Vec<String>,
    notes: Vec<String>,
}

fn read_at(path: &Path, options: &ImportOptions) -> Read {
    let mut read = Read::default();
    let mut take = |found: Found| {
        match found {
            Found::Row(_, row) => read.rows.push(row.knowledge),
            Found::Fault(fault) => read.faults.push(fault.to_string()),
            Found::Aside(note) => read.notes.push(note),
        }
        Ok(())
    };
    Reader::open(path, path, options).unwrap().read(&Events::default(), &mut take).unwrap();
    read
}

fn read_with(name: &str, bytes: impl AsRef<[u8]>, options: &ImportOptions) -> Read {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    read_at(&folder.path().join(name), options)
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Read {
    read_with(name, bytes, &ImportOptions::default())
}

/// These fields of each row.
fn fields(read: &Read, names: &[&str]) -> Value {
    assert_eq!(read.faults, [""; 0]);
    let row = |row| serde_json::from_str::<Value>(raw(row).get()).unwrap();
    read.rows
        .iter()
        .map(row)
        .map(|row| names.iter().map(|name| row[name].clone()).collect::<Value>())
        .collect()
}

const LINES: &str = r#"{"content": "Le café, très \"serré\"", "confidence": 0.75, "created_at": "2024-02-01", "tags": ["a", "b"]}
{"content": "two\nlines", "kind": "causal_link", "created_at": "2024-01-31T14:30:00Z"}
"#;
const TABLE: &str = "content,kind,confidence,created_at,tags
\"Le café, très \"\"serré\"\"\",,0.75,2024-02-01,\"a,b\"
\"two\nlines\",causal_link,,2024-01-31T14:30:00Z,
";

#[test]
fn a_file_gives_the_same_entries_however_it_was_saved() {
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzipped.write_all(TABLE.as_bytes()).unwrap();
    let listed = LINES.trim().replace('\n', ",\n  ");
    let german = "sep=;\r\nMeine Notizen;;;\r\n;;;\r\nText;Kind;Confidence;Created At;Tags\r\n\
                  Le café, très \"serré\";;0,75;01.02.2024;a|b\r\n;;;\r\n\"two\r\nlines\";Causal Link;;31.1.24 14:30\r\n";
    let variants: Vec<(&str, Vec<u8>)> = vec![
        ("a", format!("\u{feff}{LINES}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("a", TABLE.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("a", format!("\u{feff}{}", LINES.replace('\n', "  \r\n\r\n\u{feff}")).into()),
        ("a", format!("```json\r{}```", LINES.replace('\n', "\r")).into()),
        (
            "a",
            LINES
                .replace("\"kind\"", "\"domain\": null, \"id\": null, \"Kind\"")
                .replace("0.75", "\"75%\"")
                .into(),
        ),
        ("a.csv", format!("[\n  {listed},\n]").into()),
        ("a.json", format!("{{\n\"results\": [{listed}], \"next\": null}}").into()),
        ("a.csv.gz", gzipped.finish().unwrap()),
        (
            "a.txt",
            TABLE
                .replace("2024-02-01", "01/02/2024")
                .replace("2024-01-31T14:30:00Z", "31/01/2024 2:30 PM")
                .into(),
        ),
        ("a", TABLE.replace("2024-02-01", "2/1/24").replace("2024-01-31T14:30:00Z", "1/31/24 14:30").into()),
        (
            "a",
            TABLE
                .replace("2024-02-01", "\"Feb 1st, 2024\"")
                .replace("2024-01-31T14:30:00Z", "1706711400")
                .into(),
        ),
        ("a", TABLE.replace("2024-02-01", "45323").into()),
        ("a.csv", encoding_rs::WINDOWS_1252.encode(german).0.into()),
        ("a.tsv", german.replace(';', "\t").into()),
    ];
    let clean = read("a.jsonl", LINES).rows;
    assert_eq!(clean.len(), 2);
    for (at, (name, bytes)) in variants.into_iter().enumerate() {
        let read = read(name, bytes);
        assert!(read.rows == clean && read.faults.is_empty(), "{at}: {read:#?}");
    }
}

#[test]
fn what_is_guessed_or_left_out_is_said_and_an_option_settles_it() {
    let russian =
        encoding_rs::WINDOWS_1251.encode("Заметки\ncontent,date\nГаз дешевле всего на рассвете,01/02/2024").0;
    let unsure = read("a.csv", &russian);
    assert!(
        unsure.notes[0].contains("windows-1251") && unsure.notes[1].contains("above the header"),
        "{unsure:?}"
    );
    assert!(
        unsure.faults[0].starts_with("line 3: date: ") && unsure.faults[0].contains("--dates dmy"),
        "{unsure:?}"
    );

    let options = ImportOptions {
        dates: Some(DateOrder::MonthFirst),
        encoding: Some("cp1251".into()),
        ..Default::default()
    };
    let sure = read_with("a.csv", &russian, &options);
    assert_eq!(
        (&*sure.rows[0].content, sure.rows[0].created_at),
        ("Газ дешевле всего на рассвете", "2024-01-02".parse().ok())
    );
    assert_eq!(sure.notes.len(), 1);
}

#[test]
fn a_bad_row_is_named_by_the_line_on_which_it_starts() {
    for (name, text, fault) in [
        ("a.csv", "content,kind\n\"a\nb\",insight\nc,rumour", "line 4: kind"),
        ("a.csv", "content,kind\na, b,insight", "line 2: it has 3 cells"),
        ("a.csv", "content,kind\n\"a,insight\nb,insight\n\"c\",insight", "line 2: a quote opens"),
        ("a.csv", "content,confidence\na,1.000,5", "line 2: it has 3 cells"),
        ("a.csv", "content,confidence\n,0.5", "line 2: "),
        ("a.csv", "content,created_at\na,30/02/2024", "line 2: created_at"),
        ("a.csv", "content,date\na,13/01/2024\nb,01/13/2024\nc,01/02/2024", "line 4: date"),
        ("a.csv", "a,b\n1,2", "line 1: no row"),
        (
            "a.csv",
            "Title,Description\nGas,cheap\nNote,keep this\nLast,one more",
            "line 3: this may be the header",
        ),
        ("a.csv", "content,confidence,tags\nGas is cheap,0,8", "line 2: its confidence may"),
        ("a.csv", "content,created_at\na,26-03-09", "line 2: created_at"),
        ("a.tsv", "content\ttags\n\"Open\ty\nmiddle\tz\nends 5\"\tw", "lines 2 to 4 look like rows"),
        ("a.json", "[\n{\"content\": \"a\"},\n{\"content\": \"b\"}", "line 1: the array"),
        ("a.json", "[\n{\n\"content\": \"a\"\n},\n{\n\"content\": 7,\n\"kind\": []}]", "line 5: kind"),
        ("a.md", "---\nconfidence: high\n---\n\n- a", "line 5: confidence"),
        ("a.xlsx", "PK\x03\x04", "this is a workbook"),
        ("a", "Some words", "line 1: this is neither"),
    ] {
        let faults = read(name, text).faults;
        assert!(faults.len() == 1 && faults[0].starts_with(fault), "{text}: {faults:?}");
    }
}

#[test]
fn dates_are_read_as_programs_print_them() {
    let moment = "2026-03-19T14:00:00Z".parse().ok();
    for date in
        ["Thu Mar 19 14:00:00 UTC 2026", "2026-03-19 15:00 GMT+1", "19 March 2026 2pm", "3.19.2026 14:00"]
    {
        assert_eq!(dates::parse(date, &|| None).ok(), moment, "{date}");
    }
    assert_eq!(dates::parse("26-03-19 14:00", &|| Some(DateOrder::YearFirst)).ok(), moment);
}

#[test]
fn prose_is_no_table_and_front_matter_holds_however_it_is_set_off() {
    let prose = "We agreed on 5 percent\n\nNote\nCall him back, soon";
    for front in ["\n---\nlocal: true\n---", "---\n\nlocal: true # keep\n---", "+++\nlocal = true\n+++"] {
        let read = read("a.txt", format!("{front}\n{prose}"));
        assert_eq!(fields(&read, &["content", "local"]), json!([[prose, true]]), "{front}");
    }
    assert_eq!(fields(&read("a.txt", "| content |\n|---|\n| a |"), &["content"]), json!([["a"]]));
}

#[test]
fn mem0s_export_keeps_all_that_it_says() {
    let export = json!({ "results": [{
        "id": "3c90c3cc-0d44-4b50-8888-8dd25736052a", "memory": "Likes tea", "hash": "5d41", "user_id": "u1", "metadata": { "source": "chat" },
        "categories": ["food"], "created_at": "2024-07-26T10:29:36.630547-07:00", "updated_at": null,
    }], "relations": [{ "source": "u1" }] });
    let read = read("memories.json", format!("{export:#}"));
    assert_eq!(
        fields(&read, &["content", "tags", "created_at", "metadata"]),
        json!([["Likes tea", ["food"], "2024-07-26T17:29:36.63Z", { "source": "chat", "hash": "5d41", "user_id": "u1" }]])
    );
    assert!(read.notes[0].contains("\"relations\""));
}

#[test]
fn a_file_that_may_be_one_entry_or_a_list_is_refused() {
    let both = r#"{"text": "My notes", "memories": ["Likes tea"]}"#;
    let alone = read("a.json", both);
    assert!(alone.rows.is_empty() && alone.faults[0].contains("or a list of them"), "{alone:?}");

    assert_eq!(fields(&read("a.json", format!("[{both}]")), &["content"]), json!([["My notes"]]));
    assert_eq!(read("a.jsonl", format!("{both}\n{both}")).rows.len(), 2);
    assert_eq!(read("a.json", r#"{"text": "Prices", "data": [1, 2]}"#).rows.len(), 1);
}

#[test]
fn a_folder_of_notes_gives_an_entry_for_each_item_or_section() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("defi/.git")).unwrap();
    let notes = "---\ndomain: lending\ntags:\n  - risk\nauthor: me\n---\n# Pools\n## Zephyr\n- It freezes\n  - on Sundays\n- It is deep\n\n\
                 ## Why\nBecause:\n\n```\n# no heading\n```\n";
    for (name, text) in [
        ("defi/pools.md", notes),
        ("defi/.git/a.md", "Hidden"),
        ("gas.txt", "Cheap at dawn"),
        ("logo.png", ""),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let read = read_at(folder.path(), &ImportOptions::default());
    assert_eq!(
        fields(&read, &["content", "domain", "tags"]),
        json!([
            ["It freezes\n- on Sundays", "lending", ["risk", "Zephyr"]],
            ["It is deep", "lending", ["risk", "Zephyr"]],
            ["Because:\n\n```\n# no heading\n```", "lending", ["risk", "Why"]],
            ["Cheap at dawn", null, ["gas"]],
        ])
    );
    assert_eq!(
        fields(&read, &["metadata"])[0],
        json!([{ "author": "me", "file": "defi/pools.md", "heading": "Pools > Zephyr" }])
    );
    assert!(read.notes[0].starts_with("logo.png was left out"));
}

fn written(format: Format, knowledge: &Knowledge) -> Vec<u8> {
    #[derive(serde::Serialize)]
    struct Entry<'a> {
        #[serde(flatten)]
        knowledge: &'a Knowledge,
        provenance: &'a str,
    }
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, format).unwrap();
    for _ in 0..2 {
        writer.write(&Entry { knowledge, provenance: "self" }).unwrap();
    }
    bytes
}

#[test]
fn a_spreadsheet_finds_no_formula_in_an_export() {
    let table = String::from_utf8(written(Format::Csv, &Knowledge::new("=1+1"))).unwrap();
    assert!(table.contains(",'=1+1,"), "{table}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_form_of_export_is_read_back(pieces in prop::collection::vec("[a1=+,;|'\"#*<>&`.\\\\é\\[-]| a|\n[a#=>`-]|\n\n[a1]|-->", 1..12), tag in "[a,;|\"'=]{1,4}") {
        let mut knowledge = Knowledge::new(pieces.concat().trim());
        knowledge.metadata.insert("note", raw(&pieces).get()).unwrap();
        (knowledge.domain, knowledge.tags) = (Some(tag.clone()), vec![tag]);
        for (name, format) in [("a.jsonl", Format::Json), ("a.csv", Format::Csv), ("a.md", Format::Markdown)] {
            let read = read(name, written(format, &knowledge));
            prop_assert!(read.rows == [knowledge.clone(), knowledge.clone()], "{name}: {read:?}");
        }
    }

    #[test]
    fn no_text_stops_a_reader(text in "(content|results|[a1,;:\t\"'{}\\[\\]#\\\\é \r\n-]){0,40}") {
        for name in ["a", "a.json", "a.csv", "a.md"] {
            prop_assert!(read(name, &text).rows.iter().all(|row| row.validate().is_ok()));
        }
    }
}
