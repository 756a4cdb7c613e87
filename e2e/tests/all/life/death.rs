//! How a life ends, and what outlasts a kill, an outage and the loss of the home.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use golem::{BackupOptions, ErrorKind, Farewell, Golem, RunOptions, Settings, Synced};
use serde_json::json;
use shared_proto::{
    api::VaultEntry,
    grimoire::Provenance,
    ids::{Bytes32, EntryId},
    life::{DeathPhase, Happening, LifeEvent},
    sealed::ObjectType,
};

use super::api::{Running, beat, events_after, report};
use crate::support::{Dice, Proxy, Stack, World, contains, eventually, learn, sync, usdc};

/// Its roll is under the hazard at tick 7, and not before.
const UNLUCKY: u64 = 96_022;
/// Its roll is over the hazard for 20,000 ticks.
const LUCKY: u64 = 1;
/// A bundle costs more than this has over the reserve.
const MEAGRE: &str = "endowment = 0.301";

const ECONOMIC: &str = "credit exhaustion";
const EPISTEMIC: &str = "epistemic senescence";
const STOCHASTIC: &str = "stochastic death";
const RETIRED: &str = "its owner retired it";
/// Each cause, and the last tick of the life that [`doomed`] leads to it.
const ENDS: [(&str, u64); 4] = [(ECONOMIC, 1), (EPISTEMIC, 500), (STOCHASTIC, 7), (RETIRED, 3)];

const KEEPSAKES: [ObjectType; 3] = [ObjectType::Playbook, ObjectType::State, ObjectType::DreamJournal];

/// Enrols ada, with these lines under `[life]`.
fn born(world: &World, life: &str) -> Golem {
    world.golem("ada");
    world.budget("ada", &format!("top_up = 0\n[life]\n{life}"))
}

fn lesson(golem: &Golem) -> EntryId {
    learn(golem, json!({ "content": "The ferry leaves at dawn", "confidence": 0.9 }))
}

/// Often enough to take its fitness from 0.5 to under 0.35.
fn keep_missing(golem: &Golem) {
    let situation = serde_json::from_value(json!({ "signals": ["dawn"], "expect": "rise" })).unwrap();
    let resolution = serde_json::from_value(json!({ "outcome": "fall" })).unwrap();
    for _ in 0..40 {
        let prediction = golem.predict(&situation).unwrap();
        assert_eq!(golem.resolve(prediction.id, &resolution).unwrap().hit, Some(false));
    }
}

/// A mortal ada that is bound for this end, and what it has learned since its last backup.
fn doomed(world: &World, cause: &str) -> (Golem, EntryId) {
    let seed = if cause == STOCHASTIC { UNLUCKY } else { LUCKY };
    let endowment = if cause == ECONOMIC { MEAGRE } else { "" };
    let ada = born(world, &format!("mortal = true\nseed = {seed}\n{endowment}"));
    world.learn_and_back_up(&ada, "Backups cost money");
    if cause == EPISTEMIC {
        keep_missing(&ada);
    }
    let lesson = lesson(&ada);
    (ada, lesson)
}

fn behind(world: &World, proxy: &Proxy) -> Settings {
    let mut settings = world.settings("ada");
    settings.url = Some(proxy.url.clone());
    settings
}

fn hurried(ticks: Option<u64>) -> RunOptions {
    let mut options = RunOptions::default();
    (options.interval, options.ticks) = (Duration::ZERO, ticks);
    options
}

fn run(golem: &Golem, ticks: u64) -> Synced {
    golem.run(&hurried(Some(ticks)), |_| {}).unwrap()
}

fn stored(golem: &Golem, object_type: ObjectType) -> Vec<VaultEntry> {
    golem.vault_entries(Some(golem.name()), Some(object_type)).unwrap()
}

fn phase(golem: &Golem) -> Option<DeathPhase> {
    golem.snapshot().unwrap().mortality.death.map(|death| death.phase)
}

/// It went through each phase once, left one testament, and an heir starts from that.
#[track_caller]
fn assert_legacy(world: &World, ada: &Golem, (cause, ticks): (&str, u64), lesson: EntryId) {
    use DeathPhase::{Acceptance, Done, Legacy, LifeReview, Settlement};
    let told = events_after(ada, 0).into_iter().filter_map(|event| match event.what {
        Happening::Death { phase } => Some(phase),
        _ => None,
    });
    assert_eq!(told.collect::<Vec<_>>(), [Acceptance, Settlement, LifeReview, Legacy, Done], "{cause}");
    assert_eq!(
        (stored(ada, ObjectType::Testament).len(), ada.snapshot().unwrap().tick),
        (1, ticks),
        "{cause}"
    );
    assert_eq!(ada.entry(lesson).unwrap().provenance, Provenance::Own);

    let (bo, inherited) = world.heir("bo", "ada").unwrap();
    let [testament] = &bo.testaments().unwrap()[..] else { panic!("{cause}: not one testament") };
    assert_eq!((testament.cause.as_str(), testament.settlement.as_ref().unwrap().ticks), (cause, ticks));
    assert!(testament.learned.contains(&lesson), "{cause}");
    assert_eq!((inherited.generation, bo.entry(lesson).unwrap().provenance), (2, Provenance::Predecessor));
    assert!(beat(&bo, 1) && bo.snapshot().unwrap().tick == 1, "{cause}");
}

