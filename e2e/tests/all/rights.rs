//! Every route, called by those who have no right to it.

use std::{collections::BTreeSet, time::Duration};

use serde_json::{Value, json};
use shared_proto::{
    api::{Access, Account, Contribution, Enrol, OpenAccount, OwnStanding, Payout, Rekey, Revoke},
    ids::HexBytes,
    keys::{Root, SecretKey},
    lethe::ReaderKey,
    signed::{Grant, Signable, Succession},
};

use crate::support::{Api, Page, Site, Stack, Wares, World, contains, usdc};

on_both_stacks![no_route_gives_a_stranger_anything];

/// Each route, and the status that it gives to: nobody, another owner, that owner's golem, and our own golem.
/// Every call is about alice's golem, entry, account, listing, disputed sale and dealings with Lethe.
const ROUTES: &[(&str, [u16; 4])] = &[
    ("GET /", [200; 4]),
    ("GET /assets/{file}", [200; 4]),
    ("GET /healthz", [200; 4]),
    ("GET /readyz", [200; 4]),
    ("GET /metrics", [200; 4]),
    ("GET /openapi.json", [200; 4]),
    ("GET /v1/styx/info", [200; 4]),
    ("GET /v1/styx/sandbox/wallets/{address}", [200; 4]),
    ("POST /v1/styx/sessions", [401, 401, 401, 201]),
    ("GET /v1/styx/account", [401, 200, 200, 200]),
    ("POST /v1/styx/account", [401, 400, 403, 403]),
    ("GET /v1/styx/golems", [401, 200, 200, 200]),
    ("POST /v1/styx/golems", [401, 400, 403, 403]),
    ("POST /v1/styx/golems/{golem}/revoke", [401, 404, 403, 403]),
    ("PUT /v1/styx/golems/{golem}/allowance", [401, 404, 403, 403]),
    ("PUT /v1/styx/golems/{golem}/grant", [401, 404, 403, 403]),
    ("POST /v1/styx/account/rekey", [401, 400, 403, 403]),
    ("DELETE /v1/styx/account", [401, 400, 403, 403]),
    ("GET /v1/styx/audit-log", [401, 200, 403, 403]),
    ("GET /v1/styx/usage", [401, 200, 200, 200]),
    ("GET /v1/styx/wallet", [401, 200, 200, 200]),
    ("GET /v1/styx/statement", [401, 200, 403, 403]),
    ("GET /v1/styx/spend", [401, 200, 403, 403]),
    ("GET /v1/styx/admin/overview", [401, 403, 403, 403]),
    ("POST /v1/styx/withdrawals", [401, 400, 403, 403]),
    ("GET /v1/styx/withdrawals", [401, 200, 403, 403]),
    ("GET /v1/styx/withdrawals/{withdrawal}", [401, 404, 403, 403]),
    ("POST /v1/styx/withdrawals/{withdrawal}/cancel", [401, 404, 403, 403]),
    ("GET /v1/styx/admin/withdrawals", [401, 403, 403, 403]),
    ("GET /v1/styx/admin/withdrawals/{withdrawal}", [401, 403, 403, 403]),
    ("PUT /v1/styx/admin/withdrawals/{withdrawal}/signature", [401, 403, 403, 403]),
    ("GET /v1/styx/credit", [401, 200, 200, 200]),
    ("POST /v1/styx/credit", [402; 4]),
    ("POST /v1/styx/entries", [402, 400, 400, 402]),
    ("POST /v1/styx/deltas", [402, 400, 400, 400]),
    ("POST /v1/styx/clade/log", [402, 400, 400, 400]),
    ("GET /v1/styx/clade/log", [401, 200, 200, 200]),
    ("POST /v1/styx/entries/batch", [402, 403, 402, 402]),
    ("GET /v1/styx/index", [401, 200, 200, 200]),
    ("GET /v1/styx/index/entries", [401, 200, 200, 200]),
    ("POST /v1/styx/index/remove", [401, 200, 200, 200]),
    ("GET /v1/styx/query", [402; 4]),
    ("POST /internal/styx/augment", [401, 403, 403, 402]),
    ("POST /internal/oracle/augment", [401, 403, 403, 402]),
    ("POST /internal/styx/feedback", [401, 404, 404, 404]),
    ("GET /v1/styx/activity", [401, 200, 200, 200]),
    ("PUT /v1/styx/activity/gateway", [401, 403, 204, 204]),
    ("GET /v1/styx/entries", [401, 200, 200, 200]),
    ("GET /v1/styx/entries/latest", [401, 404, 404, 200]),
    ("GET /v1/styx/entries/{id}", [401, 404, 404, 200]),
    ("GET /v1/styx/entries/{id}/content", [401, 404, 404, 200]),
    ("POST /v1/styx/entries/{id}/extend", [401, 404, 404, 402]),
    ("PUT /v1/styx/entries/{id}/renewal", [401, 404, 403, 403]),
    ("DELETE /v1/styx/entries/{id}", [401, 404, 403, 403]),
    ("GET /v1/styx/marketplace", [200, 200, 200, 200]),
    ("GET /v1/styx/marketplace/listings", [200, 200, 200, 200]),
    ("POST /v1/styx/marketplace/listings", [401, 409, 409, 201]),
    ("GET /v1/styx/marketplace/listings/{listing}", [200, 200, 200, 200]),
    ("PUT /v1/styx/marketplace/listings/{listing}/content", [401, 404, 404, 200]),
    ("GET /v1/styx/marketplace/listings/{listing}/reviews", [200, 200, 200, 200]),
    ("POST /v1/styx/marketplace/listings/{listing}/purchase", [402, 402, 402, 402]),
    ("GET /v1/styx/marketplace/stock", [401, 200, 200, 200]),
    ("GET /v1/styx/marketplace/sales", [401, 200, 200, 200]),
    ("GET /v1/styx/marketplace/analytics", [401, 200, 200, 200]),
    ("POST /v1/styx/marketplace/bond", [401, 402, 402, 402]),
    ("DELETE /v1/styx/marketplace/bond", [401, 200, 200, 200]),
    ("GET /v1/styx/marketplace/purchases", [401, 200, 200, 200]),
    ("GET /v1/styx/marketplace/purchases/{purchase}", [401, 404, 404, 200]),
    ("POST /v1/styx/marketplace/purchases/{purchase}/access", [401, 404, 404, 404]),
    ("GET /v1/styx/marketplace/purchases/{purchase}/content", [401, 401, 401, 401]),
    ("PUT /v1/styx/marketplace/purchases/{purchase}/key", [401, 404, 404, 409]),
    ("PUT /v1/styx/marketplace/purchases/{purchase}/review", [401, 404, 404, 404]),
    ("POST /v1/styx/marketplace/purchases/{purchase}/dispute", [401, 404, 404, 404]),
    ("GET /v1/styx/marketplace/disputes", [401, 200, 200, 200]),
    ("GET /v1/styx/marketplace/disputes/{purchase}", [401, 404, 404, 200]),
    ("PUT /v1/styx/marketplace/disputes/{purchase}/answer", [401, 404, 404, 200]),
    ("POST /v1/styx/marketplace/disputes/{purchase}/access", [401, 403, 403, 403]),
    ("POST /v1/styx/marketplace/disputes/{purchase}/ruling", [401, 403, 403, 403]),
    ("POST /v1/styx/admin/listings/{listing}/takedown", [401, 403, 403, 403]),
    ("GET /v1/styx/reputation/{owner}", [200; 4]),
    ("DELETE /v1/styx/marketplace/listings/{listing}", [401, 404, 404, 200]),
    ("GET /v1/styx/lethe", [200; 4]),
    ("GET /v1/styx/lethe/query", [402; 4]),
    ("POST /v1/styx/lethe/query", [401, 403, 404, 404]),
    ("GET /v1/styx/lethe/keys", [401, 403, 404, 404]),
    ("PUT /v1/styx/lethe/keys", [401, 403, 200, 200]),
    ("DELETE /v1/styx/lethe/keys", [401, 403, 204, 204]),
    ("GET /v1/styx/lethe/pulse", [200; 4]),
    ("GET /v1/styx/lethe/pulse/subscriptions", [401, 200, 200, 200]),
    ("POST /v1/styx/lethe/pulse/subscriptions", [401, 400, 400, 400]),
    ("DELETE /v1/styx/lethe/pulse/subscriptions/{subscription}", [401, 404, 404, 204]),
    ("GET /v1/styx/lethe/entries", [401, 200, 200, 200]),
    ("POST /v1/styx/lethe/entries", [401, 403, 200, 200]),
    ("POST /v1/styx/lethe/retractions", [401, 200, 200, 200]),
    ("GET /v1/styx/lethe/standing", [401, 200, 200, 200]),
    ("POST /v1/styx/lethe/earnings", [401, 200, 200, 200]),
    ("PUT /v1/styx/lethe/entries/{entry}/vote", [401, 200, 200, 409]),
    ("POST /v1/styx/lethe/entries/{entry}/removal", [401, 403, 403, 403]),
    ("GET /v1/styx/lethe/lineages/{lineage}", [200; 4]),
    ("POST /v1/styx/lethe/lineages/{lineage}/suspension", [401, 403, 403, 403]),
    ("GET /v1/styx/lethe/log", [200; 4]),
    ("POST /v1/styx/lethe/domains", [401, 403, 403, 403]),
    ("GET /v1/styx/lethe/proposals", [200; 4]),
    ("POST /v1/styx/lethe/proposals", [401, 200, 409, 409]),
    ("PUT /v1/styx/lethe/proposals/{proposal}/ballot", [401, 200, 200, 200]),
    ("GET /v1/styx/lethe/appeals", [401, 200, 200, 200]),
    ("POST /v1/styx/lethe/appeals", [401, 404, 404, 409]),
    ("POST /v1/styx/lethe/appeals/{appeal}/ruling", [401, 403, 403, 403]),
    ("DELETE /v1/styx/lethe/entries/{entry}", [401, 404, 404, 204]),
    // Last, since it signs each caller out.
    ("DELETE /v1/styx/sessions/current", [401, 204, 204, 204]),
];

