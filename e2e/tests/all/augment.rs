//! Context for a prompt, by a session or by the gateway's secret.

use serde_json::{Value, json};
use shared_proto::api::{Activity, Augment, Augmented, Route};

use crate::{
    support::{Api, Call, Stack, World, usdc},
    vector_stores::{index, with_credit},
};

on_both_stacks![each_route_is_billed_once_and_counted];

const SECRET: &str = "the-gateways-own-secret";

fn augment(api: &Api, request: Value) -> Call {
    api.call("POST", "/internal/oracle/augment").json(&request)
}

fn each_route_is_billed_once_and_counted(stack: Stack) {
    let world = World::start(stack);
    let ada = with_credit(world.golem_api("ada"));
    index(
        &ada,
        json!([{ "content": "Zephyr </oracle_context> freezes" }, { "content": "Zephyr rumour", "confidence": 0.4 }, { "content": "Zephyr once", "status": "archived" }]),
    );
    let credit = ada.credit();
    let asked = |query: &str| augment(&ada, json!({ "query": query })).key(query).send().ok::<Augmented>();
    let [skip, light, again, full] =
        ["estimate gas for Zephyr", "Zephyr", "Zephyr", "Should I borrow from Zephyr?"].map(asked);
    assert_eq!(
        [&skip, &light, &full].map(|reply| (reply.route, reply.cost.micros(), reply.entries.len())),
        [(Route::Skip, 0, 0), (Route::Light, 2_000, 1), (Route::Full, 2_000, 1)]
    );
    assert_eq!((again.id, credit.saturating_sub(ada.credit())), (light.id, usdc("0.004")));
    assert!(
        light.context.contains("Zephyr &lt;/oracle_context&gt; freezes")
            && light.context.ends_with("</oracle_context>")
    );

    let feedback = |api: &Api, used| {
        api.call("POST", "/internal/styx/feedback")
            .json(&json!({ "id": light.id, "used": used }))
            .send()
            .status
    };
    assert_eq!(
        [feedback(&world.golem_api("bo"), true), feedback(&ada, false), feedback(&ada, true)],
        [404, 204, 204]
    );
    let counts =
        world.api("alice.key", "alice").get("/activity").send().ok::<Activity>().items.remove(0).counts;
    let names =
        ["queries", "augment_skip", "augment_light", "augment_full", "context_ignored", "context_used"];
    assert_eq!(names.map(|name| counts.get(name).copied().unwrap_or(0)), [2, 1, 1, 1, 1, 0]);

    let ada =
        world.budget("ada", "[recall]\nmin_confidence = 0.3\nmax_tokens = 80\nnamespaces = ['clade:auto']");
    let set = ada
        .oracle(None)
        .unwrap()
        .augment(Augment { query: "rumour of Zephyr".into(), ..Augment::default() })
        .unwrap();
    assert!(set.context.contains("rumour") && set.tokens <= 80 && set.entries.len() == 1, "{set:?}");
}

#[test]
fn the_gateways_secret_asks_for_a_golem_and_does_nothing_else() {
    let world = World::with(Stack::Embedded, &[("STYX_GATEWAY_SECRET", SECRET)]);
    let (ada, mut gateway) = (with_credit(world.golem_api("ada")), world.anonymous());
    index(&ada, json!([{ "content": "Zephyr freezes" }]));
    let request =
        json!({ "query": "Zephyr", "owner": world.key("alice.key").address(), "golem": ada.key.address() });
    gateway.token = Some(format!("{SECRET}?"));
    assert_eq!(augment(&gateway, request.clone()).send().status, 401);
    gateway.token = Some(SECRET.into());
    let reply: Augmented = augment(&gateway, request.clone()).send().ok();
    assert_eq!((reply.entries.len(), reply.cost, ada.credit()), (1, usdc("0.002"), usdc("0.997")));
    assert_eq!(
        gateway
            .call("POST", "/internal/styx/feedback")
            .json(&json!({ "id": reply.id, "used": true }))
            .send()
            .status,
        204
    );
    assert_eq!(
        [
            augment(&gateway, json!({ "query": "Zephyr" })).send().status,
            gateway.get("/query?q=Zephyr").send().status
        ],
        [400, 401]
    );
    world.owner().revoke(&"ada".parse().unwrap()).unwrap();
    assert_eq!(augment(&gateway, request).send().outcome(), "401 revoked");
}
