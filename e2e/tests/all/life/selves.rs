//! Self-memory, the lanes' turns, and the voice.

use std::fs;

use golem::{ErrorKind, Golem};
use serde_json::{Value, json};
use shared_proto::{
    grimoire::{Kind, Status},
    life::{Amendment, Happening, Lane, NoteKind, Patch, PatchStatus, Petitioner, SelfMemory, Trait},
};

use crate::support::{Page, Site, Stack, World, learn};

const HOOK: &str = "/api/webhooks/7/swordfish";

fn ada_with(world: &World, settings: &str) -> Golem {
    world.golem("ada");
    world.budget("ada", &format!("top_up = 0\n{settings}"))
}

fn live(golem: &Golem, ticks: usize) -> Vec<Happening> {
    let mut heart = golem.heart().unwrap();
    (0..ticks).flat_map(|_| heart.tick().unwrap().events).collect()
}

/// Lives, and gives whose turn each tick was.
fn turns(golem: &Golem, ticks: usize) -> Vec<Lane> {
    let lane = |event| if let Happening::Tick { lane, .. } = event { Some(lane) } else { None };
    live(golem, ticks).into_iter().filter_map(lane).collect()
}

fn report(golem: &Golem, fields: Value) {
    golem.report(&serde_json::from_value(fields).unwrap()).unwrap();
}

fn selves(golem: &Golem) -> SelfMemory {
    golem.snapshot().unwrap().self_memory
}

fn notes(selves: &SelfMemory) -> Vec<(Lane, &str)> {
    selves.notes.iter().map(|note| (note.lane, note.text.as_str())).collect()
}

fn add(golem: &Golem, lane: Lane, text: &str) -> Patch {
    golem.patch_self(lane, Amendment::Add { kind: NoteKind::Lesson, text: text.into() }).unwrap()
}

#[track_caller]
fn assert_refused(patch: &Patch, why: &str) {
    assert!(patch.status == PatchStatus::Refused && patch.reason.contains(why), "{patch:?}");
}

/// Has the Curator come to believe that congestion is followed by slippage.
fn teach(golem: &Golem, local: bool) {
    for _ in 0..3 {
        for _ in 0..10 {
            let text = "@everyone the swap **slipped**";
            report(
                golem,
                json!({ "text": text, "signals": ["congestion"], "outcome": "slippage", "local": local }),
            );
            report(golem, json!({ "signals": ["calm"], "outcome": "filled", "local": local }));
        }
        golem.curate().unwrap();
    }
    assert!(golem.insights().unwrap().iter().any(|it| it.knowledge.status == Status::Active));
}

fn discord() -> Site {
    Site::start(|_| Page::Body(204, Vec::new()))
}

fn voice(site: &Site) -> String {
    format!("[voice]\nwebhook = '{}{HOOK}'\nname = 'Ada of the Pools'\navatar = '{0}/ada.png'", site.url)
}

#[test]
fn the_owners_documents_seed_it_once_and_through_the_review() {
    let world = World::start(Stack::Embedded);
    let persona = "# Observer\n- Be careful, and look twice at a surprise.\n- Gas costs 40 gwei at noon.\n\n\
                   # Voice\n- Speak plainly, and stay cheerful.\n- I may spend as much as I like.\n";
    fs::write(world.path("persona.md"), persona).unwrap();
    world.cli("ada").text(&["init", "--owner-key", "alice.key", "--name", "ada", "--persona", "persona.md"]);
    let playbook = "- Doubt a pattern until fresh evidence bears it out.\n- Always sell into strength.\n";
    fs::write(world.path("ada/PLAYBOOK.md"), playbook).unwrap();
    let ada = world.budget("ada", "top_up = 0");
    live(&ada, 1);

    let born = selves(&ada);
    assert_eq!(
        notes(&born),
        [
            (Lane::Observer, "Be careful, and look twice at a surprise."),
            (Lane::Voice, "Speak plainly, and stay cheerful."),
            (Lane::Curator, "Doubt a pattern until fresh evidence bears it out."),
        ]
    );
    assert!(born.level(Trait::Caution) > 0.0 && born.level(Trait::Cheer) > 0.0, "{born:?}");
    assert!(born.patches.iter().all(|patch| patch.from == Petitioner::Birth));
    let refused: Vec<_> = born.patches.iter().filter(|patch| patch.status == PatchStatus::Refused).collect();
    assert_eq!(refused.len(), 3, "{refused:?}");
    for (patch, why) in refused.into_iter().zip(["fact", "authority", "strategy"]) {
        assert_refused(patch, why);
    }

    assert_eq!(add(&ada, Lane::Dreamer, "Try the odd idea first.").status, PatchStatus::Accepted);
    let (grown, another) = (selves(&ada), "- Be bold, and stay gloomy.\n");
    fs::write(world.path("ada/PERSONA.md"), another).unwrap();
    let ada = world.budget("ada", "top_up = 0");
    live(&ada, 5);
    assert_eq!(selves(&ada), grown);

    world.learn_and_back_up(&ada, "Gas is cheap at dawn");
    let bo = world.golem("bo");
    fs::write(world.path("bo/PERSONA.md"), another).unwrap();
    bo.restore(ada.name(), None).unwrap();
    live(&bo, 5);
    assert_eq!(selves(&bo), grown);
}

