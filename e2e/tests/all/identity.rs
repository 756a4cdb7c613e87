//! Signing in, enrolment, pairing and revocation.

use std::time::Duration;

use golem::{BackupOptions, Credential, ErrorKind, Golem, Knowledge, Owner};
use shared_proto::{
    api::{Account, Enrol, Revoke},
    ids::HexBytes,
    keys::{Keyring, SecretKey},
    sealed::{Opener, SealError},
    signed::{Grant, SignIn, Signable},
};
use styx_server::backends::db::{Json, sql};

use crate::support::{Api, Proxy, Stack, World, at_once, block_on, contains};

on_both_stacks![
    a_revoked_golem_reads_nothing_written_later_and_the_owner_reads_everything,
    golems_that_enrol_at_once_all_get_in,
    a_sign_in_works_once_here_and_for_an_hour,
    a_private_server_admits_the_listed_and_the_invited,
];

fn a_revoked_golem_reads_nothing_written_later_and_the_owner_reads_everything(stack: Stack) {
    let world = World::start(stack);
    let (ada, thief) = (world.golem("ada"), world.golem("thief"));
    let [adas, thiefs] = [&ada, &thief].map(|golem| world.learn_and_back_up(golem, "before"));
    let (session, adas_session) =
        (world.api("thief/golem.key", "alice"), world.api("ada/golem.key", "alice"));
    let stolen =
        Keyring::open(&session.get("/account").send().ok::<Account>().envelope.unwrap(), &session.key)
            .unwrap();
    let stale = adas_session.write("", &adas_session.seal(b"sealed before"));
    let (stale_but_paid, paid) = (stale.clone().paid(), adas_session.paid());

    world.owner().revoke(thief.name()).unwrap();
    assert_eq!(session.get("/entries").send().outcome(), "401 revoked");
    assert_eq!(thief.backup(BackupOptions::default()).unwrap_err().code(), Some("revoked"));
    assert_eq!([stale, stale_but_paid].map(|write| write.send().outcome()), ["409 stale_epoch"; 2]);
    assert_eq!(adas_session.paid(), paid);

    // Even with the server's help, its keys do not open what comes after.
    let later = world.learn_and_back_up(&ada, "after");
    assert!(matches!(Opener::new(&world.sealed(later.id)[..], &stolen), Err(SealError::MissingEpoch(2))));
    for entry in [&adas, &thiefs, &later] {
        world.owner().download(entry.id, &world.path(&entry.id.to_string())).unwrap();
    }
    assert_eq!(world.heir("bo", "thief").unwrap().1.entries, 1);
    world.cli("thief").fails(&["die"], 1, &["revoked"]);
    assert_eq!((thief.recall("before", 5).unwrap().len(), thief.status().unwrap().died_at), (1, None));
}

fn golems_that_enrol_at_once_all_get_in(stack: Stack) {
    let world = World::start(stack);
    at_once(6, |number| drop(world.golem(&format!("golem-{number}"))));
    assert_eq!(world.owner().golems().unwrap().len(), 6);
}

fn a_sign_in_works_once_here_and_for_an_hour(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let attempt =
        |message: SignIn, key: &SecretKey| ada.post("/sessions").json(&message.sign(key)).send().outcome();
    let message = ada.sign_in_message();
    assert_eq!(attempt(message.clone(), &ada.key), "201");
    for unfit in [
        message,
        SignIn { audience: "https://elsewhere.example".into(), ..ada.sign_in_message() },
        SignIn { expiry: world.now(), ..ada.sign_in_message() },
        SignIn { expiry: world.now() + Duration::from_secs(3_600), ..ada.sign_in_message() },
    ] {
        assert_eq!(attempt(unfit, &ada.key), "401 unauthenticated");
    }
    assert_eq!(attempt(ada.sign_in_message(), &SecretKey::generate()), "401 unknown_signer");

    world.skip(Duration::from_secs(3_599));
    assert_eq!(ada.get("/entries").send().status, 200);
    world.skip(Duration::from_secs(1));
    assert_eq!(ada.get("/entries").send().outcome(), "401 unauthenticated");
    // Our client signs in again by itself.
    let owner = world.owner();
    world.change(sql("DELETE FROM sessions"));
    assert_eq!(owner.golems().unwrap().len(), 1);
}

fn a_private_server_admits_the_listed_and_the_invited(stack: Stack) {
    let listed = SecretKey::generate();
    let world = World::with(
        stack,
        &[("STYX_PAYMENTS", "free"), ("STYX_ALLOWED_OWNERS", &listed.address().to_string())],
    );
    std::fs::write(world.path("alice.key"), listed.expose_hex().as_bytes()).unwrap();
    world.golem("ada");

    let code = block_on(world.app.invite()).unwrap();
    let guest = world.cli("guest");
    guest.fails(&["init", "--owner-key", "guest.key"], 1, &["private", "--invite"]);
    assert_eq!(guest.json(&["init", "--owner-key", "guest.key", "--invite", &code])["enrolled"], true);
    world.cli("late").fails(&["init", "--owner-key", "late.key", "--invite", &code], 1, &["used"]);
}

