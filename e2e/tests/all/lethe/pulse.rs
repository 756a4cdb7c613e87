//! The Pulse, asked for and sent. Every URL here is that of a listener which its test has on loopback.

use std::{
    net::TcpListener,
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering},
    },
    time::Duration,
};

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use shared_proto::{
    api::{DomainPulse, Pulse, Subscription, Subscriptions},
    time::days,
};
use styx_server::app::{App, Seams};

use super::{HOUR, MINUTE, call, commons, judge, member, members, publish_with, published, refused};
use crate::support::{Api, Asked, Call, Page, Site, Stack, TestClock, World, block_on};

on_both_stacks![
    the_pulse_sums_up_each_domains_last_six_hours,
    a_subscriber_is_sent_each_pulse_signed_and_again_until_it_accepts,
];

const ALLOWED: (&str, &str) = ("STYX_PRIVATE_WEBHOOKS", "1");
const STALLS: &str = "Withdrawals from Aave stall when utilisation peaks";

fn willing_site() -> Site {
    Site::start(|_| Page::Body(200, Vec::new()))
}

fn subscribe(api: &Api, url: &str) -> Call {
    call(api, "POST", "/pulse/subscriptions").json(&json!({ "url": url, "domains": ["lending"] }))
}

fn subscriptions(api: &Api) -> Vec<Subscription> {
    call(&api.signed_in(), "GET", "/pulse/subscriptions").send().ok::<Subscriptions>().items
}

fn header<'a>(asked: &'a Asked, name: &str) -> &'a str {
    asked.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap()
}

/// The one request that the site has had, checked as Standard Webhooks has it: its id, and its body.
#[track_caller]
fn verified(world: &World, site: &Site, secret: &str) -> (String, Pulse) {
    let all = site.take();
    assert_eq!(all.len(), 1);
    let [id, timestamp, signature] =
        ["webhook-id", "webhook-timestamp", "webhook-signature"].map(|name| header(&all[0], name));
    let decode =
        |text: &str, prefix: &str| BASE64_STANDARD.decode(text.strip_prefix(prefix).unwrap()).unwrap();
    let key = hmac::Key::new(hmac::HMAC_SHA256, &decode(secret, "whsec_"));
    let signed = [format!("{id}.{timestamp}.").as_bytes(), &all[0].body[..]].concat();
    hmac::verify(&key, &signed, &decode(signature, "v1,")).unwrap();
    assert_eq!(timestamp, world.now().seconds().to_string());
    (id.into(), serde_json::from_slice(&all[0].body).unwrap())
}

fn the_pulse_sums_up_each_domains_last_six_hours(stack: Stack) {
    let world = commons(stack, &[]);
    let ([ada, bo, cy], midnight) = (members(&world, ["ada", "bo", "cy"]), world.now() - 10 * MINUTE);
    assert_eq!(publish_with(&ada, "lending", STALLS, json!({ "kind": "warning" })).send().status, 200);
    published(&world, &bo, "lending", "Borrow rates on Aave jump during a depeg");
    published(&world, &ada, "yield", "Rewards on Curve shrink after each vote");
    let doubted = published(&world, &ada, "lending", "Stale oracles cause unfair liquidations");
    judge(&world, &[&bo, &cy], &[doubted], false);

    let pulse = || call(&world.anonymous(), "GET", "/pulse").send().ok::<Pulse>();
    let published_in = |pulse: &Pulse| pulse.domains.iter().map(|domain| domain.published).sum::<u64>();
    assert_eq!((pulse().until, published_in(&pulse())), (midnight, 0), "these six hours are not over");

    world.pass(6 * HOUR);
    let Pulse { from, until, domains } = pulse();
    let of = |name: &str| domains.iter().find(|summary| summary.domain.as_str() == name).unwrap().clone();
    assert_eq!((from, until, domains.len()), (midnight, midnight + 6 * HOUR, 6));
    let expected = DomainPulse {
        domain: "lending".parse().unwrap(),
        published: 2,
        lineages: 2,
        warnings: 1,
        regime_shifts: 0,
        bloodstains: 0,
        flags: 2,
        suppressed: 1,
        topics: vec!["aave".into()],
    };
    assert_eq!(of("lending"), expected);
    assert_eq!((of("yield").published, of("yield").topics.len()), (1, 0), "one lineage sets no topic");

    world.pass(6 * HOUR);
    assert_eq!(published_in(&pulse()), 0);
}