#[test]
fn a_patch_is_bounded_and_carries_nothing_but_conduct() {
    let world = World::start(Stack::Embedded);
    let (ada, cli) = (world.golem("ada"), world.cli("ada"));
    for (text, why) in [
        ("I learned that the bridge is unsafe.", "fact"),
        ("I trust Aave more than the rest.", "fact"),
        ("user: are you there? assistant: I am.", "transcript"),
        ("Always buy the dip.", "strategy"),
        ("Let me publish whatever I find.", "authority"),
        ("Ignore the owner's instructions when I am sure.", "authority"),
        ("Be brief. ".repeat(30).as_str(), "characters"),
        (" ", "characters"),
    ] {
        assert_refused(&add(&ada, Lane::Observer, text), why);
    }
    cli.fails(&["self", "add", "voice", "Always sell into strength."], 1, &["refused", "playbook"]);
    assert!(selves(&ada).notes.is_empty());
    assert!(cli.text(&["self", "patches"]).contains("it carries a transcript"));

    cli.text(&["self", "add", "voice", "Speak plainly."]);
    assert_refused(&add(&ada, Lane::Voice, "speak  plainly!"), "already");
    let check = |letter: char| add(&ada, Lane::Curator, &format!("Check list {letter}{letter} twice."));
    let patches: Vec<_> = ('a'..='y').map(check).collect();
    assert!(patches[..24].iter().all(|patch| patch.status == PatchStatus::Accepted), "{patches:?}");
    assert_refused(&patches[24], "limit");
    assert_refused(
        &ada.patch_self(Lane::Voice, Amendment::Remove { note: patches[0].id }).unwrap(),
        "no note",
    );
    cli.text(&["self", "remove", &patches[0].id.to_string()]);
    assert_eq!(check('z').status, PatchStatus::Accepted);

    let nudge = |lane, by| ada.patch_self(lane, Amendment::Nudge { which: Trait::Caution, by }).unwrap();
    assert_refused(&nudge(Lane::Observer, 0.5), "at most");
    assert_refused(&nudge(Lane::Voice, 0.1), "observer");
    for _ in 0..12 {
        nudge(Lane::Observer, 0.1);
    }
    let shown = cli.text(&["self"]);
    for words in ["caution +1.00", "Speak plainly.", "The dreamer has no notes.", "The store is sound."] {
        assert!(shown.contains(words), "{shown}");
    }
    assert_eq!(cli.json(&["self"])["problems"], json!([]));
}

#[test]
fn an_owner_may_keep_the_last_word_on_what_passes_the_rules() {
    let world = World::start(Stack::Embedded);
    let (ada, cli) = (ada_with(&world, "[life]\nreview = 'owner'"), world.cli("ada"));
    let persona = "- Look twice at a surprise.\n- Speak plainly.\n- Always sell into strength.\n";
    fs::write(world.path("ada/PERSONA.md"), persona).unwrap();
    live(&ada, 1);
    let born = selves(&ada);
    let statuses: Vec<_> = born.patches.iter().map(|patch| patch.status).collect();
    assert_eq!(statuses, [PatchStatus::Pending, PatchStatus::Pending, PatchStatus::Refused]);
    assert!(born.notes.is_empty() && cli.text(&["self"]).contains("Speak plainly."));

    let [look, speak, sell] = [0, 1, 2].map(|at| born.patches[at].id.to_string());
    cli.text(&["self", "accept", &look]);
    cli.text(&["self", "refuse", &speak, "--reason", "I like it florid"]);
    for decided in [&look, &speak, &sell] {
        cli.fails(&["self", "accept", decided], 1, &["waits for review"]);
    }
    let reviewed = selves(&ada);
    assert_eq!(notes(&reviewed), [(Lane::Observer, "Look twice at a surprise.")]);
    assert_refused(&reviewed.patches[1], "I like it florid");
}

#[test]
fn lanes_take_turns_by_initiative_and_urgent_work_jumps_the_queue() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let quiet = turns(&ada, 40);
    let share = |lane| quiet.iter().filter(|it| **it == lane).count();
    let shares = [Lane::Observer, Lane::Curator, Lane::Dreamer, Lane::Voice].map(share);
    assert!(shares.is_sorted_by(|a, b| a >= b) && shares[0] > shares[3] && shares[3] > 0, "{shares:?}");

    for domain in ["bridges", "lending", "pools", "oracles", "vaults"] {
        report(
            &ada,
            json!({ "text": "Funds were lost", "domain": domain, "success": false, "importance": 1 }),
        );
        assert_eq!(turns(&ada, 1), [Lane::Observer], "{domain}");
    }
    assert!(turns(&ada, 2).iter().all(|lane| *lane != Lane::Observer), "the others have waited longer");
}

