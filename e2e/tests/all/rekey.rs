//! Moving an account to a new root or wallet.

use golem::{BackupOptions, Credential, ErrorKind, Golem, Knowledge, Owner};
use shared_proto::{
    api::{Account, Rekey, Revoke, ToppedUp},
    ids::HexBytes,
    keys::{Root, SecretKey},
    sealed::Opener,
    signed::{Signable, Succession},
};
use styx_server::backends::db::sql;

use crate::support::{Api, Stack, World, usdc};

on_both_stacks![
    a_new_root_keeps_golems_and_backups_and_shuts_out_the_old_code,
    a_new_wallet_takes_the_account_and_its_credit,
    a_leaked_root_cannot_take_the_account,
];

fn a_new_root_keeps_golems_and_backups_and_shuts_out_the_old_code(stack: Stack) {
    let world = World::start(stack);
    let (ada, bo, cy) = (world.golem("ada"), world.golem("bo"), world.golem("cy"));
    let old = world.learn_and_back_up(&bo, "from before");
    let alice = world.api("alice.key", "alice");
    let (leaked, thief) = (alice.root(), Api::sign_in(&world.url, alice.root().signer(), alice.key.clone()));

    // Twice, with a revocation between, while the golems sleep.
    let first = world.owner().rekey(None).unwrap().recovery_code;
    world.owner().revoke(cy.name()).unwrap();
    let code = world.owner().rekey(None).unwrap().recovery_code;
    assert_eq!(thief.get("/entries").send().outcome(), "401 unauthenticated");
    for stale in [leaked.recovery_code(), first.into()] {
        let refusal =
            Owner::connect(world.settings("nobody"), &Credential::RecoveryCode(stale)).err().unwrap();
        assert!(refusal.to_string().contains("a rekey ends"), "{refusal}");
    }

    let new = world.learn_and_back_up(&ada, "from after");
    assert!(
        Opener::new(&world.sealed(new.id)[..], &leaked.keyring(alice.key.address().into(), new.epoch))
            .is_err()
    );
    assert_eq!((old.epoch, new.epoch, cy.status().unwrap().funds.is_none()), (1, 4, true));

    // The new code alone, on a new machine, reads both.
    for (home, name, bundle) in [("di", "bo", old), ("ed", "ada", new)] {
        let (mut settings, mut options) = (world.settings(home), world.options(home));
        settings.owner_dir = world.path(&format!("{home}-owner"));
        (options.owner, options.inherit) =
            (Some(Credential::RecoveryCode(code.clone().into())), Some(name.parse().unwrap()));
        assert_eq!(Golem::init(settings, options).unwrap().1.inherited.unwrap().from.id, bundle.id);
    }
    let cli = world.cli("ada");
    for cli in [cli.with("STYX_OWNER_DIR", "fresh"), cli.with("BARDO_STYX_ENABLED", "false")] {
        assert_eq!(cli.text(&["owner", "recovery-code"]).trim(), code);
    }

    // Not even erasing the account, and opening it from a new machine, brings an old root or key back.
    cli.text(&["owner", "erase", "--yes"]);
    let fresh = world.cli("flo").with("STYX_OWNER_DIR", "another").init("flo");
    assert_eq!(fresh.text(&["owner", "recovery-code"]).trim(), code);
    assert_eq!(fresh.json(&["backup"])["uploaded"][0]["epoch"], 5);
}

