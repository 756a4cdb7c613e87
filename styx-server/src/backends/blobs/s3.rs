//! Blobs in an S3 bucket.

use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use aws_sdk_s3::{
    Client,
    config::{
        BehaviorVersion, Credentials, Region, RequestChecksumCalculation, ResponseChecksumValidation,
        StalledStreamProtectionConfig, retry::RetryConfig, timeout::TimeoutConfig,
    },
    error::{ProvideErrorMetadata, SdkError},
    types::{
        AbortIncompleteMultipartUpload, BucketLifecycleConfiguration, CompletedMultipartUpload,
        CompletedPart, ExpirationStatus, LifecycleExpiration, LifecycleRule, LifecycleRuleFilter,
    },
};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio_util::io::StreamReader;

use super::{Blobs, ByteStream, Lifecycle, StoreFailed};
use crate::{backends::STEP, config::S3Config};

/// What an upload holds in memory. S3 wants at least 5 MiB in a part, and R2 wants parts of one size.
const PART_BYTES: u64 = 8 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Until the reply begins. A copy of the largest blob has to fit.
const REPLY_TIMEOUT: Duration = Duration::from_secs(120);
/// Marks the lifecycle rules that are ours to replace.
const RULE_ID_PREFIX: &str = "styx-";

pub struct Bucket {
    client: Client,
    name: String,
}

impl Bucket {
    pub fn new(config: &S3Config) -> Self {
        let credentials =
            Credentials::new(&config.access_key_id, &config.secret_access_key, None, None, "settings");
        let mut builder = aws_sdk_s3::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            // Static keys and no provider chain: the SDK never asks a metadata address.
            .credentials_provider(credentials)
            .region(Region::new(config.region.clone()))
            .force_path_style(config.endpoint.is_some())
            // Providers differ in the checksums that they take, and we keep our own.
            .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
            .response_checksum_validation(ResponseChecksumValidation::WhenRequired)
            .retry_config(RetryConfig::standard())
            .stalled_stream_protection(
                StalledStreamProtectionConfig::enabled().grace_period(REPLY_TIMEOUT).build(),
            )
            .timeout_config(
                TimeoutConfig::builder().connect_timeout(CONNECT_TIMEOUT).read_timeout(REPLY_TIMEOUT).build(),
            );
        builder.set_endpoint_url(config.endpoint.clone());
        Self { client: Client::from_conf(builder.build()), name: config.bucket.clone() }
    }

    async fn write(&self, key: &str, bytes: ByteStream<'_>) -> Result<()> {
        let mut source = StreamReader::new(bytes);
        let first = read_part(&mut source).await?;
        tracing::trace!(target: STEP, "writing a blob");
        if (first.len() as u64) < PART_BYTES {
            self.client.put_object().bucket(&self.name).key(key).body(first.into()).send().await?;
            return Ok(());
        }
        let upload = self.client.create_multipart_upload().bucket(&self.name).key(key).send().await?;
        let id = upload.upload_id().context("the bucket gave no upload id")?;
        let written = self.write_parts(key, id, first, &mut source).await;
        if written.is_err() {
            // If this fails too, a lifecycle rule removes the parts.
            let _ =
                self.client.abort_multipart_upload().bucket(&self.name).key(key).upload_id(id).send().await;
        }
        written
    }

    async fn write_parts(
        &self,
        key: &str,
        id: &str,
        mut part: Vec<u8>,
        source: &mut (impl AsyncRead + Unpin),
    ) -> Result<()> {
        let (mut parts, mut number) = (CompletedMultipartUpload::builder(), 0);
        while !part.is_empty() {
            number += 1;
            let request =
                self.client.upload_part().bucket(&self.name).key(key).upload_id(id).part_number(number);
            let sent = request.body(part.into()).send().await?;
            parts = parts.parts(CompletedPart::builder().part_number(number).set_e_tag(sent.e_tag).build());
            part = read_part(source).await?;
        }
        let request = self.client.complete_multipart_upload().bucket(&self.name).key(key).upload_id(id);
        request.multipart_upload(parts.build()).send().await?;
        Ok(())
    }

