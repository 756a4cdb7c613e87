use std::io::Write;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use shared_proto::{
    grimoire::{Knowledge, Provenance, Record, Verdict},
    ids::EntryId,
    keys::{Root, SecretKey},
    recall::Query,
    sealed::Opener,
};

use super::*;
use crate::{
    error::ErrorKind,
    exchange::{Format, Reader},
};

struct Stopped(Timestamp);

impl Clock for Stopped {
    fn now(&self) -> Timestamp {
        self.0
    }
}

/// The Grimoire of golem `number`, in memory. Each number's clock is a year behind the one before.
fn grimoire(number: u8) -> Grimoire {
    let now = "2030-01-01".parse::<Timestamp>().unwrap() - shared_proto::time::days(365 * u64::from(number));
    let keeper =
        Keeper { golem: GolemId([number; 20]), name: format!("g{number}").parse().unwrap(), born_at: now };
    let db = Connection::open_in_memory().unwrap();
    db.execute_batch(&MIGRATIONS.concat()).unwrap();
    Grimoire::new(db, keeper, None, Arc::new(Stopped(now)), Events::default()).unwrap()
}

fn bundle(grimoire: &Grimoire) -> String {
    let mut lines = Vec::new();
    grimoire.write_records(Contents::Everything, &mut lines).unwrap();
    String::from_utf8(lines).unwrap()
}

fn export(grimoire: &Grimoire) -> String {
    let mut lines = Vec::new();
    grimoire.export(Format::Json, &mut lines).unwrap();
    String::from_utf8(lines).unwrap()
}

fn records(grimoire: &Grimoire) -> Vec<Record> {
    bundle(grimoire).lines().skip(1).map(|line| Record::parse(line).unwrap().unwrap()).collect()
}

fn merge(into: &Grimoire, records: impl IntoIterator<Item = Record>) {
    into.write(|writer| records.into_iter().try_for_each(|record| writer.merge(record))).unwrap();
}

/// What copies must agree on: their records, whatever the order of lines and of members.
fn state(grimoire: &Grimoire) -> Vec<String> {
    let mut lines: Vec<_> = records(grimoire)
        .iter()
        .map(|record| serde_json::from_str::<Value>(&record.to_line()).unwrap().to_string())
        .collect();
    lines.sort();
    lines
}

fn import(grimoire: &Grimoire, text: impl AsRef<[u8]>) -> Result<Imported> {
    let file = tempfile::NamedTempFile::new()?;
    file.as_file().write_all(text.as_ref())?;
    grimoire.import(&Reader::open(file.path(), file.path(), &Default::default())?, false)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(402), failure_persistence: None, ..ProptestConfig::default() })]

    /// Three copies, with clocks years apart, change the same entries and hear parts of each other's news.
    #[test]
    fn copies_converge_whatever_they_hear_and_in_any_order(steps in prop::collection::vec((0..3usize, 0..9u8, 0..4u8, 0..100u8), 1..60)) {
        let copies = [0, 1, 2].map(grimoire);
        for (who, action, entry, value) in steps {
            let (copy, id) = (&copies[who], EntryId([entry; 16]));
            let outcome = match action {
                0 | 1 => import(copy, json!({ "id": id, "content": "same", "domain": "d" }).to_string()).map(drop),
                2 => copy.edit(id, "", |knowledge| knowledge.confidence = f64::from(value) / 100.0).map(drop),
                3 => copy.edit(id, "", |knowledge| knowledge.domain = (value > 50).then(|| value.to_string())).map(drop),
                4 => copy.validate(id, Verdict::Confirmed, None),
                5 if value < 30 => copy.forget(&[id]),
                5 => copy.save_playbook(value.to_string(), None),
                _ => {
                    let news = records(&copies[(who + 1 + usize::from(value) % 2) % 3]).into_iter().rev();
                    merge(copy, news.step_by(1 + usize::from(entry) % 2));
                    Ok(())
                }
            };
            prop_assert!(outcome.err().is_none_or(|error| error.kind() == ErrorKind::NotFound));
        }
        let news = copies.each_ref().map(records);
        for (copy, order) in copies.iter().zip([[1, 2], [2, 0], [1, 0]]) {
            merge(copy, order.iter().flat_map(|from| news[*from].clone()));
        }
        prop_assert_eq!(state(&copies[0]), state(&copies[1]));
        prop_assert_eq!(state(&copies[0]), state(&copies[2]));

        // Hearing it all again is no change, so nothing would echo.
        let version = copies[0].version_of(Contents::Everything).unwrap();
        merge(&copies[0], records(&copies[1]));
        prop_assert_eq!(copies[0].version_of(Contents::Everything).unwrap(), version);
    }
}