#[test]
fn each_cause_of_death_ends_with_a_testament_that_an_heir_inherits() {
    for end @ (cause, ticks) in ENDS {
        let world = World::start(Stack::Embedded);
        let (ada, lesson) = doomed(&world, cause);
        let delivery = if cause == RETIRED {
            run(&ada, ticks);
            ada.die(Farewell::new(cause), BackupOptions::default()).unwrap().delivery
        } else {
            run(&ada, ticks + 10).delivery
        };
        assert!(delivery.obstacle.is_none(), "{cause}: {:?}", delivery.obstacle);
        assert_legacy(&world, &ada, end, lesson);
        world.assert_audit_is_clean();
    }
}

#[test]
fn with_styx_down_each_death_leaves_its_testament_to_the_next_sync() {
    for end @ (cause, ticks) in ENDS {
        let world = World::start(Stack::Embedded);
        let ((ada, lesson), proxy) = (doomed(&world, cause), Proxy::to(&world.url));
        proxy.set_down(true);
        let cut_off = Golem::open(behind(&world, &proxy)).unwrap();
        let delivery = if cause == RETIRED {
            assert!(beat(&cut_off, ticks));
            cut_off.die(Farewell::new(cause), BackupOptions::default()).unwrap().delivery
        } else {
            run(&cut_off, ticks + 10).delivery
        };
        assert_eq!(delivery.obstacle.map(|error| error.kind()), Some(ErrorKind::Unreachable), "{cause}");
        assert_eq!((phase(&ada), stored(&ada, ObjectType::Testament).len()), (Some(DeathPhase::Legacy), 0));

        proxy.set_down(false);
        sync(&cut_off);
        assert_legacy(&world, &ada, end, lesson);
    }
}

#[test]
fn a_run_whose_golem_has_died_waits_until_styx_has_the_legacy() {
    let world = World::start(Stack::Embedded);
    let ((ada, lesson), proxy) = (doomed(&world, STOCHASTIC), Proxy::to(&world.url));
    proxy.set_down(true);
    let (settings, tries) = (behind(&world, &proxy), Arc::new(AtomicUsize::new(0)));
    let counted = tries.clone();
    let running = std::thread::spawn(move || {
        let count = |synced: &Synced| {
            let waits = synced.delivery.waiting.iter().any(|it| it.object_type == ObjectType::Testament);
            counted.fetch_add(waits.into(), Ordering::SeqCst);
        };
        Golem::open(settings).unwrap().run(&hurried(None), count).unwrap()
    });
    eventually("it has tried twice", || tries.load(Ordering::SeqCst) >= 2 || running.is_finished());
    assert!(!running.is_finished() && phase(&ada) == Some(DeathPhase::Legacy));

    proxy.set_down(false);
    eventually("it rests", || running.is_finished());
    assert!(running.join().unwrap().delivery.obstacle.is_none());
    assert_legacy(&world, &ada, (STOCHASTIC, 7), lesson);
}

#[test]
fn a_golem_that_is_not_mortal_outlives_all_three_clocks() {
    let world = World::start(Stack::Embedded);
    let ada = born(&world, &format!("seed = {UNLUCKY}\n{MEAGRE}"));
    world.learn_and_back_up(&ada, "Backups cost money");
    keep_missing(&ada);
    assert!(beat(&ada, 510));
    let clocks = ada.snapshot().unwrap().mortality;
    assert!(clocks.means.is_some_and(|means| means.remaining < means.reserve), "{clocks:?}");
    assert_eq!((clocks.mortal, clocks.senescent_ticks, clocks.death), (false, 510, None));
    lesson(&ada);
    assert!(ada.testaments().unwrap().is_empty());
}

