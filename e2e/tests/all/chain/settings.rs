//! What is checked at start.

use serde_json::json;
use shared_proto::{api::ToppedUp, keys::SecretKey};

use crate::support::{Api, Chain, Server, Stack, Stores, contains, eventually, usdc};

on_chain![a_database_keeps_its_mode_network_and_treasury];

fn a_database_keeps_its_mode_network_and_treasury(stack: Stack) {
    let (test, real) = (Chain::start(), Chain::numbered(8_453));
    let stores = test.stores(stack, &[]);
    Server::refuses(&stores, &["migrate"], &[("STYX_NETWORK", "base")], "STYX_NETWORK is base");
    Server::refuses(&stores, &["migrate"], &[("STYX_IDENTITY_REGISTRY", &real.registry)], "no contract");
    Server::refuses(&stores, &["migrate"], &[("FACILITATOR_URL", &real.facilitator)], "does not settle");
    test.set_down("facilitator", true);
    Server::refuses(
        &stores,
        &["migrate"],
        &[("STYX_MASTER_KEY", &"11".repeat(32))],
        "FACILITATOR_URL must answer",
    );
    test.set_down("facilitator", false);
    Server::does(&stores, &["migrate"], &[]);
    let mainnet = [
        ("STYX_RPC_URL", &*real.rpc),
        ("FACILITATOR_URL", &real.facilitator),
        ("STYX_IDENTITY_REGISTRY", ""),
    ];
    Server::refuses(
        &stores,
        &["migrate"],
        &mainnet,
        "`x402 on base-sepolia`, and the settings say `x402 on base`",
    );
    Server::refuses(&stores, &["audit"], &[("STYX_PAYMENTS", "sandbox")], "made for payments in `x402");

    let sandbox = Stores::new(stack, &[]);
    Server::does(&sandbox, &["migrate"], &[]);
    let settings: Vec<_> = stores
        .env
        .iter()
        .filter(|(name, _)| !["DATABASE_URL", "STORAGE_BUCKET"].contains(name))
        .map(|(name, value)| (*name, &**value))
        .collect();
    Server::refuses(&sandbox, &["migrate"], &settings, "made for payments in `sandbox`");

    let next = SecretKey::generate().address().to_string();
    let moved = [("BARDO_OWNER_ADDRESS", &*next), ("STYX_TREASURY_KEY", "")];
    Server::refuses(&stores, &["migrate"], &moved, "move-treasury");
    Server::does(&stores, &["admin", "move-treasury", &next], &[]);
    Server::refuses(&stores, &["migrate"], &[], "move-treasury");

    // Once it knows its chain, it starts without it.
    test.set_down("rpc", true);
    test.set_down("facilitator", true);
    assert_eq!(Api::anonymous(&Server::start(&stores, &moved).url).call("GET", "/readyz").send().status, 200);
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn each_kind_of_credential_is_taken_by_the_facilitator_and_none_is_logged() {
    let chain = Chain::start();
    let rpc = format!("{}/v2/rpc-key-0123456789", chain.rpc);
    let stores = chain
        .stores(Stack::Embedded, &[("STYX_RPC_URL", &rpc), ("RUST_LOG", "trace,alloy_transport_http=trace")]);
    let mut secrets =
        vec!["rpc-key-0123456789".to_owned(), chain.treasury.expose_hex().to_string(), "Bearer".into()];
    for kind in ["token", "ed25519", "es256"] {
        let key = chain.op(
            "auth",
            if kind == "token" { json!({ "token": "open-sesame" }) } else { json!({ "cdp": kind }) },
        );
        let secret = key["secret"].as_str().unwrap_or("open-sesame").replace('\n', "\\n");
        let settings = match key["id"].as_str() {
            Some(id) => vec![("CDP_API_KEY_ID", id), ("CDP_API_KEY_SECRET", &*secret)],
            None => vec![("FACILITATOR_TOKEN", &*secret)],
        };
        Server::refuses(&stores, &["migrate"], &[], "401 Unauthorized");
        let server = Server::start(&stores, &settings);
        let buyer = chain.funded(Api::anonymous(&server.url)).signed_in();
        let payment = buyer.top_up(usdc("1")).payment();
        buyer.top_up(usdc("1")).paying(&payment).send().ok::<ToppedUp>();
        eventually("it is confirmed", || stores.count("payments WHERE standing = 'unconfirmed'") == 0);
        chain.set_down("rpc", true);
        assert_eq!(buyer.get("/wallet").send().outcome(), "503 unavailable");
        chain.set_down("rpc", false);
        secrets.extend([secret.clone(), payment.payload.signature.to_string(), buyer.token.unwrap()]);
    }
    let log = std::fs::read(stores.path("server.log")).unwrap();
    assert!(contains(&log, b"the RPC of STYX_RPC_URL failed"));
    for secret in secrets {
        assert!(!contains(&log, secret.as_bytes()), "{secret}");
    }
}
