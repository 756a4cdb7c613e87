//! Settings, read from the environment. Every fault is reported at once.

use std::{fmt::Display, net::SocketAddr, path::PathBuf, str::FromStr};

use axum::http::Uri;
use shared_proto::{
    api::PaymentMode,
    ids::{Address, OwnerId},
};

const DEFAULT_DATA_DIR: &str = "styx-data";
/// Where play money goes unless `BARDO_OWNER_ADDRESS` is set: the customary address that nobody holds.
const SANDBOX_PAYEE: &str = "0x000000000000000000000000000000000000dead";
/// Requests a minute. A golem that syncs 100,000 entries one at a time stays under it.
const DEFAULT_RATE: u32 = 120_000;
/// Requests a minute from one network address. A command of the `golem` program makes two.
const DEFAULT_ANONYMOUS_RATE: u32 = 6_000;
/// Room for four uploads of the largest size.
const DEFAULT_STAGING_BYTES: u64 = 4 * shared_proto::limits::MAX_BLOB_BYTES;

// These hold passwords, so none derives Debug.
#[derive(Clone)]
pub struct Config {
    pub listen: SocketAddr,
    /// Where callers reach the server, with no slash at the end. Unset, they must be on this machine.
    pub public_url: Option<String>,
    pub database: DatabaseConfig,
    pub blobs: BlobConfig,
    pub payments: PaymentConfig,
    pub admission: Admission,
    pub limits: Limits,
}

#[derive(Clone)]
pub enum DatabaseConfig {
    Sqlite(PathBuf),
    Postgres(String),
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

#[derive(Clone, Copy)]
pub struct PaymentConfig {
    pub mode: PaymentMode,
    pub payee: Address,
}

/// Who may open an account.
#[derive(Clone)]
pub enum Admission {
    Anyone,
    /// These owners, and whoever has an invitation.
    Listed(Vec<OwnerId>),
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub rate_per_minute: u32,
    pub anonymous_rate_per_minute: u32,
    /// What one owner may have uploaded but not yet paid for.
    pub staging_bytes: u64,
}

struct Reader<'a> {
    env: &'a dyn Fn(&str) -> Option<String>,
    faults: Vec<String>,
}

impl Reader<'_> {
    fn text(&self, name: &str) -> Option<String> {
        (self.env)(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    fn parsed<T: FromStr<Err: Display>>(&mut self, name: &str) -> Option<T> {
        let value = self.text(name)?;
        self.parse(name, &value)
    }

    fn parse<T: FromStr<Err: Display>>(&mut self, name: &str, value: &str) -> Option<T> {
        value.parse().map_err(|error| self.faults.push(format!("{name}: {error}"))).ok()
    }

    fn required(&mut self, name: &str, because: &str) -> String {
        self.text(name).unwrap_or_else(|| {
            self.faults.push(format!("{name} is needed, because {because}"));
            String::new()
        })
    }

    fn url(&mut self, name: &str) -> Option<String> {
        let url = self.text(name)?;
        if !url.parse::<Uri>().is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https"))) {
            self.faults.push(format!("{name} must be a URL that starts with http:// or https://"));
        }
        Some(url.trim_end_matches('/').to_owned())
    }

    fn database(&mut self) -> Option<DatabaseConfig> {
        let url = self.text("DATABASE_URL")?;
        if let Some(path) = url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:")) {
            if path.contains(":memory:") {
                self.faults.push("DATABASE_URL: a database in memory would lose what it acknowledged".into());
            }
            return Some(DatabaseConfig::Sqlite(path.split('?').next().unwrap_or(path).into()));
        }
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            self.faults.push("DATABASE_URL must start with postgres:// or sqlite:".into());
        }
        Some(DatabaseConfig::Postgres(url))
    }

    fn bucket(&mut self) -> Option<BlobConfig> {
        Some(BlobConfig::S3(S3Config {
            bucket: self.text("STORAGE_BUCKET")?,
            endpoint: self.url("AWS_ENDPOINT_URL_S3"),
            region: self.text("AWS_REGION").unwrap_or_else(|| "us-east-1".into()),
            access_key_id: self.required("AWS_ACCESS_KEY_ID", "STORAGE_BUCKET is set"),
            secret_access_key: self.required("AWS_SECRET_ACCESS_KEY", "STORAGE_BUCKET is set"),
        }))
    }
}