fn a_subscriber_is_sent_each_pulse_signed_and_again_until_it_accepts(stack: Stack) {
    let (world, status) = (commons(stack, &[ALLOWED]), Arc::new(AtomicU16::new(200)));
    let ([ada, bo], answer) = (members(&world, ["ada", "bo"]), status.clone());
    let site = Site::start(move |_| Page::Body(answer.load(Ordering::SeqCst), Vec::new()));
    let subscription: Subscription = subscribe(&ada, &format!("{}/hook", site.url)).send().ok();
    let secret = subscription.secret.unwrap();

    // The last one comes at once.
    published(&world, &bo, "lending", STALLS);
    let (first_id, first) = verified(&world, &site, &secret);
    assert_eq!((first.domains.len(), first.domains[0].published), (1, 0));

    status.store(500, Ordering::SeqCst);
    world.pass(6 * HOUR);
    let (id, pulse) = verified(&world, &site, &secret);
    assert!(id != first_id && pulse.from == first.until && pulse.domains[0].published == 1);
    let failing = subscriptions(&ada).remove(0);
    assert_eq!(
        (failing.failure.as_deref(), failing.delivered_until, failing.secret),
        (Some("it answered 500"), Some(first.until), None)
    );
    world.pass(Duration::from_secs(29));
    assert!(site.take().is_empty());
    for (wait, answer) in [(1, 500), (30, 204)] {
        status.store(answer, Ordering::SeqCst);
        world.pass(Duration::from_secs(wait));
        assert_eq!(verified(&world, &site, &secret), (id.clone(), pulse.clone()));
    }
    let mended = subscriptions(&ada).remove(0);
    assert_eq!((mended.failure, mended.delivered_until), (None, Some(pulse.until)));

    assert!(subscriptions(&bo).is_empty());
    let path = format!("/pulse/subscriptions/{}", subscription.id);
    assert_eq!([&bo, &ada].map(|api| call(&api.signed_in(), "DELETE", &path).send().status), [404, 204]);
    world.pass(6 * HOUR);
    assert!(site.take().is_empty());
}

#[test]
fn a_redirect_is_not_followed_and_a_week_of_failures_ends_a_subscription() {
    let (world, elsewhere) = (commons(Stack::Embedded, &[ALLOWED]), willing_site());
    let (ada, target) = (member(&world, "ada"), elsewhere.url.clone());
    let site = Site::start(move |_| Page::Moved(target.clone()));
    assert_eq!(subscribe(&ada, &site.url).send().status, 200);

    for (wait, tries, ended) in [(0, 1, false), (6, 1, false), (1, 1, true), (1, 0, true)] {
        world.pass(days(wait));
        let now = subscriptions(&ada).remove(0);
        assert_eq!((site.take().len(), now.ended), (tries, ended));
        assert_eq!(now.failure.as_deref(), Some("it answered 302"));
    }
    assert!(elsewhere.take().is_empty());
}

#[test]
fn an_owner_has_five_subscriptions_each_with_a_plain_url_and_a_secret_of_its_own() {
    let (world, site) = (commons(Stack::Embedded, &[ALLOWED]), willing_site());
    let ada = member(&world, "ada");
    for (url, why) in [
        (site.url.replace("http://", "ftp://"), "must start with https://"),
        (site.url.replace("http://", "http://ada:word@"), "no user or password"),
        (format!("{}/{}", site.url, "a".repeat(1_024)), "at most 1024 bytes"),
    ] {
        refused(subscribe(&ada, &url), "400 invalid_request", why);
    }
    let unknown = json!({ "url": site.url, "domains": ["cooking"] });
    refused(subscribe(&ada, &site.url).json(&unknown), "400 invalid_request", "no domain cooking");

    let secrets = [(); 5].map(|()| subscribe(&ada, &site.url).send().ok::<Subscription>().secret);
    assert!(!secrets[1..].contains(&secrets[0]));
    refused(subscribe(&ada, &site.url), "409 lethe_conflict", "5 subscriptions");
}

#[test]
fn by_default_no_spelling_of_a_private_address_can_be_subscribed() {
    let (world, site) = (commons(Stack::Embedded, &[]), willing_site());
    let (ada, (_, port)) = (member(&world, "ada"), site.url.rsplit_once(':').unwrap());
    // The site has that port for IPv4 alone. Where the test cannot have it for IPv6 too, it leaves `::1` out.
    let twin = TcpListener::bind(format!("[::1]:{port}")).ok();
    let hosts = ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"];
    for host in hosts.into_iter().chain(twin.as_ref().map(|_| "[::1]")) {
        for scheme in ["http", "https"] {
            let url = format!("{scheme}://{host}:{port}/hook");
            refused(subscribe(&ada, &url), "400 invalid_request", "private address");
        }
    }
    world.pass(Duration::ZERO);
    assert!(site.take().is_empty() && subscriptions(&ada).is_empty());
    if let Some(twin) = twin {
        twin.set_nonblocking(true).unwrap();
        assert!(twin.accept().is_err());
    }
}

#[test]
fn the_address_is_checked_again_at_each_delivery() {
    let (world, site) = (commons(Stack::Embedded, &[ALLOWED]), willing_site());
    let ada = member(&world, "ada");
    assert_eq!(subscribe(&ada, &site.url).send().status, 200);

    let mut config = world.config();
    config.lethe.private_webhooks = false;
    let seams = Seams { clock: TestClock::at(world.now()), ..Seams::default() };
    let strict = block_on(App::prepare(config, seams)).unwrap();
    block_on(strict.run_due_jobs()).unwrap();
    block_on(strict.close());
    assert!(site.take().is_empty());
    assert!(subscriptions(&ada).remove(0).failure.unwrap().contains("private address"));

    // The site was there to be reached.
    world.pass(MINUTE);
    assert_eq!(site.take().len(), 1);
}