#[test]
fn a_golem_is_paired_without_the_owners_key_on_its_machine() {
    let world = World::start(Stack::Embedded);
    world.learn_and_back_up(&world.golem("ada"), "inherit me");
    let owner = world.cli("laptop");
    let pair = |name: &str| {
        let machine = world.cli(name).with("STYX_OWNER_DIR", "no-owner-here");
        let request =
            machine.json(&["init", "--pair", "--name", name])["pairing_request"].as_str().unwrap().to_owned();
        machine.fails(&["backup"], 1, &[&request]);
        let envelope =
            owner.text(&["owner", "pair", &request, "--owner-key", "alice.key", "--allowance", "4.02"]);
        (machine, envelope.trim().to_owned())
    };
    let ((bo, bos_envelope), (cy, cys_envelope)) = (pair("bo"), pair("cy"));

    bo.fails(&["init", "--envelope", &cys_envelope], 1, &["another golem's key"]);
    bo.with("BARDO_STYX_ENABLED", "false").fails(
        &["init", "--envelope", &bos_envelope, "--inherit", "ada"],
        75,
        &[],
    );
    bo.fails(&["remember", "too soon"], 1, &["golem init --inherit ada"]);
    assert_eq!(
        bo.json(&["init", "--envelope", &bos_envelope, "--inherit", "ada"])["inherited"]["entries"],
        1
    );
    cy.text(&["remember", "provisioned"]);
    assert_eq!(
        cy.with("BARDO_STYX_SEK_ENCRYPTED", &cys_envelope).json(&["backup"])["uploaded"][0]["type"],
        "grimoire_bundle"
    );
    assert_eq!(cy.json(&["wallet"])["allowance_left"], "4020000");

    assert!(!world.path("no-owner-here").exists());
    bo.fails(&["owner", "revoke", "ada"], 1, &["--owner-key"]);
    let wallet = world.key("alice.key").expose_hex();
    for file in std::fs::read_dir(world.path("bo"))
        .unwrap()
        .flatten()
        .filter_map(|file| std::fs::read(file.path()).ok())
    {
        assert!(!contains(&file, wallet.as_bytes()));
    }
}

#[test]
fn a_machine_with_another_key_is_refused_by_fingerprint_before_it_uploads() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let wire = Proxy::to(&world.url);
    let second = world.cli("second").with("BARDO_STYX_URL", &wire.url);
    let request = second.json(&["init", "--pair"])["pairing_request"].as_str().unwrap().parse().unwrap();
    world.owner().pair(&request, Default::default()).unwrap();
    let other_keys = world.anonymous().root().keyring(world.owner().id(), 1);
    second.text(&["init", "--envelope", &other_keys.wrap(&request.public_key).unwrap().to_string()]);

    second.text(&["remember", "would be unreadable"]);
    second.fails(&["backup"], 1, &["fingerprint"]);
    assert!(!contains(&wire.seen(), b"POST /v1/styx/entries"));

    // Another owner's key does not find the golem at all, and leaves no half-made one behind.
    world.strangers_golem("eve");
    let third = world.cli("third");
    third.fails(
        &["init", "--owner-key", "mallory.key", "--inherit", ada.name().as_str()],
        1,
        &["no golem named ada"],
    );
    third.fails(&["status"], 1, &["golem init"]);
}

#[test]
fn a_server_cannot_add_itself_or_undo_a_revocation() {
    let world = World::start(Stack::Embedded);
    let (ada, thief) = (world.golem("ada"), world.golem("thief"));
    let api = world.api("ada/golem.key", "alice");
    let account = || api.get("/account").send().ok::<Account>();
    let set_roster = |roster| world.change(sql("UPDATE owners SET roster = $1").bind(Json(roster)));
    let connect = || {
        Owner::connect(world.settings("nobody"), &world.credential("alice")).err().map(|error| error.kind())
    };
    let before = account().roster;

    let mut padded = before.clone();
    padded.message.members[1].public_key = SecretKey::generate().public_key();
    set_roster(padded);
    assert_eq!(
        (connect(), ada.funds().unwrap_err().kind()),
        (Some(ErrorKind::Untrusted), ErrorKind::Untrusted)
    );

    set_roster(before.clone());
    world.owner().revoke(thief.name()).unwrap();
    let after = account();
    // An envelope with a key of the server's own for the new epoch.
    let planted =
        world.anonymous().root().keyring(world.owner().id(), 2).wrap(&api.key.public_key()).unwrap();
    let set_envelope =
        |envelope: HexBytes| world.change(sql("UPDATE golems SET envelope = $1").bind(envelope.0));
    set_envelope(planted);
    assert_eq!(ada.funds().unwrap_err().kind(), ErrorKind::WrongKey);
    set_envelope(after.envelope.unwrap());
    ada.funds().unwrap();

    set_roster(before);
    assert_eq!(
        (connect(), ada.funds().unwrap_err().kind()),
        (Some(ErrorKind::Untrusted), ErrorKind::Untrusted)
    );

    // Nor can it start over, in an epoch whose key the thief has, by forgetting the account.
    world.change(sql("DELETE FROM golems"));
    world.change(sql("DELETE FROM owners"));
    assert_eq!(world.learn_and_back_up(&world.golem("bo"), "anew").epoch, 3);
}