#[test]
fn the_economic_clock_counts_real_funds() {
    let world = World::start(Stack::Embedded);
    let ada = born(&world, &format!("mortal = true\nseed = {LUCKY}"));
    let (lesson, wallet) = (lesson(&ada), || ada.funds().unwrap().wallet.unwrap());
    assert!(beat(&ada, 1));
    sync(&ada);
    assert!(beat(&ada, 1));
    let means = ada.snapshot().unwrap().mortality.means.unwrap();
    assert_eq!([means.first, means.remaining], [wallet(); 2]);

    // It runs dry during a pause, and is given more before it wakes.
    ada.top_up(usdc("99"), None).unwrap();
    world.credit().withdraw(usdc("99"), None).unwrap();
    sync(&ada);
    world.credit().top_up(usdc("5"), None).unwrap();
    assert!(beat(&ada, 1));

    world.pass(std::time::Duration::from_secs(60));
    world.credit().withdraw(usdc("5"), None).unwrap();
    sync(&ada);
    assert!(!beat(&ada, 1));
    sync(&ada);
    assert_legacy(&world, &ada, (ECONOMIC, 4), lesson);
}

#[test]
fn on_a_free_server_the_economic_clock_is_off() {
    let world = World::with(Stack::Embedded, &[("STYX_PAYMENTS", "free")]);
    let ada = born(&world, &format!("mortal = true\nseed = {LUCKY}\n{MEAGRE}"));
    lesson(&ada);
    assert!(beat(&ada, 1));
    sync(&ada);
    assert!(beat(&ada, 3));
    let clocks = ada.snapshot().unwrap().mortality;
    assert_eq!((clocks.mortal, clocks.means, clocks.economic), (true, None, 1.0));
}

#[test]
fn a_death_that_is_killed_is_finished_by_the_next_command_with_one_testament() {
    use DeathPhase::{Acceptance, Legacy, LifeReview, Settlement};
    let mut dice = Dice(Bytes32::sha256("interrupted"));
    let finishers: [&[&str]; 3] = [&["run", "--ticks", "1"], &["sync"], &["die", "--cause", "another"]];
    let moments =
        [(Acceptance, 1), (Settlement, 1), (LifeReview, 1), (Legacy, 20), (Legacy, 80), (Legacy, 250)];
    for ((from, within), finisher) in moments.into_iter().zip(finishers.into_iter().cycle()) {
        let world = World::start(Stack::Embedded);
        let ((ada, lesson), cli) = (doomed(&world, RETIRED), world.cli("ada"));
        assert!(beat(&ada, 3));
        for _ in 0..10 {
            report(&ada, "dusk", "calm");
        }
        let mut dying = Running::start(&cli, &["die", "--cause", RETIRED]);
        // A phase is over sooner than `eventually` looks again.
        while phase(&ada) < Some(from) && !dying.has_ended() {
            std::thread::sleep(Duration::from_micros(200));
        }
        std::thread::sleep(Duration::from_millis(dice.below(within) as u64));
        drop(dying);

        // Styx may still be at work on the last request of the one that was killed.
        eventually("it is finished", || cli.run(finisher).status.success());
        assert_legacy(&world, &ada, (RETIRED, 3), lesson);
        assert_eq!(ada.testaments().unwrap()[0].settlement.as_ref().unwrap().episodes, 10);
    }
}

#[test]
fn a_kill_at_any_tick_loses_no_episode_tick_or_event() {
    let world = World::start(Stack::Embedded);
    let (ada, cli, mut dice) = (world.golem("ada"), world.cli("ada"), Dice(Bytes32::sha256("killed")));
    let tick = || ada.snapshot().unwrap().tick;
    let (mut acknowledged, mut events) = (Vec::new(), Vec::<LifeEvent>::new());
    let mut follow = || events.extend(events_after(&ada, events.len() as u64));
    for _ in 0..5 {
        let (before, mut running) = (tick(), Running::start(&cli, &["run", "--interval", "0"]));
        eventually("it ticks again", || tick() > before);
        let (fatal, mut seen) = (dice.below(12), before);
        for number in 0..12 {
            if number == fatal {
                follow();
                seen = tick();
                running.0.kill().unwrap();
            }
            acknowledged.push(report(&ada, ["dawn", "dusk"][number % 2], ["rise", "fall"][dice.below(2)]));
        }
        drop(running);
        assert!(seen > before && tick() >= seen);
    }
    assert!(beat(&ada, 1));
    follow();

    let now = Golem::open(world.settings("ada")).unwrap().snapshot().unwrap();
    assert!(events.iter().map(|event| event.sequence).eq(1..=now.sequence));
    let ticks = events.iter().filter(|event| matches!(event.what, Happening::Tick { .. }));
    assert!(ticks.map(|event| event.tick).eq(1..=now.tick));
    let felt = events.iter().filter_map(|event| match event.what {
        Happening::Episode { id, .. } => Some(id),
        _ => None,
    });
    assert_eq!(felt.collect::<Vec<_>>(), acknowledged);
    assert!(acknowledged.iter().all(|id| ada.entry(*id).is_ok()));
}

