//! Listings through the API: putting them up, finding them, and their end.

use serde_json::{Value, json};
use shared_proto::{
    api::{Access, ListingPage, ListingState},
    ids::Bytes32,
    time::days,
};
use shared_search::{
    embed::{Embedder, Prefixes},
    index::unpack,
};
use styx_server::backends::db::sql;

use crate::{
    market::{again, market},
    support::{Api, Stack, Wares, World, block_on, eventually, provided, usdc},
};

on_both_stacks![
    listings_are_found_filtered_sorted_and_paged,
    what_is_not_as_it_says_is_not_listed,
    a_delisted_artifact_stays_a_month_and_one_taken_down_is_refunded,
    a_damaged_artifact_is_not_sold,
];

fn titles(api: &Api, query: &str) -> Vec<String> {
    let page: ListingPage = api.market("GET", &format!("/listings?{query}")).send().ok();
    page.items.into_iter().map(|listing| listing.terms.title).collect()
}

fn listings_are_found_filtered_sorted_and_paged(stack: Stack) {
    let (world, alice, _) = market(stack);
    let mut visitor = world.anonymous();
    visitor.url = world.second_server().1;
    assert_eq!(titles(&visitor, "q=oracle"), [""; 0]);
    let sell = |price, terms| alice.sell(&Wares::new(b"x", price, terms));
    let full = sell(
        "2",
        json!({ "title": "Oracles", "preview": "When Zephyr's oracle freezes", "domain": "Lending" }),
    );
    sell(
        "0.2",
        json!({ "title": "A tier", "preview": "The oracle in a line", "tier_of": full, "tier_name": "summary" }),
    );
    sell("0.3", json!({ "title": "Digest", "preview": "Each oracle in brief" }));
    sell("1", json!({ "title": "Gas", "tags": ["base"], "delivery": "direct" }));
    alice.draft(&Wares::new(b"x", "1", json!({ "title": "An oracle draft" }))).send().ok::<Value>();

    for (query, expected) in [
        ("", &["Gas", "Digest", "Oracles"][..]),
        ("q=zephyr%20freezes", &["Oracles"]),
        ("q=oracle&sort=cheapest", &["Digest", "Oracles"]),
        ("q=%27%22%25%3B--", &[]),
        ("sort=dearest", &["Oracles", "Gas", "Digest"]),
        ("domain=lending", &["Oracles"]),
        ("tag=base&delivery=direct", &["Gas"]),
        ("min_price=500000&max_price=1000000", &["Gas"]),
        ("min_tier=trusted", &[]),
    ] {
        assert_eq!(titles(&visitor, query), expected, "{query}");
    }
    let page: ListingPage = visitor.market("GET", "/listings?limit=2").send().ok();
    assert_eq!(titles(&visitor, &format!("limit=2&cursor={}", page.next_cursor.unwrap())), ["Oracles"]);
    let tiers = visitor.listing(full).tiers;
    assert_eq!(
        tiers.iter().map(|tier| (&*tier.name, tier.price)).collect::<Vec<_>>(),
        [("summary", usdc("0.2"))]
    );

    alice.market("DELETE", &format!("/listings/{full}")).send().ok::<Value>();
    assert_eq!(titles(&visitor, ""), ["Gas", "Digest"]);
    assert_eq!(visitor.listing(tiers[0].id).state, ListingState::Delisted);
}

fn what_is_not_as_it_says_is_not_listed(stack: Stack) {
    let (world, alice, _) = market(stack);
    for terms in [
        json!({ "title": " " }),
        json!({ "title": "\u{1b}[2J" }),
        json!({ "preview": "x".repeat(4_097) }),
        json!({ "file_name": "../.profile" }),
        json!({ "base_price": "999" }),
        json!({ "size": 1 << 30 }),
        json!({ "key": null }),
        json!({ "delivery": "direct", "key": Bytes32::random() }),
    ] {
        assert_eq!(alice.draft(&Wares::new(b"x", "1", terms.clone())).send().status, 400, "{terms}");
    }
    for terms in [
        json!({ "content_sha256": Bytes32::sha256("y") }),
        json!({ "key": Bytes32::random() }),
        json!({ "size": 2 }),
    ] {
        let wares = Wares::new(b"x", "1", terms.clone());
        alice.draft(&wares).send().ok::<Value>();
        assert!(alice.publish(&wares).send().outcome().ends_with("invalid_object"), "{terms}");
        assert!(world.anonymous().buy(wares.id).send().status >= 404);
    }
    assert_eq!(world.anonymous().signed_in().draft(&Wares::new(b"x", "1", json!({}))).send().status, 403);

    world.pass(days(2));
    assert_eq!((world.count("listings"), block_on(world.blobs.keys("market/")).unwrap().len()), (0, 0));
    world.assert_audit_is_clean();
}