    /// Replaces our rules, and keeps any that the operator made.
    async fn install(&self, ours: &[Lifecycle]) -> Result<()> {
        let current = self.client.get_bucket_lifecycle_configuration().bucket(&self.name).send().await;
        let mut rules = match current {
            Err(error) if error.code() == Some("NoSuchLifecycleConfiguration") => Vec::new(),
            other => other?.rules.unwrap_or_default(),
        };
        rules.retain(|rule| !rule.id().is_some_and(|id| id.starts_with(RULE_ID_PREFIX)));
        for Lifecycle { prefix, days } in ours {
            let rule = LifecycleRule::builder()
                .id(format!("{RULE_ID_PREFIX}{}", prefix.trim_end_matches('/')))
                .status(ExpirationStatus::Enabled)
                .filter(LifecycleRuleFilter::builder().prefix(prefix).build())
                .expiration(LifecycleExpiration::builder().days((*days).into()).build());
            rules.push(rule.build()?);
        }
        let unfinished = LifecycleRule::builder()
            .id(format!("{RULE_ID_PREFIX}unfinished-uploads"))
            .status(ExpirationStatus::Enabled)
            .filter(LifecycleRuleFilter::builder().prefix("").build())
            .abort_incomplete_multipart_upload(
                AbortIncompleteMultipartUpload::builder().days_after_initiation(1).build(),
            );
        let with_unfinished = rules.iter().cloned().chain([unfinished.build()?]).collect();
        // Some stores refuse the rule for unfinished uploads. The others matter more.
        if self.put_rules(with_unfinished).await.is_err() {
            self.put_rules(rules).await?;
            tracing::info!("the bucket takes no rule for unfinished uploads; a crash can leave parts behind");
        }
        Ok(())
    }

    async fn put_rules(&self, rules: Vec<LifecycleRule>) -> Result<()> {
        let rules = BucketLifecycleConfiguration::builder().set_rules(Some(rules)).build()?;
        let request = self.client.put_bucket_lifecycle_configuration().bucket(&self.name);
        request.lifecycle_configuration(rules).send().await?;
        Ok(())
    }
}

async fn read_part(source: &mut (impl AsyncRead + Unpin)) -> std::io::Result<Vec<u8>> {
    let mut part = Vec::with_capacity(PART_BYTES as usize);
    source.take(PART_BYTES).read_to_end(&mut part).await?;
    Ok(part)
}

/// A missing key is `None`. A missing bucket is an outage, not a lost blob.
fn found<T, E>(result: Result<T, SdkError<E>>) -> Result<Option<T>>
where
    E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static,
{
    match result {
        Err(error) if error.code() == Some("NoSuchKey") => Ok(None),
        other => other.map(Some).context(StoreFailed),
    }
}

#[async_trait]
impl Blobs for Bucket {
    async fn prepare(&self, rules: &[Lifecycle]) -> Result<()> {
        match self.client.head_bucket().bucket(&self.name).send().await {
            Err(error) if error.as_service_error().is_some_and(|error| error.is_not_found()) => {
                let made = self.client.create_bucket().bucket(&self.name).send().await;
                // Another server may have made it meanwhile.
                if made.is_err() && self.client.head_bucket().bucket(&self.name).send().await.is_err() {
                    made.with_context(|| {
                        format!("the bucket {} is missing, and making it failed", self.name)
                    })?;
                }
            }
            Err(error)
                if error
                    .raw_response()
                    .is_some_and(|reply| [400, 401, 403].contains(&reply.status().as_u16())) =>
            {
                anyhow::bail!(
                    "the bucket {} refuses us; check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION",
                    self.name
                );
            }
            other => drop(other.with_context(|| format!("could not reach the bucket {}", self.name))?),
        }
        if let Err(error) = self.install(rules).await {
            tracing::warn!("the bucket has no lifecycle rules, so only the sweeper deletes: {error:#}");
        }
        Ok(())
    }

    async fn put(&self, key: &str, bytes: ByteStream<'_>) -> Result<()> {
        self.write(key, bytes).await.context(StoreFailed)
    }

    async fn get(&self, key: &str) -> Result<Option<ByteStream<'static>>> {
        let object = found(self.client.get_object().bucket(&self.name).key(key).send().await)?;
        Ok(object.map(|object| {
            stream::try_unfold(object.body, async |mut body| {
                Ok(body.try_next().await?.map(|chunk| (chunk, body)))
            })
            .map_err(|error: aws_sdk_s3::primitives::ByteStreamError| std::io::Error::other(error))
            .boxed()
        }))
    }

    async fn copy(&self, from: &str, to: &str) -> Result<bool> {
        let request = self.client.copy_object().bucket(&self.name).key(to);
        match request.copy_source(format!("{}/{from}", self.name)).send().await {
            Ok(_) => Ok(true),
            // Stores disagree on the error for a missing source.
            Err(_) if self.get(from).await?.is_none() => Ok(false),
            Err(error) => Err(error).context(StoreFailed),
        }
    }

    async fn delete(&self, key: &str) -> Result<()> {
        found(self.client.delete_object().bucket(&self.name).key(key).send().await).map(drop)
    }

    async fn keys(&self, prefix: &str) -> Result<Vec<String>> {
        let mut pages =
            self.client.list_objects_v2().bucket(&self.name).prefix(prefix).into_paginator().send();
        let mut keys = Vec::new();
        while let Some(page) = pages.try_next().await.context(StoreFailed)? {
            keys.extend(page.contents.into_iter().flatten().filter_map(|object| object.key));
        }
        Ok(keys)
    }
}
