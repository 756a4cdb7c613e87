//! Episodes become knowledge, with no model.

use golem::{BackupOptions, Farewell, Golem};
use shared_proto::{
    grimoire::{Kind, Status},
    life::Report,
};

use super::habitat::{Habitat, Score, believed};
use crate::support::{Stack, World, sync};

const TICKS: u64 = 5_000;
/// Ticks over which an accuracy is taken, and how near its parent's a golem's must be.
const STRETCH: u64 = 200;
const NEAR: f64 = 0.05;

/// The end of the first stretch in which it was that accurate.
fn reached(score: &Score, accuracy: f64, lived: u64) -> Option<u64> {
    (STRETCH..=lived).step_by(50).find(|end| score.between(end - STRETCH, *end) >= accuracy - NEAR)
}

/// `STYX_TEST_WORLDS` says how many worlds to live in.
#[test]
fn a_golem_finds_what_was_planted_drops_what_reverses_and_gives_its_heir_a_head_start() {
    for seed in 1..=std::env::var("STYX_TEST_WORLDS").map_or(1, |count| count.parse().unwrap()) {
        let world = World::start(Stack::Embedded);
        let (ada, mut habitat) = (world.golem("ada"), Habitat::new(seed, seed));
        let blank = habitat.live(&ada, &mut ada.heart().unwrap(), TICKS);
        let ((found, false_ones), planted) = (habitat.judge(&ada), habitat.planted.len());
        let accuracy = blank.between(TICKS - 1_000, TICKS);
        let blank_took = reached(&blank, accuracy, TICKS).unwrap();

        ada.die(Farewell::new("old age"), BackupOptions::default()).unwrap();
        let (bo, mut habitat) = (world.heir("bo", "ada").unwrap().0, Habitat::new(seed, seed + 1_000));
        let mut heart = bo.heart().unwrap();
        let heir_took = reached(&habitat.live(&bo, &mut heart, 400), accuracy, 400);

        let (old, mut ticks) = (habitat.planted[1].0.clone(), 0);
        assert!(believed(&bo).contains(&old));
        habitat.reverse(1);
        while believed(&bo).contains(&old) && ticks < TICKS {
            habitat.live(&bo, &mut heart, 50);
            ticks += 50;
        }
        println!(
            "world {seed}: found {} of {planted}, {} false, accuracy {accuracy:.2}, reached in {blank_took} ticks blank and \
             {heir_took:?} as an heir, a reversal demoted in {ticks}",
            found.len(),
            false_ones.len(),
        );
        assert!(found.len() * 10 >= planted * 9, "{found:?}");
        assert!(false_ones.len() * 10 < found.len() + false_ones.len(), "{false_ones:?}");
        assert!(heir_took.is_some_and(|took| took * 2 < blank_took));
        assert!(ticks < TICKS);
    }
}

/// Swaps that slip when gas is high, or the other way round, among others that do not.
fn trade(golem: &Golem, count: usize, slips_when_high: bool) {
    for at in 0..count {
        let (mut report, is_high) = (Report::default(), at % 4 == 0);
        (report.domain, report.signals) =
            (Some("swaps".into()), vec![if is_high { "Gas_High" } else { "busy" }.into()]);
        let slips = is_high && slips_when_high;
        (report.outcome, report.pnl) =
            (Some(if slips { "slippage" } else { "filled" }.into()), Some(if slips { -9.0 } else { 1.0 }));
        golem.report(&report).unwrap();
    }
    golem.curate().unwrap();
}

#[test]
fn an_insight_cites_its_episodes_becomes_a_rule_beside_the_owners_and_takes_it_along_when_it_falls() {
    let world = World::start(Stack::Embedded);
    let (ada, sibling, path) = (world.golem("ada"), world.golem("bo"), world.path("ada/PLAYBOOK.md"));
    let mine = "# Mine\r\n\r\n- Never borrow on a Sunday.\r\n";
    std::fs::write(&path, mine).unwrap();
    let slippage =
        || ada.insights().unwrap().into_iter().find(|it| it.knowledge.content.contains("slippage")).unwrap();

    trade(&ada, 40, true);
    let first = slippage();
    assert_eq!(first.knowledge.content, "In swaps, gas high tends to be followed by slippage.");
    assert_eq!((first.knowledge.status, first.knowledge.confidence), (Status::Candidate, 0.5));
    assert!(first.knowledge.sources.len() >= 3);
    assert!(
        first.knowledge.sources.iter().all(|id| ada
            .entry(*id)
            .unwrap()
            .knowledge
            .content
            .contains("slippage"))
    );
    sync(&ada);
    sync(&sibling);
    assert_eq!(world.export(&sibling), "");

    trade(&ada, 40, true);
    assert_eq!(slippage().knowledge.status, Status::Active);
    assert!(
        ada.history(first.id)
            .unwrap()
            .confidence_changes
            .iter()
            .any(|it| it.to > it.from && it.reason.contains("supported"))
    );
    let playbook = std::fs::read_to_string(&path).unwrap();
    assert!(
        playbook.starts_with(mine)
            && playbook.contains("- In swaps, given gas high, guard against slippage."),
        "{playbook}"
    );
    sync(&ada);
    sync(&sibling);
    let heard = sibling.recall("gas high slippage", 20).unwrap();
    for kind in [Kind::Insight, Kind::Heuristic, Kind::CausalLink] {
        assert!(heard.iter().any(|hit| hit.entry.knowledge.kind == kind), "{kind}");
    }
    assert!(heard.iter().all(|hit| hit.entry.knowledge.kind != Kind::Episode));

    std::fs::write(&path, playbook + "- Ask me before a large swap.\r\n").unwrap();
    trade(&ada, 100, false);
    assert_eq!(slippage().knowledge.status, Status::Deprecated);
    let playbook = std::fs::read_to_string(&path).unwrap();
    assert!(
        playbook.starts_with(mine) && playbook.contains("Ask me before") && !playbook.contains("slippage"),
        "{playbook}"
    );
    let by_curator: Vec<_> = ada.playbooks().unwrap().iter().map(|version| version.tick.is_some()).collect();
    assert_eq!(by_curator, [false, true, false, true]);

    (0..8).for_each(|_| trade(&ada, 40, false));
    assert_eq!(slippage().knowledge.status, Status::Archived);
    ada.die(Farewell::new("old age"), BackupOptions::default()).unwrap();
    assert!(ada.testaments().unwrap()[0].wrong.contains(&first.id));
}
