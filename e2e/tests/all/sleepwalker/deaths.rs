//! Death studies.

use crate::lethe::{commons, member, published};
use golem::{ArtifactState, BackupOptions, Farewell, Golem, Offer, QueryTrigger, Ware};
use serde_json::json;
use shared_proto::api::LetheQuery;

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

#[test]
fn lethes_bloodstains_count_as_deaths_and_its_other_entries_do_not() {
    let world = commons(Stack::Embedded, &[]);
    let ada = sleepwalker(&world, "ada", "");
    for (name, dies, words) in [
        ("bo", true, "A stale oracle liquidates the healthy"),
        ("cy", true, "Never borrow against a stale oracle"),
        ("dee", true, "Any stale oracle invites an attack at weekends"),
        ("eve", false, "One stale oracle is no reason to leave"),
    ] {
        let api = member(&world, name);
        if dies {
            die(&Golem::open(world.settings(&format!("{name}-golem"))).unwrap(), "age", "Nothing");
        }
        published(&world, &api, "lending", words);
    }
    let question = LetheQuery { q: "stale oracle".into(), ..LetheQuery::default() };
    assert_eq!(
        ada.lethe(None).unwrap().consult(QueryTrigger::KnowledgeGap, &question, false).unwrap().value.learned,
        4
    );
    sync(&ada);
    let text = ada.artifacts().unwrap().remove(0).artifact.text;
    assert!(text.contains("Lethe's bloodstains (3)") && text.contains("“stale oracle” (3)"), "{text}");
}