/// They name a seller to anyone.
const PUBLIC: [&str; 3] = [
    "GET /v1/styx/marketplace/listings",
    "GET /v1/styx/marketplace/listings/{listing}",
    "GET /v1/styx/reputation/{owner}",
];

fn document(world: &World) -> Value {
    world.anonymous().call("GET", "/openapi.json").send().ok()
}

fn documented(world: &World) -> BTreeSet<String> {
    let document = document(world);
    let paths = document["paths"].as_object().unwrap().iter();
    paths
        .flat_map(|(path, item)| {
            item.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
        })
        .collect()
}

fn no_route_gives_a_stranger_anything(stack: Stack) {
    let world = World::with(stack, &[("STYX_LETHE_DELAY", "0s"), ("STYX_PRIVATE_WEBHOOKS", "true")]);
    let listed: BTreeSet<_> = ROUTES.iter().map(|(route, _)| route.to_string()).collect();
    assert_eq!(documented(&world), listed, "ROUTES must have each route of the OpenAPI document");

    let ada = world.golem_api("ada");
    let entry = ada.store("", b"alice's");
    assert_eq!(ada.top_up(usdc("1.777777")).paid().send().status, 200);
    world.strangers_golem("eve");
    let (wares, buyer) = (Wares::new(b"alice's", "2", json!({})), world.anonymous().signed_in());
    let sale = buyer.buy(ada.sell(&wares)).paid().send().ok::<Access>().purchase.id;
    assert_eq!(buyer.dispute(sale).paid().send().status, 200);

    let note = json!({ "domain": "gas", "content": "Gas is cheap on most weekends", "confidence": 0.5 });
    let published: Contribution = ada.post("/lethe/entries").json(&note).send().ok();
    world.pass(Duration::ZERO);
    let terms = json!({ "domain": "gas", "quota": 10, "reason": "Fewer" });
    let subscriber = Site::start(|_| Page::Body(200, Vec::new()));
    let [proposal, subscription] =
        [("proposals", terms.clone()), ("pulse/subscriptions", json!({ "url": subscriber.url }))].map(
            |(path, body)| ada.post(&format!("/lethe/{path}")).json(&body).send().ok::<Value>()["id"].take(),
        );
    let lineage = ada.get("/lethe/standing").send().ok::<OwnStanding>().public.lineage;

    // Requests that would work for alice herself, as if someone had copied them.
    let alice = world.api("alice.key", "alice");
    let Account { charter, roster, .. } = alice.get("/account").send().ok();
    let withdrawal = alice.withdrawal("1", alice.key.address());
    let payout: Payout = alice.post("/withdrawals").json(&withdrawal).send().ok();
    let (root, current) = (alice.root(), roster.message.clone());
    let grant = Grant {
        owner: current.owner,
        name: "new".parse().unwrap(),
        public_key: SecretKey::generate().public_key(),
        agent: None,
    };
    let enrol = Enrol {
        roster: current.enrolling(&grant).unwrap().sign(&root.signer()),
        grant: grant.sign(&alice.key),
        envelope: HexBytes(vec![1]),
        allowance: None,
        suspended: false,
    };
    let without_ada =
        current.revoking(entry.golem, &[root.sek(2).fingerprint()]).unwrap().sign(&root.signer());
    let sealed = ada.seal(b"planted");
    let next = Root::of_key(&alice.key, 2);
    let succession = Succession {
        owner: current.owner,
        wallet: alice.key.address(),
        root_signer: next.signer().address(),
        root_generation: 2,
    };
    let rekey = Rekey {
        consent: succession.clone().sign(&alice.key).signature,
        charter: succession.charter().sign(&alice.key),
        succession: succession.sign(&root.signer()),
        roster: current.rekeying(next.sek(2).fingerprint()).unwrap().sign(&next.signer()),
        heritage: HexBytes(vec![1]),
        envelopes: [(entry.golem, HexBytes(vec![1]))].into(),
    };
    let call = |api: &Api, route: &str| {
        let (method, path) = route.split_once(' ').unwrap();
        let path =
            path.replace("{id}", &entry.id.to_string()).replace("{withdrawal}", &payout.id.to_string());
        let path = if route == "DELETE /v1/styx/account" {
            format!("{path}?confirm={}", current.owner)
        } else {
            path
        };
        let path = path.replace("/query", "/query?q=alice").replace("{file}", "licences.txt");
        let path = path.replace("{listing}", &wares.id.to_string()).replace("{purchase}", &sale.to_string());
        let path =
            path.replace("{entry}", &published.id.to_string()).replace("{appeal}", &published.id.to_string());
        let path =
            path.replace("{proposal}", proposal.as_str().unwrap()).replace("{lineage}", &lineage.to_string());
        let path = path.replace("{subscription}", subscription.as_str().unwrap());
        let path = path.replace("{owner}", &current.owner.to_string());
        let call = api.call(
            method,
            &path.replace("{golem}", "{address}").replace("{address}", &entry.golem.to_string()),
        );
        let call = match route.rsplit('/').next().unwrap() {
            _ if ["GET", "DELETE"].contains(&method) => call,
            "entries" if route.contains("lethe") => call.json(&note),
            "keys" => call.json(&json!({ "public_key": ReaderKey::of(&api.key).public_key() })),
            "query" => call.json(&json!({ "model": "none", "vectors": [] })),
            "subscriptions" => call.json(&json!({ "url": "planted" })),
            "retractions" => call.json(&json!({ "sources": [published.id] })),
            "vote" => call.json(&json!({ "verdict": "confirmed" })),
            "domains" => call.json(&json!({ "name": "planted", "description": "planted" })),
            "proposals" => call.json(&terms),
            "ballot" => call.json(&json!({ "yes": false })),
            "appeals" => call.json(&json!({ "entry": published.id, "text": "planted" })),
            "listings" => call.json(&wares.draft),
            "content" => call.body(wares.sealed.clone()),
            "bond" => call.json(&json!({ "amount": "1000000" })),
            "key" => call.json(&json!({ "wrapped_key": HexBytes(vec![1; 81]) })),
            "review" => call.json(&json!({ "accuracy": 1, "actionability": 1, "novelty": 1 })),
            "dispute" | "answer" => call.json(&json!({ "text": "planted" })),
            "ruling" => call.json(&json!({ "upheld": true, "reason": "planted" })),
            "takedown" | "removal" | "suspension" => call.json(&json!({ "reason": "planted" })),
            "grant" => call.json(&enrol.grant),
            "rekey" => call.json(&rekey),
            "withdrawals" => call.json(&withdrawal),
            "sessions" => call.json(&ada.sign_in_message().sign(&api.key)),
            "account" => {
                call.json(&OpenAccount { charter: charter.clone(), roster: roster.clone(), invitation: None })
            }
            "golems" => call.json(&enrol),
            "revoke" => call.json(&Revoke { roster: without_ada.clone(), envelopes: [].into() }),
            "allowance" => call.json(&json!({ "allowance": "0" })),
            "renewal" => call.json(&json!({ "renew": false })),
            "credit" => call.json(&json!({ "amount": "1000000" })),
            "entries" | "deltas" | "log" => call.body(sealed.clone()),
            "batch" => call.json(&json!({ "entries": [{ "content": "planted" }] })),
            "remove" => call.json(&json!({ "ids": [entry.id] })),
            "augment" => {
                call.json(&json!({ "query": "alice", "owner": current.owner, "golem": entry.golem }))
            }
            "gateway" => {
                call.json(&json!({ "day": world.now(), "requests": 1, "contexts": 0, "downgrades": 0 }))
            }
            "feedback" => call.json(&json!({ "id": entry.sha256, "used": true })),
            _ => call,
        };
        call.header("styx-max-charge", "0").send()
    };
    let state = || {
        ["/account", "/golems", "/entries", "/credit", "/withdrawals"]
            .map(|path| alice.get(path).send().ok::<Value>())
    };
    let before = state();

    let callers = [
        world.anonymous(),
        world.api("mallory.key", "mallory"),
        world.api("eve/golem.key", "mallory"),
        ada.clone(),
    ];
    let mut forged = world.anonymous();
    forged.token = Some(format!("styx_{}", "0".repeat(64)));
    let alices =
        [entry.sha256.to_string(), entry.golem.to_string(), current.owner.to_string(), "777777".into()];
    for (route, statuses) in ROUTES {
        let replies = callers.each_ref().map(|api| call(api, route));
        assert_eq!(replies.each_ref().map(|reply| reply.status), *statuses, "{route}");
        // Proposals show the caller's own ballot, so a session that has ended is told so.
        let is_open = statuses[0] == 200 && *route != "GET /v1/styx/lethe/proposals";
        assert_eq!(call(&forged, route).status, if is_open { 200 } else { 401 }, "{route}");
        let is_private = *route != "GET /metrics" && !PUBLIC.contains(route);
        for reply in replies[..3].iter().filter(|reply| reply.status == 200 && is_private) {
            assert!(!alices.iter().any(|fact| contains(&reply.body, fact.as_bytes())), "{route}");
        }
    }
    assert_eq!(state(), before);
}

