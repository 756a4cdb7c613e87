//! `golem owner move`: from one Styx to another.

use std::fs;

use golem::{Golem, MoveOptions, Owner};
use serde_json::json;
use shared_proto::money::Usdc;

use crate::support::{Stack, World, contents, learn, noise, sync};

on_both_stacks![all_that_was_sealed_opens_at_the_new_server];

fn all_that_was_sealed_opens_at_the_new_server(stack: Stack) {
    let (old, new) = (World::start(Stack::Embedded), World::start(stack));
    let [ada, _, cy, dee] = ["ada", "bo", "cy", "dee"].map(|name| old.golem(name));
    for (golem, content) in
        [(&cy, "Cy knew the bridge"), (&dee, "Dee knew the pool"), (&ada, "Ada knows gas")]
    {
        learn(golem, json!({ "content": content }));
        sync(golem);
    }
    old.cli("dee").text(&["die"]);
    old.owner().revoke(&"cy".parse().unwrap()).unwrap();
    learn(&ada, json!({ "content": "Ada knows more" }));
    sync(&ada);
    fs::write(old.path("big"), noise(100_000)).unwrap();
    let cli = old.cli("ada");
    cli.text(&["vault", "put", "big"]);

    let moving = ["owner", "--owner-key", "alice.key", "move", &new.url];
    let planned = cli.json(&[&moving[..], &["--dry-run"]].concat());
    cli.fails(&[&moving[..], &["--max-spend", "0.001"]].concat(), 1, &["--max-spend"]);
    assert_eq!(new.audit()["money"]["received"], "0");
    let moved = cli.json(&moving);
    assert_eq!([&moved["copied"], &moved["cost"]], [&planned["copied"], &planned["cost"]]);
    assert_eq!((&moved["golems"], &moved["redirected"]), (&json!(["ada", "bo"]), &json!("ada")));
    let again = cli.json(&moving);
    assert_eq!(
        [&again["copied"], &again["cost"], &again["already_there"]],
        [&json!(0), &json!("0"), &moved["copied"]]
    );

    // Ada's home was told. Bo, who had heard nothing, hears it all there.
    let ada = cli.with("BARDO_STYX_URL", "");
    ada.text(&["remember", "Ada knows the new server"]);
    ada.text(&["sync"]);
    ada.text(&["verify"]);
    let there = |home: &str| old.cli(home).with("BARDO_STYX_URL", &new.url);
    there("bo").text(&["sync"]);
    assert_eq!(contents(&there("bo").json(&["recall", "knew knows"])).len(), 5);
    there("cy").fails(&["sync"], 1, &["revoked"]);
    there("heir").text(&["init", "--owner-key", "alice.key", "--name", "heir", "--inherit", "dee"]);
    assert_eq!(contents(&there("heir").json(&["recall", "pool"])), ["Dee knew the pool"]);
    there("twin").init("twin").text(&["restore", "--golem", "ada"]);
    assert_eq!(there("twin").text(&["export"]).lines().count(), 5);

    assert_eq!(old.cli("nobody").json(&moving)["copied"], 0);

    // The old server has not heard of the newer golems, so there is no going back unawares.
    old.cli("bo").fails(&["sync"], 1, &["not a continuation"]);
    new.assert_audit_is_clean();
}

#[test]
fn an_account_moves_with_its_rekeys_and_needs_the_wallets_that_it_had() {
    let (old, new) =
        (World::start(Stack::Embedded), World::with(Stack::Embedded, &[("STYX_PAYMENTS", "free")]));
    let ada = old.golem("ada");
    old.learn_and_back_up(&ada, "Under the first root");
    old.cli("nobody").text(&["owner", "--owner-key", "alice.key", "rekey", "--new-owner-key", "second.key"]);
    old.learn_and_back_up(&ada, "Under the second");

    let mut options = MoveOptions::default();
    let moving = |options: &MoveOptions| {
        Owner::move_to(old.settings("nobody"), &old.credential("second"), &new.url, options)
    };
    assert!(moving(&options).unwrap_err().to_string().contains("--earlier-key"));
    options.earlier_keys.push(old.path("alice.key"));
    let moved = moving(&options).unwrap();
    assert_eq!((moved.copied, moved.cost), (2, Usdc::ZERO));

    let mut settings = old.settings("ada");
    settings.url = Some(new.url.clone());
    sync(&Golem::open(settings).unwrap());
    old.cli("ada").with("BARDO_STYX_URL", &new.url).text(&["verify"]);
}

#[test]
fn an_account_that_is_there_already_is_left_alone() {
    let (old, new) = (World::start(Stack::Embedded), World::start(Stack::Embedded));
    let ada = old.cli("ada").init("ada");
    let bo = old.cli("bo").with("BARDO_STYX_URL", &new.url).init("bo");
    ada.fails(&["owner", "move", &new.url], 1, &["no copy of this one", "golem enrol"]);
    ada.fails(&["owner", "move", &old.url], 1, &["is the server that this home uses"]);
    assert!(!bo.text(&["owner", "list"]).contains("ada"));
}
