//! ERC-8004 ids, and owners that are smart wallets.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use golem::{Credential, Golem, Init, Owner};
use serde_json::{Value, json};
use shared_proto::{
    agent::Agent,
    api::{Account, Enrol, GolemInfo, OpenAccount, Payout, ServerInfo, Session, ToppedUp},
    ids::{Address, Bytes32, HexBytes},
    keys::{Root, SecretKey},
    roster::Roster,
    signed::{Charter, Grant, SignIn, Signable, Signed, Withdrawal},
};

use crate::support::{Chain, Stack, usdc};

on_chain![
    selling_a_golems_id_ends_its_access_and_leaves_its_backups,
    an_operator_can_require_an_id,
    a_smart_wallet_is_an_owner_deployed_or_not,
];

const CACHED: Duration = Duration::from_secs(299);

fn selling_a_golems_id_ends_its_access_and_leaves_its_backups(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    let (ada, bo) = (chain.funded(world.golem_api("ada")), world.golem_api("bo"));
    let (entry, alice, buyer) =
        (ada.store("", b"from before the sale"), world.key("alice.key").address(), world.anonymous());
    let cli = world.cli("ada").with("STYX_RPC_URL", &chain.rpc);
    cli.fails(&["owner", "register", "ada"], 1, &["send it ETH"]);
    chain.op("gas", json!({ "address": alice }));
    cli.fails(&["owner", "register", "adda"], 1, &["no golem named adda"]);
    cli.fails(&["owner", "register", "ada", "--max-gas", "0.0000000001"], 1, &["nothing was sent"]);
    let file: Value =
        serde_json::from_str(&cli.text(&["owner", "register", "ada", "--description", "Watches \"pools\""]))
            .unwrap();
    let registry = format!("eip155:84532:{}", chain.registry.to_lowercase());
    assert_eq!(file["registrations"], json!([{ "agentId": 0, "agentRegistry": registry }]));
    let minted = chain.op("agent", json!({ "id": "0" }));
    let on_chain =
        BASE64_STANDARD.decode(minted["uri"].as_str().unwrap().split_once(',').unwrap().1).unwrap();
    assert_eq!(
        (&minted["owner"], &serde_json::from_slice::<Value>(&on_chain).unwrap()["description"]),
        (&json!(alice), &file["description"])
    );
    assert_eq!(cli.json(&["owner", "agent", "ada"])["agent"]["id"], 0);

    let access = || ada.get("/entries").send().outcome();
    let sign_in = || ada.post("/sessions").json(&ada.sign_in_message().sign(&ada.key)).send().outcome();
    chain.set_down("rpc", true);
    world.skip(CACHED);
    assert_eq!(access(), "200");
    world.skip(Duration::from_secs(1));
    assert_eq!(
        [access(), sign_in(), bo.get("/entries").send().outcome()],
        ["503 unavailable", "503 unavailable", "200"]
    );
    chain.set_down("rpc", false);
    assert_eq!(access(), "200");

    chain.op("sell", json!({ "id": "0", "to": buyer.key.address() }));
    world.skip(CACHED);
    assert_eq!(access(), "200");
    world.skip(Duration::from_secs(1));
    assert_eq!([access(), sign_in()], ["401 agent_not_owned"; 2]);
    cli.fails(&["backup"], 1, &["no longer owns", "golem owner agent ada"]);
    let content = format!("/entries/{}/content", entry.id);
    assert_eq!(
        [
            buyer.signed_in().get(&content).send().status,
            world.api("alice.key", "alice").get(&content).send().status
        ],
        [404, 200]
    );

    cli.fails(&["owner", "agent", "bo", "0"], 1, &["belongs to"]);
    cli.fails(&["owner", "agent", "bo", "99"], 1, &["there is no ERC-8004 id 99"]);
    cli.text(&["owner", "agent", "ada", "none"]);
    assert_eq!(access(), "200");
}