impl Config {
    pub fn read(
        listen: SocketAddr,
        data_dir: Option<PathBuf>,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> anyhow::Result<Self> {
        let mut read = Reader { env, faults: Vec::new() };
        let on_loopback = listen.ip().is_loopback();
        let public_url = read.url("STYX_PUBLIC_URL");
        let private = on_loopback && public_url.as_deref().is_none_or(is_loopback_url);

        let (database, blobs) = (read.database(), read.bucket());
        if !on_loopback && data_dir.is_none() && (database.is_none() || blobs.is_none()) {
            read.faults.push(format!(
                "listening on {listen} needs --data-dir on a disk that lasts, or both DATABASE_URL and STORAGE_BUCKET"
            ));
        }
        let data_dir = data_dir.unwrap_or_else(|| DEFAULT_DATA_DIR.into());

        if !private {
            read.required("STYX_PAYMENTS", "play money is the default only for callers on this machine");
        }
        let mode = read.parsed("STYX_PAYMENTS").unwrap_or(PaymentMode::Sandbox);
        let payee = read.parsed("BARDO_OWNER_ADDRESS").unwrap_or(SANDBOX_PAYEE.parse()?);

        let admission = match read.text("STYX_ALLOWED_OWNERS") {
            Some(list) => {
                let addresses = list.split([',', ' ', '\n']).filter(|address| !address.is_empty());
                Admission::Listed(addresses.filter_map(|a| read.parse("STYX_ALLOWED_OWNERS", a)).collect())
            }
            None if mode == PaymentMode::Free && !private => Admission::Listed(Vec::new()),
            None => Admission::Anyone,
        };
        let mut rate = |name, default| read.parsed(name).map_or(default, std::num::NonZeroU32::get);
        let limits = Limits {
            rate_per_minute: rate("STYX_RATE_LIMIT", DEFAULT_RATE),
            anonymous_rate_per_minute: rate("STYX_ANONYMOUS_RATE_LIMIT", DEFAULT_ANONYMOUS_RATE),
            staging_bytes: read.parsed("STYX_STAGING_BYTES").unwrap_or(DEFAULT_STAGING_BYTES),
        };

        anyhow::ensure!(read.faults.is_empty(), "the settings need mending:\n- {}", read.faults.join("\n- "));
        Ok(Self {
            listen,
            public_url,
            database: database.unwrap_or_else(|| DatabaseConfig::Sqlite(data_dir.join("styx.db"))),
            blobs: blobs.unwrap_or_else(|| BlobConfig::Directory(data_dir.join("blobs"))),
            payments: PaymentConfig { mode, payee },
            admission,
            limits,
        })
    }
}

/// Whether the URL names this machine, by number or as `localhost`.
pub fn is_loopback_url(url: &str) -> bool {
    let Ok(uri) = url.parse::<Uri>() else { return false };
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost")
        || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(listen: &str, env: &[(&str, &str)]) -> anyhow::Result<Config> {
        let lookup =
            |name: &str| env.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        Config::read(listen.parse().unwrap(), None, &lookup)
    }

    #[test]
    fn off_loopback_nothing_risky_is_a_default_and_all_faults_are_listed() {
        let faults = read("0.0.0.0:8402", &[("STORAGE_BUCKET", "b")]).err().unwrap().to_string();
        for named in ["--data-dir", "STYX_PAYMENTS", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"] {
            assert!(faults.contains(named), "{faults}");
        }
    }

    #[test]
    fn a_fault_does_not_repeat_a_password() {
        let faults =
            read("127.0.0.1:0", &[("DATABASE_URL", "mysql://u:hunter2@db")]).err().unwrap().to_string();
        assert!(faults.contains("DATABASE_URL") && !faults.contains("hunter2"));
    }

    #[test]
    fn a_free_server_that_others_can_reach_is_closed() {
        let free = ("STYX_PAYMENTS", "free");
        assert!(matches!(read("127.0.0.1:0", &[free]).unwrap().admission, Admission::Anyone));
        let proxied = read("127.0.0.1:0", &[free, ("STYX_PUBLIC_URL", "https://styx.example/")]).unwrap();
        assert!(matches!(proxied.admission, Admission::Listed(owners) if owners.is_empty()));
    }
}