#[test]
fn edits_of_different_fields_both_survive_and_a_deletion_wins() {
    let (ahead, behind) = (grimoire(0), grimoire(5));
    let id = ahead.remember(Provenance::Own, Knowledge::new("first")).unwrap().id;
    merge(&behind, records(&ahead));
    ahead.edit(id, "", |knowledge| knowledge.confidence = 1.0).unwrap();
    behind.edit(id, "", |knowledge| knowledge.content = "second".into()).unwrap();
    for _ in 0..2 {
        merge(&behind, records(&ahead));
        merge(&ahead, records(&behind));
    }
    let seen = |copy: &Grimoire| {
        copy.entry(id).map(|entry| (entry.knowledge.content, entry.knowledge.confidence, entry.provenance))
    };
    assert_eq!(seen(&ahead).unwrap(), ("second".into(), 1.0, Provenance::Own));
    assert_eq!(seen(&behind).unwrap(), ("second".into(), 0.8, Provenance::Clade));

    behind.forget(&[id]).unwrap();
    ahead.edit(id, "", |knowledge| knowledge.content = "third".into()).unwrap();
    merge(&ahead, records(&behind));
    assert!(seen(&ahead).is_err() && !bundle(&ahead).contains("confidence"));
}

#[test]
fn the_frozen_bundle_restores_whole_with_what_this_version_does_not_know() {
    let vectors = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared-proto/tests/vectors");
    let read = |name: &str| std::fs::read(format!("{vectors}/{name}")).unwrap();
    let vectors: Value = serde_json::from_slice(&read("vectors.json")).unwrap();
    let wallet: SecretKey = vectors["keys"]["wallet"].as_str().unwrap().parse().unwrap();
    let sealed = read("bundle.sealed");
    let open =
        || Opener::new(&sealed[..], &Root::of_key(&wallet, 1).keyring(wallet.address().into(), 2)).unwrap();

    let restored = grimoire(9);
    assert_eq!(
        restored
            .absorb(open(), open().header().golem, Contents::Everything, Arrival::Restore, |_| Ok(()))
            .unwrap(),
        2
    );
    let body = |text: String| text.split_once('\n').unwrap().1.to_owned();
    assert_eq!(body(bundle(&restored)), body(std::io::read_to_string(open()).unwrap()));

    let insight = restored.recall(&Query::new("gas", 1)).unwrap().hits.remove(0).entry;
    let history = restored.history(insight.id).unwrap();
    assert_eq!(
        (insight.provenance, history.confirmations, history.pnl, history.bloodstain),
        (Provenance::Own, 1, Some(12.5), true)
    );
    assert_eq!(restored.entry(insight.knowledge.sources[0]).unwrap().knowledge.confidence, 0.85);
    restored.edit(insight.id, "", |knowledge| knowledge.domain = None).unwrap();
    assert!(bundle(&restored).contains(r#""x_future_field":[1,2]"#));
}

#[test]
fn records_of_a_newer_format_are_refused_as_such() {
    let newer = bundle(&grimoire(1)).replace(r#""format":1"#, r#""format":2"#);
    assert_eq!(check(newer.as_bytes(), GolemId([1; 20])).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn every_field_of_the_data_model_goes_in_and_comes_out() {
    let id = EntryId([1; 16]);
    let details = [
        (
            "episode",
            json!({
                "type": "action", "tick": 4180, "importance": 0.7, "market": { "regime": "sideways", "readings": { "eth": 3245 } },
                "action": { "description": "closed", "tools": ["remove_liquidity"], "reasoning": "range left" },
                "outcome": { "description": "gain", "success": true, "pnl": 47.2, "gas": 0.92, "transaction": "0xabc" },
                "reflection": { "counterfactual": "earlier", "lessons": "watch", "insights": [id], "surprise": 0.3 },
            }),
        ),
        ("heuristic", json!({ "condition": "utilisation is under 10%", "action": "exit" })),
        (
            "warning",
            json!({
                "severity": "high", "trigger": "93% used", "expires_at": "2026-04-01T00:00:00Z",
                "resolved_at": "2026-03-10T00:00:00Z", "resolution": "refilled",
            }),
        ),
        (
            "causal_link",
            json!({
                "source": { "label": "gas", "type": "signal", "entry": id, "confidence": 0.6, "domain": "gas" }, "target": { "label": "exits" },
                "relationship": "inhibits", "weight": 0.4,
            }),
        ),
    ];
    for (kind, detail) in details {
        let line = json!({
            "id": id, "provenance": "probe", "content": "c", "kind": kind, kind: detail, "domain": "dex-lp", "confidence": 0.74,
            "decay_class": "tactical", "created_at": "2026-03-09T14:23:00Z", "tags": ["a"], "metadata": { "k": [1] },
            "status": "candidate", "local": true, "regimes": ["high_vol"], "sources": [id],
            "emotion": { "pleasure": 0.5, "arousal": -1.0, "dominance": 0.0 },
        });
        let grimoire = grimoire(0);
        assert_eq!(
            import(&grimoire, line.to_string()).unwrap(),
            Imported { imported: 1, ..Imported::default() }
        );
        assert_eq!(serde_json::from_str::<Value>(&export(&grimoire)).unwrap(), line);
    }
}

#[test]
fn each_bad_line_is_named_and_nothing_is_imported() {
    let long = json!({ "content": "x".repeat(256 * 1024 + 1) }).to_string();
    let deep = format!(r#"{{"content": "x", "metadata": {{"a": {}{}}}}}"#, "[".repeat(64), "]".repeat(64));
    for (line, cause) in [
        (r#"{"content": "unfinished"#, "not JSON at column"),
        ("[7]", "must be a JSON object"),
        (r#"{"words": "x"}"#, "missing field `content`"),
        (r#"{"content": "x", "content": "y"}"#, "stands twice"),
        (r#"{"content": "x", "confidence": 85}"#, "from 0 to 1"),
        (r#"{"content": "x", "created_at": "01/02/2024"}"#, "created_at"),
        (r#"{"content": "x", "warning": {"severity": "high"}}"#, "needs kind warning"),
        (r#"{"content": "x", "kind": "warning", "warning": {"severty": "high"}}"#, "severty"),
        (r#"{"content": "x", "a": 1, "metadata": {"a": 2}}"#, "has that key already"),
        (r#"{"content": "x", "metadata": {"a": 1, "a": 2}}"#, "stands twice"),
        (r#"{"content": "x", "created_at": "0000-01-01"}"#, "created_at"),
        (r#"{"content": "x", "confidence": "n/a"}"#, "confidence"),
        (&long, "over the limit"),
        (&deep, "deeper than 64"),
    ] {
        let grimoire = grimoire(0);
        let error =
            import(&grimoire, format!("{{\"content\": \"fine\"}}\n\n{line}\n")).unwrap_err().to_string();
        assert!(error.contains("line 3: ") && error.contains(cause), "{error}");
        assert_eq!(grimoire.count().unwrap(), 0);
    }
}

#[test]
fn an_import_accounts_for_every_line() {
    let grimoire = grimoire(0);
    let file =
        "{\"content\": \"a\", \"id\": 7, \"source\": \"x\"}\n{\"content\": \"b\"}\n{\"content\": \"b\"}";
    let moved_to_metadata = ["id".to_owned(), "source".to_owned()].into();
    assert_eq!(
        import(&grimoire, file).unwrap(),
        Imported { imported: 2, duplicates: 1, moved_to_metadata, ..Imported::default() }
    );
    let exported = export(&grimoire);
    assert!(exported.contains(r#""metadata":{"id":7,"source":"x"}"#));
    assert_eq!(import(&grimoire, &exported).unwrap().duplicates, 2);

    let report = import(&grimoire, exported.replacen("0.5", "0.9", 1)).unwrap();
    assert_eq!((report.imported, report.duplicates, report.differing_lines), (0, 1, vec![1]));

    // As `jq -S` leaves an heir's export.
    let heirs = r#"{"confidence": 0.425, "content": "c", "generations": 1, "provenance": "predecessor"}"#;
    assert_eq!(
        import(&grimoire, heirs).unwrap(),
        Imported { imported: 1, adopted: 1, ..Imported::default() }
    );

    grimoire.forget(&[grimoire.recall(&Query::new("b", 1)).unwrap().hits[0].entry.id]).unwrap();
    let report = import(&grimoire, file).unwrap();
    assert_eq!((report.imported, report.duplicates, report.forgotten), (0, 1, 2));
}

#[test]
fn a_later_import_of_the_same_line_neither_undoes_a_correction_nor_takes_the_entry_over() {
    let (first, later) = (grimoire(5), grimoire(0));
    let line = r#"{"content": "wrong", "kind": "warning"}"#;
    for copy in [&first, &later] {
        import(copy, line).unwrap();
    }
    let id = first.recall(&Query::new("wrong", 1)).unwrap().hits[0].entry.id;
    first
        .edit(id, "", |knowledge| (knowledge.content, knowledge.kind) = ("right".into(), Default::default()))
        .unwrap();
    later.edit(id, "", |knowledge| knowledge.warning = Some(Box::default())).unwrap();
    merge(&first, records(&later));

    let entry = first.entry(id).unwrap();
    assert_eq!(
        (entry.provenance, &*entry.knowledge.content, first.history(id).unwrap().edits),
        (Provenance::Own, "right", 2)
    );
    // One copy's kind has met the other's detail.
    assert!(entry.knowledge.validate().is_ok());
}

#[test]
fn a_restore_keeps_members_that_it_does_not_know_and_ignores_what_was_forgotten_before() {
    let (ada, bo) = (grimoire(1), grimoire(2));
    for copy in [&ada, &bo] {
        import(copy, r#"{"content": "c", "kind": "warning", "warning": {"severity": "low"}}"#).unwrap();
    }
    bo.forget(&[bo.recall(&Query::new("c", 1)).unwrap().hits[0].entry.id]).unwrap();
    ada.save_playbook("Hold.".into(), None).unwrap();
    let newer = bundle(&ada)
        .replace(r#""severity""#, r#""x_new":1,"severity""#)
        .replace(r#""text""#, r#""x_new":2,"text""#);
    assert_eq!(
        bo.absorb(newer.as_bytes(), GolemId([1; 20]), Contents::Everything, Arrival::Restore, |_| Ok(()))
            .unwrap(),
        1
    );
    assert_eq!((export(&bo), bundle(&bo).matches("x_new").count()), (export(&ada), 2));
}

#[test]
fn a_restore_stores_runs_of_entries_as_merging_them_would() {
    let ada = grimoire(1);
    let line =
        |n| json!({ "content": format!("c{n}"), "kind": if n % 3 == 0 { "episode" } else { "insight" } });
    import(&ada, (0..70).map(|n| format!("{}\n", line(n))).collect::<String>()).unwrap();
    let whole = bundle(&ada);
    // The second run of rows has an entry of the first again.
    let mut lines: Vec<_> = whole.lines().collect();
    lines.insert(20, lines[4]);
    let repeating = lines.join("\n").replace(r#""records":70"#, r#""records":71"#);
    for records in [&whole, &repeating] {
        let bo = grimoire(2);
        let count =
            bo.absorb(records.as_bytes(), GolemId([1; 20]), Contents::Everything, Arrival::Restore, |_| {
                Ok(())
            });
        let lived: u32 = bo.db.query_row("SELECT COUNT(*) FROM experience", [], |row| row.get(0)).unwrap();
        assert_eq!((count.unwrap(), lived, export(&bo)), (70, 24, export(&ada)));
    }
}
