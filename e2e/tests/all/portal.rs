//! What the server does for the portal. The pages themselves are tested in `portal/tests`.

use serde_json::Value;
use shared_proto::{
    api::{Figure, Overview, Session, Spend},
    ids::Bytes32,
    keys::SecretKey,
    money::Usdc,
    signed::Signable,
    time::days,
};

use crate::support::{Api, Stack, World, sync, usdc};

on_both_stacks![fees_are_summed_by_golem_day_and_kind, an_operator_is_shown_sums_over_all_owners];

fn fees_are_summed_by_golem_day_and_kind(stack: Stack) {
    let world = World::start(stack);
    let (ada, first_day) = (world.golem("ada"), world.now().day());
    let price = |size| shared_proto::pricing::VaultPrices::STANDARD.price("90d".parse().unwrap(), size);
    let [one, two] = ["one", "two"].map(|text| world.learn_and_back_up(&ada, text));
    world.learn_and_back_up(&world.strangers_golem("eve"), "another's");
    world.skip(days(40));
    let alice = world.api("alice.key", "alice");
    assert_eq!(alice.top_up(usdc("1")).paid().send().status, 200);
    assert_eq!(alice.post(&format!("/entries/{}/extend?ttl=90d", one.id)).send().status, 200);

    let spend = |query: &str| {
        let items = alice.get(&format!("/spend{query}")).send().ok::<Spend>().items;
        items.into_iter().map(|fee| (fee.day, fee.golem, fee.kind, fee.amount)).collect::<Vec<_>>()
    };
    let written = (
        first_day.clone(),
        Some(ada.id()),
        "vault_write".into(),
        price(one.size).saturating_add(price(two.size)),
    );
    let extended = (world.now().day(), None, "vault_extension".into(), price(one.size));
    assert_eq!(spend(&format!("?since={first_day}T23:59:59Z")), [written.clone(), extended.clone()]);
    assert_eq!(spend(&format!("?until={first_day}T00:00:00Z")), [written]);
    assert_eq!(spend(""), [extended]);
    for period in ["since=2001-01-01T00:00:00Z", "since=9999-01-01T00:00:00Z"] {
        assert_eq!(alice.get(&format!("/spend?{period}")).send().outcome(), "400 invalid_request");
    }
}

fn an_operator_is_shown_sums_over_all_owners(stack: Stack) {
    let key = SecretKey::generate();
    let world = World::with(stack, &[("STYX_OPERATORS", &key.address().to_string())]);
    let overview =
        || Api::sign_in(&world.url, key.clone(), key.clone()).get("/admin/overview").send().ok::<Overview>();
    let figure = |overview: &Overview, name| {
        overview.metrics.iter().find(|metric| metric.name == name).unwrap().figure
    };
    let empty = overview();
    assert_eq!((figure(&empty, "owners"), figure(&empty, "cache_hit_rate")), (Some(Figure::Count(0)), None));

    let (ada, bo, _cy) = (world.searchable("ada"), world.golem("bo"), world.golem("cy"));
    world.strangers_golem("eve");
    world.learn_and_back_up(&ada, "Gas is cheapest at dawn");
    sync(&ada);
    world.skip(days(2));
    bo.die(golem::Farewell::new("old age"), golem::BackupOptions::default()).unwrap();
    let api = world.api("ada/golem.key", "alice");
    assert_eq!(api.top_up(usdc("1")).paid().send().status, 200);
    (0..2).for_each(|_| drop(api.get("/query?q=gas").send().ok::<Value>()));

    let overview = overview();
    let earned: Usdc = serde_json::from_value(world.audit()["money"]["earned"].take()).unwrap();
    for (name, expected) in [
        ("owners", Figure::Count(2)),
        ("golems_alive", Figure::Count(3)),
        ("clades", Figure::Count(1)),
        ("testaments", Figure::Count(1)),
        ("mean_lifespan", Figure::Days(2.0)),
        ("searchable_entries", Figure::Count(1)),
        ("cache_hit_rate", Figure::Share(0.5)),
        ("revenue", Figure::Usdc(earned)),
        ("owed", Figure::Usdc(usdc("0.996"))),
        ("entries_damaged", Figure::Faults(0)),
    ] {
        assert_eq!(figure(&overview, name), Some(expected), "{name}");
    }
    let today = &overview.days[29];
    assert_eq!(
        (&today.day, today.revenue["query"], today.counts["queries"]),
        (&world.now().day(), usdc("0.004"), 2)
    );
}

#[test]
fn the_sandboxs_own_treasury_whose_key_is_public_is_no_operator() {
    let world = World::start(Stack::Embedded);
    let key: SecretKey = Bytes32::sha256("styx/v1/sandbox-treasury").to_string().parse().unwrap();
    let api = Api::sign_in(&world.url, key.clone(), key.clone());
    assert_eq!(api.get("/info").send().ok::<Value>()["pay_to"], key.address().to_string());
    assert!(!api.post("/sessions").json(&api.sign_in_message().sign(&key)).send().ok::<Session>().operator);
    assert_eq!(api.get("/admin/overview").send().outcome(), "403 forbidden");
}

#[test]
fn signing_out_ends_that_session_alone() {
    let world = World::start(Stack::Embedded);
    world.golem("ada");
    let [first, second] = [(); 2].map(|()| world.api("alice.key", "alice"));
    assert_eq!(first.call("DELETE", "/v1/styx/sessions/current").send().status, 204);
    assert_eq!([first, second].map(|api| api.get("/golems").send().status), [401, 200]);
}

#[test]
fn the_portal_is_in_the_program() {
    let world = World::start(Stack::Embedded);
    let get = |path: &str| world.anonymous().call("GET", path);
    let page = String::from_utf8(get("/").send().body).unwrap();
    assert!(page.contains("This server is a sandbox"), "{page}");
    let script = page.split('"').find(|text| text.ends_with(".js")).expect(&page).trim_start_matches('.');

    let [plain, packed] =
        ["identity", "br, gzip"].map(|coding| get(script).header("accept-encoding", coding).send());
    assert!(packed.body.starts_with(&[0x1f, 0x8b]) && packed.body.len() < plain.body.len() / 2);
    assert!(plain.header("content-type").unwrap().starts_with("text/javascript"));
    assert!(plain.header("content-security-policy").unwrap().contains("connect-src 'self'"));
    assert!(plain.header("cache-control").unwrap().contains("immutable"));
    assert_eq!(get("/assets/..%2Findex.html").send().outcome(), "404 not_found");
    assert!(get("/openapi.json").send().header("content-security-policy").unwrap().ends_with("sandbox"));
}