/// Gives it a persona, a playbook, and something to dream of.
fn furnish(world: &World, ada: &Golem) {
    std::fs::write(world.path("ada/PERSONA.md"), "Be xylophrenic about evidence.").unwrap();
    std::fs::write(world.path("ada/PLAYBOOK.md"), "- Sell before the zugzwang\n").unwrap();
    report(ada, "dawn", "rise");
}

#[test]
fn a_run_seals_its_playbook_state_and_dreams_and_an_idle_one_uploads_nothing() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    furnish(&world, &ada);
    assert!(run(&ada, 105).delivery.obstacle.is_none());
    for (object_type, words) in KEEPSAKES.into_iter().zip(["zugzwang", "xylophrenic", "replayed 1 episode"]) {
        let (id, copy) = (stored(&ada, object_type)[0].id, world.path(object_type.as_str()));
        ada.download(id, &copy).unwrap();
        assert!(contains(&std::fs::read(copy).unwrap(), words.as_bytes()), "{object_type}");
        let sealed = world.sealed(id);
        assert!(contains(&sealed, b"STYX") && !contains(&sealed, words.as_bytes()), "{object_type}");
    }

    let outlay = || (world.count("vault_entries"), ada.budget().unwrap().1.total);
    let before = outlay();
    assert!(run(&ada, 10).delivery.obstacle.is_none());
    assert_eq!((outlay(), ada.snapshot().unwrap().tick), (before, 115));
}

#[test]
fn with_no_budget_left_a_run_keeps_its_backup_and_skips_the_rest() {
    let world = World::start(Stack::Embedded);
    world.golem("ada");
    let ada = world.budget("ada", "top_up = 0\ndaily = 0");
    furnish(&world, &ada);
    ada.dream().unwrap().unwrap();
    let waiting = run(&ada, 5).delivery.waiting;
    assert!(!waiting.iter().any(|it| KEEPSAKES.contains(&it.object_type)), "{waiting:?}");
    let counts = || KEEPSAKES.map(|object_type| stored(&ada, object_type).len());
    assert_eq!((counts(), ada.budget().unwrap().1.daily), ([0; 3], usdc("0")));
    assert!(ada.status().unwrap().backed_up);

    sync(&ada);
    assert_eq!(counts(), [1; 3]);
}

#[test]
fn a_restored_golem_goes_on_from_its_tick_with_the_self_that_it_had() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    furnish(&world, &ada);
    assert!(run(&ada, 20).delivery.obstacle.is_none());

    let moved = world.golem("moved");
    std::fs::write(world.path("moved/PERSONA.md"), "Be reckless about evidence.").unwrap();
    moved.restore(ada.name(), None).unwrap();
    let restored = moved.snapshot().unwrap();
    assert_eq!((restored.tick, restored.self_memory), (20, ada.snapshot().unwrap().self_memory));

    assert!(beat(&moved, 1));
    let now = moved.snapshot().unwrap();
    let has = |word: &str| now.self_memory.notes.iter().any(|note| note.text.contains(word));
    assert_eq!((now.tick, has("xylophrenic"), has("reckless")), (21, true, false));
}

#[test]
fn an_heir_that_keeps_to_its_predecessors_playbook_is_warned_once() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let kept = "- Leave a range early\n- Never chase a pump\n";
    std::fs::write(world.path("ada/PLAYBOOK.md"), format!("{kept}- Hedge on Fridays\n")).unwrap();
    ada.die(Farewell::new(RETIRED), BackupOptions::default()).unwrap();
    let (bo, _) = world.heir("bo", "ada").unwrap();
    let standing = || -> Vec<_> {
        bo.generations().unwrap().iter().map(|it| (it.generation, it.divergence, it.alert)).collect()
    };
    assert!(beat(&bo, 999));
    assert_eq!(standing(), [(1, None, false), (2, Some(0.0), false)]);
    assert!(beat(&bo, 10));
    assert_eq!(standing()[1], (2, Some(0.0), true));
    let alerts = events_after(&bo, 0).into_iter().filter_map(|event| match event.what {
        Happening::DivergenceAlert { divergence } => Some((event.tick, divergence)),
        _ => None,
    });
    assert_eq!(alerts.collect::<Vec<_>>(), [(1_000, 0.0)]);

    std::fs::write(world.path("bo/PLAYBOOK.md"), format!("{kept}- Bridge in small amounts\n")).unwrap();
    sync(&bo);
    assert_eq!(standing()[1], (2, Some(0.5), false));
}