fn an_operator_can_require_an_id(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[("STYX_REQUIRE_AGENT_ID", "true")]);
    let cli = world.cli("ada").with("STYX_RPC_URL", &chain.rpc);
    cli.fails(&["init", "--owner-key", "alice.key", "--name", "ada"], 1, &["golem owner register ada"]);
    let alice = world.api("alice.key", "alice");
    chain.op("gas", json!({ "address": alice.key.address() }));
    assert_eq!(cli.json(&["owner", "register", "ada", "--owner-key", "alice.key"])["granted"], false);
    cli.text(&["init", "--owner-key", "alice.key", "--name", "ada", "--agent-id", "0"]);
    let ada = world.api("ada/golem.key", "alice");

    // The server holds to it whatever a client does, and the recovery code cannot speak for the wallet.
    let registry = alice.get("/info").send().ok::<ServerInfo>().identity_registry.unwrap();
    let grant = Grant {
        owner: alice.key.address().into(),
        name: "ada".parse().unwrap(),
        public_key: ada.key.public_key(),
        agent: None,
    };
    let regrant = |agent, key: &SecretKey| {
        alice
            .call("PUT", &format!("/v1/styx/golems/{}/grant", ada.key.address()))
            .json(&Grant { agent, ..grant.clone() }.sign(key))
            .send()
            .outcome()
    };
    let (ours, elsewhere) = (
        Agent { registry, id: 0 },
        Agent { registry: "eip155:1:0x0000000000000000000000000000000000000001".parse().unwrap(), id: 0 },
    );
    assert_eq!(regrant(None, &alice.key), "403 forbidden");
    assert_eq!(
        [regrant(Some(ours), &alice.root().signer()), regrant(Some(elsewhere), &alice.key)],
        ["400 invalid_request"; 2]
    );

    // One that is enrolled again after a restore needs no id, and has no access until it has one.
    let (bo, roster) = (SecretKey::generate(), alice.get("/account").send().ok::<Account>().roster.message);
    let grant = Grant { name: "bo".parse().unwrap(), public_key: bo.public_key(), ..grant.clone() };
    let roster = roster.enrolling(&grant).unwrap().sign(&alice.root().signer());
    let enrol = Enrol {
        grant: grant.sign(&alice.key),
        roster,
        envelope: HexBytes(vec![1]),
        allowance: None,
        suspended: true,
    };
    alice.post("/golems").json(&enrol).send().ok::<GolemInfo>();
    let sign_in = || alice.post("/sessions").json(&alice.sign_in_message().sign(&bo)).send().outcome();
    assert_eq!(sign_in(), "401 agent_required");
    cli.text(&["owner", "agent", "bo", "0"]);
    assert_eq!(sign_in(), "201");

    // After a move to a new wallet, the id may stay in the old one or follow.
    world.owner().rekey(Some(&world.path("new.key"))).unwrap();
    for _ in 0..2 {
        world.skip(CACHED * 2);
        assert_eq!(ada.get("/entries").send().status, 200);
        chain.op("sell", json!({ "id": "0", "to": world.key("new.key").address() }));
    }
    Owner::connect(world.settings("nobody"), &world.credential("new"))
        .unwrap()
        .rekey(Some(&world.path("third.key")))
        .unwrap();
    assert_eq!(ada.get("/entries").send().status, 200);
}

fn a_smart_wallet_is_an_owner_deployed_or_not(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    for (deployed, name) in [(true, "ada"), (false, "bo")] {
        let (key, mut api) = (SecretKey::generate(), chain.funded(world.anonymous()));
        let wallet = chain.smart_wallet(&key, deployed);
        let (owner, root) = (wallet.into(), Root::for_new_account(&HexBytes(vec![1]), &HexBytes(vec![2])).0);
        fn signed<T: Signable>(chain: &Chain, key: &SecretKey, message: T) -> Signed<T> {
            Signed { signature: chain.smart_signature(key, message.digest()), message }
        }
        let sign_in = |key| {
            api.post("/sessions").json(&signed(
                &chain,
                key,
                SignIn { owner: Some(owner), ..api.sign_in_message() },
            ))
        };
        let stranger = SecretKey::generate();
        chain.smart_wallet(&stranger, deployed);
        assert_eq!(sign_in(&stranger).send().outcome(), "401 unauthenticated");
        let request = sign_in(&key);
        chain.set_down("rpc", true);
        assert_eq!(request.send().outcome(), "503 unavailable");
        chain.set_down("rpc", false);
        api.token = Some(request.send().ok::<Session>().token);

        let (charter, roster) = (
            Charter { owner, root_signer: root.signer().address(), root_generation: 1 },
            Roster::empty(&root.keyring(owner, 1), 1),
        );
        let open = OpenAccount {
            charter: signed(&chain, &key, charter),
            roster: roster.clone().sign(&root.signer()),
            invitation: None,
        };
        api.post("/account").json(&open).send().ok::<Account>();
        let id = chain.op("register", json!({ "owner": wallet }))["id"].as_str().unwrap().parse().unwrap();
        let agent = api
            .get("/info")
            .send()
            .ok::<ServerInfo>()
            .identity_registry
            .map(|registry| Agent { registry, id });
        let grant = Grant {
            owner,
            name: "first".parse().unwrap(),
            public_key: SecretKey::generate().public_key(),
            agent,
        };
        let roster = roster.enrolling(&grant).unwrap().sign(&root.signer());
        api.post("/golems")
            .json(&Enrol {
                grant: signed(&chain, &key, grant),
                roster,
                envelope: HexBytes(vec![1]),
                allowance: None,
                suspended: false,
            })
            .send()
            .ok::<GolemInfo>();

        // Its recovery code is how it uses the command line.
        api.top_up(usdc("2")).paid().send().ok::<ToppedUp>();
        let mut options = Init::default();
        options.owner = Some(Credential::RecoveryCode(root.recovery_code()));
        world.learn_and_back_up(
            &Golem::init(world.settings(name), options).unwrap().0,
            "my owner is a contract",
        );

        let (to, SignIn { audience, expiry, .. }) =
            (Address(Bytes32::random().0[..20].try_into().unwrap()), api.sign_in_message());
        let withdrawal =
            Withdrawal { owner, to, amount: usdc("1"), audience, nonce: Bytes32::random(), expiry };
        api.post("/withdrawals").json(&signed(&chain, &key, withdrawal)).send().ok::<Payout>();
        world.pass(Duration::ZERO);
        assert_eq!(chain.balance(to), usdc("1"));
    }
    // The identity precompile echoes its input, which starts as an approval does.
    let api = world.anonymous();
    let message = SignIn { owner: Some(format!("0x{:040x}", 4).parse().unwrap()), ..api.sign_in_message() };
    assert_eq!(
        api.post("/sessions").json(&Signed { message, signature: HexBytes(vec![0; 99]) }).send().status,
        401
    );
}
