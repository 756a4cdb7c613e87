//! Death studies.

use golem::{ArtifactState, BackupOptions, Farewell, Golem, Offer, Ware};
use serde_json::json;

use super::replay::{sleepwalker, told};
use crate::support::{Stack, World, learn, sync, usdc};

fn die(golem: &Golem, cause: &str, mistake: &str) {
    learn(golem, json!({ "content": mistake, "status": "deprecated" }));
    learn(
        golem,
        json!({ "content": "Our secret weapon never fails", "status": "deprecated", "local": true }),
    );
    assert!(golem.die(Farewell::new(cause), BackupOptions::default()).unwrap().delivery.obstacle.is_none());
}

#[test]
fn a_study_counts_the_owners_deaths_and_bought_ones_quotes_none_and_is_judged_by_the_next() {
    let world = World::start(Stack::Embedded);
    let ada = sleepwalker(&world, "ada", "");
    die(&world.golem("bo"), "liquidated on a Sunday", "A stale oracle is harmless at 0x1234");
    die(&world.golem("cy"), "Liquidation", "I can borrow against a stale oracle");
    sync(&ada);
    assert_eq!(ada.artifacts().unwrap(), []);

    let stranger = world.strangers_golem("dee");
    die(&stranger, "its vault was hacked", "Nobody would game a stale oracle");
    let archive = stranger
        .market()
        .unwrap()
        .sell(&Ware::DeathArchive, Offer::new("How it died", usdc("0.05")))
        .unwrap();
    ada.market().unwrap().buy(archive.id, None, None).unwrap();
    sync(&ada);
    sync(&ada);
    let [study] = &ada.artifacts().unwrap()[..] else { panic!("there is one study") };
    let text = &study.artifact.text;
    assert!(
        ["3 deaths", "bought Death Archives (1)", "liquidation (2), an exploit (1)", "“stale oracle” (3)"]
            .iter()
            .all(|words| text.contains(words)),
        "{text}"
    );
    assert!(["secret", "Sunday", "0x1234", "Nobody"].iter().all(|words| !text.contains(words)), "{text}");
    assert_eq!(
        (study.state, ada.market().unwrap().listing(study.listing.unwrap()).unwrap().terms.base_price),
        (ArtifactState::Listed, usdc("0.10"))
    );
    assert_eq!(told(&ada, "death_study_extracted")[0]["deaths"], 3);

    die(&world.golem("eve"), "liquidated again", "Leverage is free");
    sync(&ada);
    let verdicts: Vec<_> =
        ada.artifacts().unwrap().iter().map(|kept| kept.verdict.map(|it| it.held)).collect();
    assert_eq!(verdicts, [Some(Some(true)), None]);
}