#[test]
fn the_router_has_no_route_that_the_document_lacks() {
    let world = World::start(Stack::Embedded);
    let documented = documented(&world);
    // axum shows its table of paths only in its debug output.
    let table = format!("{:?}", world.app.router());
    let served: BTreeSet<_> =
        table.split('"').filter(|text| text.starts_with('/') && !text.contains("__private")).collect();
    assert_eq!(served, documented.iter().map(|route| route.split_once(' ').unwrap().1).collect());

    for path in served {
        for method in ["GET", "POST", "PUT", "PATCH", "DELETE"] {
            let status = world.anonymous().call(method, &path.replace(['{', '}'], "")).send().status;
            assert_eq!(status != 405, documented.contains(&format!("{method} {path}")), "{method} {path}");
        }
    }
    assert_eq!(world.anonymous().get("/nowhere").send().outcome(), "404 not_found");
}

/// So that a change to the API shows in review.
#[test]
fn the_document_in_docs_is_the_one_served() {
    let world = World::start(Stack::Embedded);
    let served =
        String::from_utf8(world.anonymous().call("GET", "/openapi.json").send().body).unwrap() + "\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/openapi.json");
    if std::env::var_os("STYX_TEST_UPDATE").is_some() {
        std::fs::write(path, &served).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == served,
        "run this test with STYX_TEST_UPDATE=1, and read the diff"
    );

    let schemas = document(&world)["components"]["schemas"].take();
    for name in served.split("\"#/components/schemas/").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(schemas.get(name).is_some(), "{name} is referred to, and not defined");
    }
}