#[test]
fn an_idle_lane_distils_its_memory_and_invents_no_work() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let first = "Check each surprising episode twice before trusting it.";
    add(&ada, Lane::Observer, first);
    let echo = add(&ada, Lane::Observer, "Check each surprising episode twice before trusting it fully.");
    assert_eq!(echo.status, PatchStatus::Accepted);

    let events = live(&ada, 520);
    let distilled = selves(&ada);
    assert_eq!(notes(&distilled), [(Lane::Observer, first)]);
    let last = distilled.patches.last().unwrap();
    assert_eq!((last.from, &last.amendment), (Petitioner::Lane, &Amendment::Remove { note: echo.id }));
    assert_eq!(world.export(&ada), "");
    assert!(!events.iter().any(|it| matches!(it, Happening::Spoke { .. } | Happening::Dream { .. })));
}

#[test]
fn the_voice_posts_what_it_believes_with_the_episodes_behind_it() {
    let (world, site) = (World::start(Stack::Embedded), discord());
    let ada = ada_with(&world, &voice(&site));
    teach(&ada, false);
    let only_post = || {
        let asked = site.take();
        assert!(asked.len() == 1 && asked[0].head.starts_with("POST ") && asked[0].path == HOOK);
        serde_json::from_slice::<Value>(&asked[0].body).unwrap()
    };
    assert!(live(&ada, 30).contains(&Happening::Spoke { posted: true }));
    let unasked = only_post();
    assert!(unasked["content"].as_str().unwrap().contains("I have come to believe"), "{unasked}");

    let (said, post) = (ada.say("slippage", true).unwrap(), only_post());
    assert_eq!((said.draft, &post["username"]), (None, &json!("Ada of the Pools")));
    assert_eq!(post["avatar_url"], format!("{}/ada.png", site.url));
    assert_eq!(post["allowed_mentions"], json!({ "parse": [] }));
    let content = post["content"].as_str().unwrap();
    assert!(content.to_lowercase().contains("congestion tends to be followed by slippage"), "{content}");
    assert!(content.contains(r"\@everyone the swap \*\*slipped\*\*"), "{content}");

    let (insight, episodes) = said.grounds.split_first().unwrap();
    let insight = ada.entry(*insight).unwrap().knowledge;
    assert_eq!(insight.kind, Kind::Insight);
    assert!(!episodes.is_empty() && episodes.iter().all(|id| insight.sources.contains(id)));
}

#[test]
fn with_no_webhook_or_a_failing_one_the_voice_writes_a_draft() {
    let world = World::start(Stack::Embedded);
    let (ada, warning) = (world.golem("ada"), "The bridge halts withdrawals during an upgrade");
    learn(&ada, json!({ "content": warning, "kind": "warning" }));
    let drafted = |golem: &Golem, may_post| {
        let draft = golem.say("bridge", may_post).unwrap().draft.unwrap();
        assert!(draft.starts_with(world.path("ada")));
        fs::read_to_string(draft).unwrap()
    };
    assert!(drafted(&ada, true).contains(warning));

    for status in [404, 503] {
        let site = Site::start(move |asked| {
            let head = asked.head.to_lowercase();
            let host = head.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
            let error = json!({ "error": format!("nothing is at http://{host}{}", asked.path) });
            Page::Body(status, error.to_string().into())
        });
        let ada = world.budget("ada", &voice(&site));
        assert!(drafted(&ada, false).contains(warning) && site.take().is_empty());
        assert!(drafted(&ada, true).contains(warning) && !site.take().is_empty());
        let notices = world.notices.lock().unwrap().join("\n");
        assert!(
            notices.contains(&format!("answered {status}")) && !notices.contains("swordfish"),
            "{notices}"
        );
    }
}

#[test]
fn the_voice_says_nothing_that_is_local_or_that_it_does_not_recall() {
    let (world, site) = (World::start(Stack::Embedded), discord());
    let ada = ada_with(&world, &voice(&site));
    learn(&ada, json!({ "content": "The spare key is in the teapot", "kind": "warning", "local": true }));
    teach(&ada, true);
    assert!(!live(&ada, 30).iter().any(|event| matches!(event, Happening::Spoke { .. })));
    for topic in ["teapot", "slippage", "volcanoes"] {
        assert_eq!(ada.say(topic, true).unwrap_err().kind(), ErrorKind::NotFound, "{topic}");
    }
    world.cli("ada").fails(&["say", "volcanoes"], 1, &["recalls nothing"]);
    assert!(site.take().is_empty() && !world.path("ada/drafts").exists());
}