fn a_new_wallet_takes_the_account_and_its_credit(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    let bundle = world.learn_and_back_up(&ada, "carried over");
    let (old, new) = (world.api("alice.key", "alice"), world.anonymous());
    old.top_up(usdc("3")).paid().send().ok::<ToppedUp>();
    new.top_up(usdc("2")).paid().send().ok::<ToppedUp>();
    std::fs::write(world.path("new.key"), new.key.expose_hex().as_bytes()).unwrap();
    world.strangers_golem("eve");

    let cli = world.cli("ada");
    cli.fails(&["owner", "rekey", "--new-owner-key", "mallory.key"], 1, &["an account of its own"]);
    cli.fails(
        &["owner", "rekey", "--new-owner-key", &new.key.address().to_string()],
        1,
        &["not its address"],
    );
    assert_eq!(cli.json(&["owner", "rekey", "--new-owner-key", "new.key"])["golems"][0], "ada");
    assert_eq!(old.get("/credit").send().outcome(), "401 unauthenticated");
    cli.fails(&["owner", "withdraw", "1", "--owner-key", "alice.key"], 1, &["moved"]);
    let mut anonymous = old.clone();
    anonymous.token = None;
    assert_eq!(anonymous.top_up(usdc("1")).paid().send().ok::<ToppedUp>().balance, None);
    assert_eq!(new.top_up(usdc("1")).paid().send().ok::<ToppedUp>().balance, Some(usdc("7")));
    assert_eq!(cli.json(&["owner", "withdraw", "7", "--no-wait"])["to"], new.key.address().to_string());

    // A golem that is born offline cannot know of the rekey, and queues under keys that never were the account's.
    let (mut settings, mut options) = (world.settings("bo"), world.options("bo"));
    (settings.enabled, options.owner) = (Some(false), Some(world.credential("new")));
    let bo = Golem::init(settings, options).unwrap().0;
    bo.remember(Knowledge::new("born offline")).unwrap();
    assert_eq!(bo.backup(BackupOptions::default()).unwrap().delivery.waiting.len(), 1);
    let bo = Golem::open(world.settings("bo")).unwrap();
    assert_eq!(bo.flush(None).unwrap().uploaded.len(), 1);
    assert!(ada.verify(Some(bo.name())).unwrap().problems.is_empty());
    assert_eq!(bo.verify(Some(ada.name())).unwrap().checked[0].entry.id, bundle.id);

    // Erasing the account gives the old wallet nothing back, and the new one can start again.
    cli.text(&["owner", "erase", "--yes"]);
    cli.fails(&["owner", "credit", "--owner-key", "alice.key"], 1, &["moved"]);
    cli.text(&["enrol"]);
    cli.text(&["backup"]);
    world.assert_audit_is_clean();
}

fn a_leaked_root_cannot_take_the_account(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    world.learn_and_back_up(&ada, "first contact");
    let (alice, thief) = (world.api("alice.key", "alice"), SecretKey::generate());
    let (leaked, stolen, account) =
        (alice.root(), Root::of_key(&thief, 2), alice.get("/account").send().ok::<Account>());
    let succession = Succession {
        owner: alice.key.address().into(),
        wallet: thief.address(),
        root_signer: stolen.signer().address(),
        root_generation: 2,
    };
    let takeover = Rekey {
        consent: succession.clone().sign(&leaked.signer()).signature,
        charter: succession.charter().sign(&thief),
        succession: succession.sign(&leaked.signer()),
        roster: account.roster.message.rekeying(stolen.sek(2).fingerprint()).unwrap().sign(&stolen.signer()),
        heritage: HexBytes(vec![1]),
        envelopes: [(ada.id(), HexBytes(vec![1]))].into(),
    };
    let by_code = Api::sign_in(&world.url, leaked.signer(), alice.key.clone());
    let outcomes = [&by_code, &alice].map(|api| api.post("/account/rekey").json(&takeover).send().outcome());
    assert_eq!(outcomes, ["403 forbidden", "400 invalid_request"]);

    // Nor use up the epochs that a rekey needs.
    let padding: Vec<_> = (2..=2_048).map(|epoch| leaked.sek(epoch).fingerprint()).collect();
    let roster = account.roster.message.revoking(ada.id(), &padding).unwrap().sign(&leaked.signer());
    let revoke =
        by_code.post(&format!("/golems/{}/revoke", ada.id())).json(&Revoke { roster, envelopes: [].into() });
    assert_eq!(revoke.send().outcome(), "403 forbidden");

    // Nor, after a rekey, can it and the server together bring the old root back.
    world.owner().rekey(None).unwrap();
    world.learn_and_back_up(&ada, "under the new root");
    let mut forged = alice.get("/account").send().ok::<Account>().roster.message;
    forged.version += 1;
    let [charter, roster] =
        [serde_json::to_string(&account.charter), serde_json::to_string(&forged.sign(&leaked.signer()))]
            .map(Result::unwrap);
    world.change(
        sql("UPDATE owners SET charter = $1, roster = $2, heritage = NULL").bind(charter).bind(roster),
    );
    assert!(Owner::connect(world.settings("nobody"), &world.credential("alice")).is_err());
    assert_eq!(ada.funds().unwrap_err().kind(), ErrorKind::Untrusted);
}
