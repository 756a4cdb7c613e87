//! How a Sleepwalker's dreams differ.

use golem::Golem;
use serde_json::{from_value, json};

use super::replay::{sleepwalker, told};
use crate::support::{Page, Site, Stack, World};

/// Episodes whose outcome follows from three signals together, which only a dream suggests.
fn puzzle(golem: &Golem, domain: &str) {
    for case in 0..40 {
        let bits = [0, 1, 2].map(|bit| case >> bit & 1);
        let signals: Vec<_> =
            bits.iter().zip(["gas", "depth", "hour"]).map(|(bit, name)| format!("{name} {bit}")).collect();
        let episode =
            json!({ "domain": domain, "signals": signals, "success": bits.iter().sum::<i32>() % 2 == 0 });
        golem.report(&from_value(episode).unwrap()).unwrap();
    }
}

#[test]
fn over_fifteen_open_hypotheses_call_for_one_dream() {
    let world = World::start(Stack::Embedded);
    let ada = sleepwalker(&world, "ada", "");
    let mut heart = ada.heart().unwrap();
    for pool in 1..=6 {
        puzzle(&ada, &format!("pool {pool}"));
        assert_eq!(ada.dream().unwrap().unwrap().staged.len(), 3);
        (0..6).for_each(|_| _ = heart.tick().unwrap());
        assert_eq!(told(&ada, "dream_triggered").len(), usize::from(pool == 6));
    }
    (0..10).for_each(|_| _ = heart.tick().unwrap());
    let [only] = &told(&ada, "dream_triggered")[..] else { panic!("it is called for once") };
    assert_eq!(only["trigger"], "hypothesis_density");
}

#[test]
fn two_fifths_of_the_reasoners_budget_are_kept_for_dreams() {
    let reply = json!({ "content": [{ "type": "text", "text": "{}" }], "usage": { "input_tokens": 100_000, "output_tokens": 0 } });
    let (world, site) =
        (World::start(Stack::Embedded), Site::start(move |_| Page::Body(200, reply.to_string().into())));
    sleepwalker(&world, "ada", "");
    let settings = format!(
        "phenotype = 'sleepwalker'\n[reasoner]\nprovider = 'anthropic'\nmodel = 'small'\nurl = '{}/v1'",
        site.url
    );
    std::fs::write(world.path("ada/golem.toml"), settings).unwrap();
    let ada = Golem::open(world.settings("ada")).unwrap();

    // Each answer costs 0.10, of the 0.40 a day that background work has.
    for _ in 0..5 {
        ada.predict(&from_value(json!({ "text": "Is this pool safe?", "stakes": 0.5 })).unwrap()).unwrap();
    }
    assert_eq!(site.take().len(), 3);
    puzzle(&ada, "pool");
    ada.dream().unwrap();
    assert_eq!(site.take().len(), 1);
}
