//! What both blob stores must do.

use std::io;

use aws_sdk_s3::config::{BehaviorVersion, Credentials, Region};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use styx_server::{
    app::{App, Seams},
    config::BlobConfig,
};

use crate::support::{Stack, World, block_on, noise};

on_both_stacks![blobs_are_put_copied_listed_and_deleted, a_put_fails_if_its_source_does];

fn blobs_are_put_copied_listed_and_deleted(stack: Stack) {
    let world = World::start(stack);
    for size in [1, (8 << 20) - 1, 8 << 20, (16 << 20) + 1] {
        let bytes = noise(size);
        world.put_blob("7d/a", &bytes);
        assert!(block_on(world.blobs.copy("7d/a", "kept/b")).unwrap());
        assert_eq!(world.blob_keys(), ["7d/a", "kept/b"]);
        for key in ["7d/a", "kept/b"] {
            assert!(world.blob(key).unwrap() == bytes);
            block_on(world.blobs.delete(key)).unwrap();
        }
    }
    assert!(world.blob("7d/a").is_none() && world.blob_keys().is_empty());
    assert!(!block_on(world.blobs.copy("7d/a", "kept/b")).unwrap());
    block_on(world.blobs.delete("7d/a")).unwrap();
}

fn a_put_fails_if_its_source_does(stack: Stack) {
    let world = World::start(stack);
    let source =
        stream::iter([Ok(Bytes::from(vec![0; 9 << 20])), Err(io::Error::other("the sender hung up"))]);
    assert!(block_on(world.blobs.put("7d/a", source.boxed())).is_err());
    block_on(world.blobs.delete("7d/a")).unwrap();
    assert!(world.blob_keys().is_empty());
}

#[test]
#[ignore = "needs PostgreSQL and S3, which scripts/test provides"]
fn a_bucket_expires_each_tier_32_days_late_and_never_what_is_kept() {
    let world = World::start(Stack::PostgresS3);
    // A second start replaces the rules, and does not add to them.
    block_on(async { App::prepare(world.config(), Seams::default()).await.unwrap().close().await });

    let BlobConfig::S3(bucket) = world.config().blobs else { panic!("not S3") };
    let config = aws_sdk_s3::Config::builder()
        .behavior_version(BehaviorVersion::latest())
        .credentials_provider(Credentials::new(
            bucket.access_key_id,
            bucket.secret_access_key,
            None,
            None,
            "test",
        ))
        .region(Region::new(bucket.region))
        .endpoint_url(bucket.endpoint.unwrap())
        .force_path_style(true);
    let request = aws_sdk_s3::Client::from_conf(config.build())
        .get_bucket_lifecycle_configuration()
        .bucket(bucket.bucket);
    let rules = block_on(request.send()).unwrap().rules.unwrap();
    let mut expiries: Vec<_> = rules
        .iter()
        .filter_map(|rule| Some((rule.expiration()?.days()?, rule.filter()?.prefix()?)))
        .collect();
    expiries.sort();
    assert_eq!(expiries, [(39, "7d/"), (62, "30d/"), (122, "90d/"), (397, "365d/")]);
}