fn a_delisted_artifact_stays_a_month_and_one_taken_down_is_refunded(stack: Stack) {
    let (world, alice, operator) = market(stack);
    let [ended, stolen] =
        [b"ended", b"stole"].map(|content| alice.sell(&Wares::new(content, "1", json!({}))));
    let bob = world.anonymous().signed_in();
    let [kept, lost] = [ended, stolen].map(|id| bob.buy(id).paid().send().ok::<Access>());

    alice.market("DELETE", &format!("/listings/{ended}")).send().ok::<Value>();
    assert_eq!(alice.take_down(stolen).send().status, 403);
    operator.take_down(stolen).send().ok::<Value>();
    assert_eq!(bob.collect(&lost).outcome(), "410 access_ended");
    assert_eq!([ended, stolen].map(|id| world.anonymous().buy(id).send().outcome()), ["410 not_for_sale"; 2]);
    let shown = bob.listing(stolen);
    assert!(shown.state == ListingState::TakenDown && shown.terms.title != "Notes");

    world.pass(days(29));
    let renew = || again(&bob).market("POST", &format!("/purchases/{}/access", kept.purchase.id)).send();
    assert_eq!(world.anonymous().collect(&renew().ok()).body, b"ended");
    assert_eq!([&bob, &alice].map(|api| again(api).credit()), [usdc("1"), usdc("0.9")]);
    world.pass(days(2));
    assert_eq!(renew().outcome(), "410 access_ended");
    assert_eq!(block_on(world.blobs.keys("market/")).unwrap(), [""; 0]);
    world.assert_audit_is_clean();
}

fn a_damaged_artifact_is_not_sold(stack: Stack) {
    let (world, alice, _) = market(stack);
    let mut wares = Wares::new(b"soon rotten", "1", json!({}));
    let (id, bob) = (alice.sell(&wares), world.anonymous());
    let key = block_on(world.blobs.keys("market/")).unwrap().remove(0);
    wares.sealed[10] ^= 1;
    block_on(world.blobs.delete(&key)).unwrap();
    world.put_blob(&key, &wares.sealed);

    assert!(bob.buy(id).paid().send().outcome().ends_with("blob_damaged"));
    assert_eq!(bob.paid(), usdc("0"));
    assert!(world.faults_in_audit()[0].contains(&id.to_string()));
}

#[test]
#[ignore = "needs the embedding model, which scripts/test provides"]
fn a_listing_is_found_by_the_meaning_of_its_preview_or_its_content() {
    let folder = provided("STYX_TEST_MODEL");
    let world = World::with(Stack::Embedded, &[("STYX_MODEL", &folder)]);
    let (ada, visitor) = (world.golem_api("ada"), world.anonymous());
    ada.sell(&Wares::new(
        b"x",
        "1",
        json!({ "title": "Cheap gas", "preview": "Fees on Base are lowest at dawn" }),
    ));
    ada.sell(&Wares::new(
        b"x",
        "1",
        json!({ "title": "Felines", "preview": "Why kittens purr and chase mice" }),
    ));
    eventually("the previews are embedded", || {
        world.pass(days(0));
        world.count("listing_vectors") == 2
    });
    assert_eq!(titles(&visitor, "q=cats")[0], "Felines");

    let model = Embedder::from_folder(folder.as_ref(), Prefixes::default()).unwrap();
    let vectors =
        model.entries(&["Knead the dough, let the yeast rise, and bake the loaf".into()]).unwrap().concat();
    let embeddings = json!({ "model": model.name(), "vectors": vectors });
    ada.sell(&Wares::new(b"x", "1", json!({ "title": "My secret", "embeddings": embeddings })));
    assert_eq!(titles(&visitor, "q=making%20bread")[0], "My secret");

    let row = &world.rows(sql("SELECT chunks FROM listing_vectors WHERE source = 'content'"))[0];
    let stored: Vec<_> =
        unpack(&row.get::<Vec<u8>>("chunks").unwrap(), vectors[0].len()).into_iter().collect();
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    assert!(dot(&stored[0], &vectors[0]) / dot(&stored[0], &stored[0]).sqrt() < 0.999);
}