#[test]
fn a_roster_changes_only_as_its_owner_signed() {
    let world = World::start(Stack::Embedded);
    let (ada, bo) = (world.golem("ada"), world.golem("bo"));
    let alice = world.api("alice.key", "alice");
    let (current, signer) =
        (alice.get("/account").send().ok::<Account>().roster.message, alice.root().signer());
    let grant = Grant {
        agent: None,
        owner: current.owner,
        name: "cy".parse().unwrap(),
        public_key: SecretKey::generate().public_key(),
    };
    let (next, stranger) = (current.enrolling(&grant).unwrap(), SecretKey::generate());
    let enrol = |grant_by: &SecretKey, roster: &shared_proto::roster::Roster, roster_by: &SecretKey| {
        let (grant, roster) = (grant.clone().sign(grant_by), roster.clone().sign(roster_by));
        alice
            .post("/golems")
            .json(&Enrol { grant, roster, envelope: HexBytes(vec![1]), allowance: None, suspended: false })
            .send()
            .outcome()
    };
    assert_eq!(enrol(&stranger, &next, &signer), "400 invalid_request");
    assert_eq!(enrol(&alice.key, &next, &stranger), "400 invalid_request");
    let mut without_ada = next.clone();
    without_ada.members.remove(0);
    assert_eq!(enrol(&alice.key, &without_ada, &signer), "409 roster_conflict");
    assert_eq!([(); 2].map(|()| enrol(&alice.key, &next, &signer)), ["201"; 2]);

    let roster = next.revoking(bo.id(), &[alice.root().sek(2).fingerprint()]).unwrap().sign(&signer);
    let forgets_cy = Revoke { roster, envelopes: [(ada.id(), HexBytes(vec![1]))].into() };
    assert_eq!(
        alice.post(&format!("/golems/{}/revoke", bo.id())).json(&forgets_cy).send().outcome(),
        "400 invalid_request"
    );
    world.cli("other").fails(
        &["init", "--owner-key", "alice.key", "--name", "ADA"],
        1,
        &["already has", "--name"],
    );
}

#[test]
fn the_recovery_code_alone_restores() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada");
    let code = ada.json(&["init", "--name", "ada"])["recovery_code"].as_str().unwrap().to_owned();
    assert_eq!(ada.text(&["owner", "recovery-code"]).trim(), code);
    world.cli("bo").text(&["init", "--name", "bo"]);
    ada.text(&["owner", "revoke", "bo"]);
    ada.text(&["remember", "the only copy"]);
    ada.text(&["backup"]);
    let before = ada.text(&["export"]);
    for everything in ["ada", "bo", "owner-dir"] {
        std::fs::remove_dir_all(world.path(everything)).unwrap();
    }

    let new = world.cli("new");
    new.fails(&["init", "--recovery-code", &code], 1, &["not the secret itself"]);
    std::fs::write(world.path("code"), &code[..code.len() - 1]).unwrap();
    new.fails(&["init", "--recovery-code", "code"], 1, &["recovery code"]);
    std::fs::write(world.path("code"), format!("\u{feff}# From the safe\r\n{}\r\n", code.to_uppercase()))
        .unwrap();
    new.text(&["init", "--recovery-code", "code"]);
    new.text(&["restore", "--golem", "ada"]);
    assert_eq!(new.text(&["export"]), before);

    let owner = Owner::connect(world.settings("nobody"), &Credential::RecoveryCode(code.into())).unwrap();
    assert_eq!(owner.golems().unwrap().len(), 3);
    let new = Golem::open(world.settings("new")).unwrap();
    new.remember(Knowledge::new("life goes on")).unwrap();
    assert!(new.backup(BackupOptions::default()).unwrap().delivery.obstacle.is_none());
}

#[test]
fn behind_a_proxy_only_the_public_url_is_an_audience() {
    let world = World::with(
        Stack::Embedded,
        &[("STYX_PUBLIC_URL", "https://styx.example/"), ("STYX_PAYMENTS", "sandbox")],
    );
    let api: Api = world.anonymous();
    let attempt = |audience: &str| {
        let message = SignIn { audience: audience.into(), ..api.sign_in_message() };
        api.post("/sessions").json(&message.sign(&api.key)).send().status
    };
    assert_eq!([attempt("https://styx.example"), attempt(&world.url)], [201, 401]);
}
