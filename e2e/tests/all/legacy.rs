//! What outlives a golem: restoring, dying and inheriting.

use golem::{BackupOptions, ErrorKind, Farewell, Golem, Knowledge};
use serde_json::json;
use shared_proto::{
    grimoire::{Kind, Provenance, Verdict},
    sealed::ObjectType,
    time::days,
};

use crate::support::{Stack, World};

on_both_stacks![
    a_corpus_survives_the_loss_of_its_home,
    each_generation_trusts_what_it_inherits_a_little_less
];

fn a_corpus_survives_the_loss_of_its_home(stack: Stack) {
    let world = World::start(stack);
    let line = |number: u32| {
        let content = format!(
            "Fact {number}: «naïve» 手续费 \"quoted\"\n\t\u{0}\u{2028} {}",
            "pool ".repeat(number as usize % 50)
        );
        let confidence = f64::from(number) / 1_999.0;
        format!(
            "{}\n",
            json!({ "content": content, "confidence": confidence, "metadata": { "n": number }, "tags": ["t"] })
        )
    };
    let exact = r#"{"content": "a swap", "metadata": {"wei": 110106227894665936356241, "price": 1.10}}"#;
    std::fs::write(world.path("corpus.jsonl"), (0..2_000).map(line).collect::<String>() + exact).unwrap();

    let ada = world.cli("ada").init("ada");
    assert_eq!(ada.json(&["import", "corpus.jsonl"])["imported"], 2_001);
    let id = ada.text(&["remember", "to be forgotten"]);
    ada.text(&["forget", id.trim()]);
    let before = ada.text(&["export"]);
    ada.text(&["backup"]);
    assert_eq!(ada.json(&["backup"])["uploaded"], json!([]));
    ada.text(&["verify"]);
    std::fs::remove_dir_all(world.path("ada")).unwrap();

    let bo = world.cli("bo").init("bo");
    assert_eq!(bo.json(&["restore", "--golem", "ada"])["entries"], 2_001);
    assert!(
        bo.text(&["export"]) == before && before.contains(r#"{"price":1.10,"wei":110106227894665936356241}"#)
    );
    assert_eq!(bo.json(&["import", "corpus.jsonl"])["imported"], 0);
    bo.fails(&["restore", "--golem", "ada"], 1, &["not empty"]);
    world.assert_audit_is_clean();
}

fn sure_of(content: &str, confidence: f64) -> Knowledge {
    let mut knowledge = Knowledge::new(content);
    knowledge.confidence = confidence;
    knowledge
}

fn seen_by(golem: &Golem, word: &str) -> (Provenance, u32, f64) {
    let entry = golem.recall(word, 1).unwrap().remove(0).entry;
    (entry.provenance, entry.generations, entry.knowledge.confidence)
}

fn each_generation_trusts_what_it_inherits_a_little_less(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    ada.remember(sure_of("ancient", 1.0)).unwrap();
    let legacy = ada.die(Farewell::new("age"), BackupOptions::default()).unwrap().delivery.uploaded;
    let uploaded: Vec<_> =
        legacy.iter().map(|bought| (bought.value.object_type, bought.value.expires_at.unwrap())).collect();
    assert_eq!(
        uploaded,
        [ObjectType::Testament, ObjectType::Bundle].map(|kind| (kind, world.now() + days(365)))
    );
    assert!(world.owner().golems().unwrap()[0].died_at.is_some());
    assert_eq!(ada.remember(Knowledge::new("too late")).unwrap_err().kind(), ErrorKind::WrongState);
    assert_eq!(seen_by(&ada, "ancient"), (Provenance::Own, 0, 1.0));
    assert!(ada.die(Farewell::new("again"), BackupOptions::default()).unwrap().delivery.uploaded.is_empty());

    let (bo, _) = world.heir("bo", "ada").unwrap();
    assert_eq!(seen_by(&bo, "ancient"), (Provenance::Predecessor, 1, 0.85));
    bo.remember(sure_of("recent", 0.9)).unwrap();
    bo.backup(BackupOptions::default()).unwrap();

    // A restore is the same golem on another machine, and no generation.
    let moved = world.golem("moved");
    moved.restore(bo.name(), None).unwrap();
    assert_eq!(world.export(&moved), world.export(&bo));
    moved.die(Farewell::new("age"), BackupOptions::default()).unwrap();

    let (cy, inherited) = world.heir("cy", "moved").unwrap();
    assert_eq!(seen_by(&cy, "ancient"), (Provenance::Predecessor, 2, 0.7225));
    assert_eq!(seen_by(&cy, "recent"), (Provenance::Predecessor, 1, 0.765));
    let lineage: Vec<_> = cy
        .status()
        .unwrap()
        .lineage
        .iter()
        .map(|golem| format!("{} {}", golem.name, golem.generation))
        .collect();
    assert_eq!((inherited.generation, lineage.join(", ")), (3, "ada 1, bo 2, moved 2, cy 3".into()));
    assert_eq!(cy.testaments().unwrap().len(), 2);
}

#[test]
fn an_heir_boots_from_the_bundle_else_the_testament_else_the_playbook() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let playbook = "# Exits\n- Leave a range early\n- Never chase a pump\n";
    std::fs::write(world.path("ada/PLAYBOOK.md"), playbook).unwrap();
    let mut episode = Knowledge::new("an ordinary tick");
    episode.kind = Kind::Episode;
    let [_, learned, wrong, suspected] =
        [episode, sure_of("learned", 0.8), sure_of("mistaken", 0.9), sure_of("hunch", 0.2)]
            .map(|knowledge| ada.remember(knowledge).unwrap().id);
    ada.validate(wrong, Verdict::Contradicted, None).unwrap();
    let mut farewell = Farewell::new("a bad trade");
    farewell.advice = Some("farewell".into());
    ada.die(farewell, BackupOptions::default()).unwrap();
    let testament = ada.testaments().unwrap().remove(0);
    assert_eq!(
        (testament.learned, testament.wrong, testament.suspected),
        (vec![learned], vec![wrong], vec![suspected])
    );

    let sources = [
        (ObjectType::Bundle, 5, "tick"),
        (ObjectType::Testament, 4, "farewell"),
        (ObjectType::Playbook, 2, "pump"),
    ];
    for (source, entries, word) in sources {
        let (heir, inherited) = world.heir(source.as_str(), "ada").unwrap();
        assert_eq!(
            (inherited.from.object_type, inherited.entries, inherited.generation),
            (source, entries, 2)
        );
        assert_eq!(seen_by(&heir, word).0, Provenance::Predecessor);
        assert_eq!(
            std::fs::read_to_string(world.path(source.as_str()).join("PLAYBOOK.md")).unwrap(),
            playbook
        );
        assert_eq!(
            heir.history(learned).is_ok_and(|history| history.bloodstain),
            source != ObjectType::Playbook
        );
        world.owner().delete(inherited.from.id).unwrap();
    }
    assert!(
        world.heir("late", "ada").err().unwrap().to_string().contains("no bundle, testament or playbook")
    );

    // Once there is something again, the same command goes through.
    ada.backup(BackupOptions::default()).unwrap();
    assert_eq!(world.heir("late", "ada").unwrap().1.entries, 5);
}

