//! Settings for where things are kept, and for the key that guards the secrets there.

use std::path::{Path, PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use shared_proto::ids::Bytes32;
use zeroize::Zeroizing;

use super::Reader;

#[derive(Clone)]
pub enum DatabaseConfig {
    Sqlite(PathBuf),
    Postgres(String),
}

impl DatabaseConfig {
    pub(super) fn read(read: &mut Reader) -> Option<Self> {
        let url = read.text("DATABASE_URL")?;
        if let Some(path) = url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:")) {
            if path.contains(":memory:") {
                read.fault("DATABASE_URL: a database in memory would lose what it acknowledged");
            }
            return Some(Self::Sqlite(path.split('?').next().unwrap_or(path).into()));
        }
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            read.fault("DATABASE_URL must start with postgres:// or sqlite:");
        } else if url.parse::<sqlx::postgres::PgConnectOptions>().is_err() {
            read.fault(
                "DATABASE_URL is malformed; a password's / # ? and @ must be written %2F %23 %3F and %40",
            );
        }
        Some(Self::Postgres(url))
    }
}

#[derive(Clone)]
pub enum BlobConfig {
    Directory(PathBuf),
    S3(S3Config),
}

#[derive(Clone)]
pub struct S3Config {
    pub bucket: String,
    pub endpoint: Option<String>,
    pub region: String,
    pub access_key_id: String,
    pub secret_access_key: String,
}

impl BlobConfig {
    pub(super) fn read(read: &mut Reader) -> Option<Self> {
        Some(Self::S3(S3Config {
            bucket: read.text("STORAGE_BUCKET")?,
            endpoint: read.url("AWS_ENDPOINT_URL_S3"),
            region: read.text("AWS_REGION").unwrap_or_else(|| "us-east-1".into()),
            access_key_id: read.required("AWS_ACCESS_KEY_ID", "STORAGE_BUCKET is set"),
            secret_access_key: read.required("AWS_SECRET_ACCESS_KEY", "STORAGE_BUCKET is set"),
        }))
    }
}

pub(super) fn redis_url(read: &mut Reader) -> Option<String> {
    read.with("REDIS_URL", |url| match redis::Client::open(url) {
        Ok(_) => Ok(url.to_owned()),
        Err(_) => Err("use a URL that starts with redis:// or rediss://"),
    })
}

#[derive(Clone)]
pub struct MasterKey(pub Zeroizing<[u8; 32]>);

impl std::str::FromStr for MasterKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let base64 =
            || BASE64_STANDARD_NO_PAD.decode(text.trim().trim_end_matches('=')).ok()?.try_into().ok();
        let bytes = text.parse().ok().map(|Bytes32(bytes)| bytes).or_else(base64);
        bytes
            .map(|bytes| Self(bytes.into()))
            .ok_or("use 32 bytes as hex or base64, as `openssl rand -hex 32` makes")
    }
}

#[derive(Clone)]
pub struct MasterKeyConfig {
    pub current: Option<MasterKey>,
    /// Where the key is kept if `current` is not set.
    pub file: PathBuf,
    /// It only opens, during a rotation.
    pub previous: Option<MasterKey>,
}

impl MasterKeyConfig {
    pub(super) fn read(read: &mut Reader, data_dir: &Path, on_loopback: bool) -> Self {
        if !on_loopback {
            read.required(
                "STYX_MASTER_KEY",
                "one is made only on loopback; `openssl rand -hex 32` makes one",
            );
        }
        Self {
            current: read.parsed("STYX_MASTER_KEY"),
            file: data_dir.join("master.key"),
            previous: read.parsed("STYX_MASTER_KEY_PREVIOUS"),
        }
    }
}