#[test]
fn an_older_bundle_can_be_chosen() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let older = world.learn_and_back_up(&ada, "older");
    world.learn_and_back_up(&ada, "a mistake");
    let bo = world.cli("bo").init("bo");
    assert_eq!(bo.json(&["restore", "--golem", "ada", "--bundle", &older.id.to_string()])["entries"], 1);
}

#[test]
fn sync_finishes_a_death_that_was_cut_short() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    ada.text(&["remember", "all of it", "--kind", "episode"]);
    // With no room for the queue, the testament is written and nothing is sealed.
    std::fs::write(world.path("ada/queue"), "").unwrap();
    ada.fails(&["die", "--recommend", "a tidier one"], 1, &["queue"]);
    std::fs::remove_file(world.path("ada/queue")).unwrap();
    assert!(ada.text(&["status"]).contains("keep this home"));

    ada.text(&["sync"]);
    let bo = world.cli("bo");
    assert_eq!(bo.json(&["init", "--owner-key", "alice.key", "--inherit", "ada"])["inherited"]["entries"], 1);
    assert!(bo.text(&["testament"]).contains("a tidier one"));
}

#[test]
fn an_heir_whose_inheritance_failed_does_not_live_on_empty() {
    let world = World::start(Stack::Embedded);
    let bundle = world.learn_and_back_up(&world.golem("ada"), "the estate");
    let sound = world.sealed(bundle.id);
    world.overwrite(bundle.id, b"damaged");
    assert_eq!(world.heir("bo", "ada").err().unwrap().kind(), ErrorKind::Damaged);
    world.cli("bo").fails(&["remember", "x"], 1, &["golem init --inherit ada"]);
    world.overwrite(bundle.id, &sound);
    assert_eq!(world.heir("bo", "ada").unwrap().1.entries, 1);
}

#[test]
fn long_work_reports_its_progress_to_the_end() {
    let world = World::start(Stack::Embedded);
    let tasks = std::sync::Arc::new(std::sync::Mutex::new(Vec::<(String, u64, u64)>::new()));
    let watched = |name: &str| {
        let (mut settings, tasks) = (world.settings(name), tasks.clone());
        settings.observer = Some(std::sync::Arc::new(move |event| match event {
            golem::Event::Started { task, total, .. } => tasks.lock().unwrap().push((task.into(), total, 0)),
            golem::Event::Advanced(by) => tasks.lock().unwrap().last_mut().unwrap().2 += by,
            _ => {}
        }));
        Golem::init(settings, world.options(name)).unwrap().0
    };
    let (ada, bo) = (watched("ada"), watched("bo"));
    std::fs::write(world.path("file"), "{\"content\": \"one\"}\n{\"content\": \"two\"}\n").unwrap();
    ada.import(&world.path("file")).unwrap();
    ada.backup(BackupOptions::default()).unwrap();
    bo.restore(ada.name(), None).unwrap();

    let mut tasks = tasks.lock().unwrap().clone();
    assert!(tasks.iter().all(|(_, total, done)| *total > 0 && done == total), "{tasks:?}");
    tasks.dedup();
    let names: Vec<_> = tasks.iter().map(|(name, ..)| name.as_str()).collect();
    assert_eq!(names, ["Importing", "Sealing the Grimoire", "Uploading", "Downloading", "Restoring"]);
}
