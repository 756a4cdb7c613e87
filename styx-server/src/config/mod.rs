//! Settings, read from the environment. Every fault is reported at once.
//!
//! These types hold passwords, so none derives `Debug`, and no fault repeats a value that may be one.

mod chain;
mod lethe;
mod limits;
mod market;
mod reader;
mod search;
mod stores;

pub use lethe::LetheConfig;
pub use market::MarketConfig;
use std::{net::SocketAddr, path::PathBuf};

use axum::http::{HeaderName, HeaderValue, Uri};
pub use chain::{CdpKey, ChainConfig, FacilitatorAuth, FacilitatorConfig, PaymentConfig, can_be_treasury};
pub use limits::{ByteSize, Limits};
use reader::Reader;
pub use search::{ModelSource, QdrantConfig, SearchConfig};
use shared_proto::{
    api::PaymentMode,
    ids::{Address, OwnerId},
};
pub use stores::{BlobConfig, DatabaseConfig, MasterKey, MasterKeyConfig, S3Config};

const DEFAULT_LISTEN: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), 8402);
const DEFAULT_DATA_DIR: &str = "styx-data";
/// It is in every challenge, and some proxies take only 4 KB of headers.
const MAX_PUBLIC_URL_BYTES: usize = 200;
/// Anything shorter could be guessed.
const MIN_TOKEN_BYTES: usize = 16;

#[derive(Clone)]
pub struct Config {
    pub listen: SocketAddr,
    /// Where callers reach the server, with no slash at the end. Unset, they must be on this machine.
    pub public_url: Option<String>,
    pub database: DatabaseConfig,
    pub blobs: BlobConfig,
    pub redis_url: Option<String>,
    pub search: SearchConfig,
    pub master_key: MasterKeyConfig,
    pub payments: PaymentConfig,
    pub chain: Option<ChainConfig>,
    pub admission: Admission,
    /// Who may administer, besides the treasury.
    pub operators: Vec<Address>,
    pub market: MarketConfig,
    pub lethe: LetheConfig,
    pub role: Role,
    pub limits: Limits,
    pub edge: EdgeConfig,
    /// `None` leaves it to whether the log is a terminal.
    pub json_logs: Option<bool>,
}

/// What a process serves.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Role {
    /// Everything
    #[default]
    All,
    /// Lethe, with signing in and paying, and Lethe's jobs alone. Another server, on the same stores, does the rest
    Lethe,
}

/// Who may open an account.
#[derive(Clone)]
pub enum Admission {
    Anyone,
    /// These owners, and whoever has an invitation.
    Listed(Vec<OwnerId>),
}

/// What stands between callers and the routes.
#[derive(Clone)]
pub struct EdgeConfig {
    /// Where the proxy in front puts the caller's address.
    pub client_ip_header: Option<HeaderName>,
    /// `None` is any.
    pub cors_origins: Option<Vec<HeaderValue>>,
    pub metrics_token: Option<String>,
    /// Lets the operator's own gateway call `augment` for any golem.
    pub gateway_secret: Option<String>,
}

impl EdgeConfig {
    fn read(read: &mut Reader) -> Self {
        let origins = read.text("STYX_CORS_ORIGINS").filter(|list| list != "*").map(|_| {
            read.list("STYX_CORS_ORIGINS", |origin| {
                let origin = origin.trim_end_matches('/').to_ascii_lowercase();
                let is_origin = origin.split_once("://").is_some_and(|(_, host)| !host.contains(['/', '*']));
                let value = HeaderValue::try_from(&origin).ok().filter(|_| is_origin);
                value.ok_or_else(|| format!("{origin:?} is not an origin such as https://app.example"))
            })
        });
        let [metrics_token, gateway_secret] = ["STYX_METRICS_TOKEN", "STYX_GATEWAY_SECRET"].map(|name| {
            let token = read.text(name);
            if token.as_ref().is_some_and(|token| token.len() < MIN_TOKEN_BYTES) {
                read.fault(format!("{name} needs at least {MIN_TOKEN_BYTES} characters"));
            }
            token
        });
        Self {
            client_ip_header: read.parsed("STYX_CLIENT_IP_HEADER"),
            cors_origins: origins,
            metrics_token,
            gateway_secret,
        }
    }
}

impl Config {
    /// `listen` and `data_dir` are from the command line, and win over the environment.
    pub fn read(
        listen: Option<SocketAddr>,
        data_dir: Option<PathBuf>,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> anyhow::Result<Self> {
        let mut read = Reader::new(env);
        let listen = listen.or_else(|| read.parsed("STYX_LISTEN")).unwrap_or(DEFAULT_LISTEN);
        let data_dir = data_dir.or_else(|| read.text("STYX_DATA_DIR").map(PathBuf::from));
        let on_loopback = listen.ip().is_loopback();
        let public_url = read.url("STYX_PUBLIC_URL");
        if public_url
            .as_ref()
            .is_some_and(|url| url.len() > MAX_PUBLIC_URL_BYTES || url.contains(['?', '#', '@']))
        {
            read.fault(format!(
                "STYX_PUBLIC_URL must be a plain URL of up to {MAX_PUBLIC_URL_BYTES} characters"
            ));
        }
        let private = on_loopback && public_url.as_deref().is_none_or(is_loopback_url);

        let (database, blobs) = (DatabaseConfig::read(&mut read), BlobConfig::read(&mut read));
        if !on_loopback && data_dir.is_none() && (database.is_none() || blobs.is_none()) {
            read.fault(format!(
                "listening on {listen} needs --data-dir on a disk that lasts, or both DATABASE_URL and STORAGE_BUCKET"
            ));
        }
        let data_dir = data_dir.unwrap_or_else(|| DEFAULT_DATA_DIR.into());

        if !private {
            read.required("STYX_PAYMENTS", "play money is the default only for callers on this machine");
        }
        let payments = PaymentConfig::read(&mut read);
        if payments.mode == PaymentMode::X402 && !on_loopback {
            read.required("STYX_PUBLIC_URL", "sign-ins, offers and withdrawals name it");
        }
        let admission = match read.text("STYX_ALLOWED_OWNERS") {
            Some(_) => Admission::Listed(
                read.list("STYX_ALLOWED_OWNERS", |text| chain::public_address(text).map(OwnerId::from)),
            ),
            None if payments.mode == PaymentMode::Free && !private => Admission::Listed(Vec::new()),
            None => Admission::Anyone,
        };
        let mut operators = read.list("STYX_OPERATORS", chain::public_address);
        // Anyone can work out the key of the treasury that a server has by default.
        operators.extend(Some(payments.payee).filter(|payee| chain::can_be_treasury(*payee)));
        let config = Self {
            listen,
            public_url,
            database: database.unwrap_or_else(|| DatabaseConfig::Sqlite(data_dir.join("styx.db"))),
            blobs: blobs.unwrap_or_else(|| BlobConfig::Directory(data_dir.join("blobs"))),
            redis_url: stores::redis_url(&mut read),
            search: SearchConfig::read(&mut read, &data_dir),
            master_key: MasterKeyConfig::read(&mut read, &data_dir, on_loopback),
            chain: ChainConfig::read(&mut read, payments.mode),
            payments,
            admission,
            operators,
            market: MarketConfig::read(&mut read),
            lethe: LetheConfig::read(&mut read),
            role: read
                .with("STYX_ROLE", |role| {
                    clap::ValueEnum::from_str(role, true).map_err(|_| "use all or lethe")
                })
                .unwrap_or_default(),
            limits: Limits::read(&mut read),
            edge: EdgeConfig::read(&mut read),
            json_logs: read.with("STYX_LOG_FORMAT", |format| match &*format.to_ascii_lowercase() {
                "json" => Ok(true),
                "text" => Ok(false),
                _ => Err("use json or text"),
            }),
        };
        read.finish().map(|()| config)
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
        Config::read(listen.parse().ok(), None, &lookup)
    }

    #[test]
    fn off_loopback_nothing_risky_is_a_default_and_all_faults_are_listed() {
        let faults = read("0.0.0.0:8402", &[("STORAGE_BUCKET", "b")]).err().unwrap().to_string();
        for named in ["--data-dir", "STYX_PAYMENTS", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"] {
            assert!(faults.contains(named), "{faults}");
        }
    }

    #[test]
    fn a_fault_does_not_repeat_a_secret() {
        let names = ["DATABASE_URL", "REDIS_URL", "STYX_MASTER_KEY", "STYX_RPC_URL", "STYX_TREASURY_KEY"];
        let faults =
            read("127.0.0.1:0", &names.map(|name| (name, "mysql://u:hunter2@db"))).err().unwrap().to_string();
        assert!(names.iter().all(|name| faults.contains(name)) && !faults.contains("hunter2"), "{faults}");
    }

    #[test]
    fn real_money_names_all_that_it_lacks() {
        let faults = read("0.0.0.0:8402", &[("STYX_PAYMENTS", "x402")]).err().unwrap().to_string();
        for named in
            ["FACILITATOR_URL", "BARDO_OWNER_ADDRESS", "STYX_RPC_URL", "STYX_MASTER_KEY", "STYX_PUBLIC_URL"]
        {
            assert!(faults.contains(named), "{faults}");
        }
    }

    #[test]
    fn a_treasury_that_is_mistyped_or_not_the_keys_is_refused() {
        fn fault(env: &[(&str, &str)]) -> String {
            read("127.0.0.1:0", env).err().unwrap().to_string()
        }
        let address = "0x036CbD53842c5426634e7929541eC2318f3dCF7e";
        assert!(fault(&[("BARDO_OWNER_ADDRESS", &address.replace("7e", "7f"))]).contains("checksum"));
        let key = "11".repeat(32);
        assert!(
            fault(&[("BARDO_OWNER_ADDRESS", address), ("STYX_TREASURY_KEY", &key)]).contains("is the key of")
        );
        assert!(fault(&[("BARDO_OWNER_ADDRESS", &key)]).contains("private key"));
        for name in ["BARDO_OWNER_ADDRESS", "STYX_OPERATORS", "STYX_ALLOWED_OWNERS"] {
            assert!(!fault(&[(name, &format!("{key}1"))]).contains("1111"));
        }
    }

    #[test]
    fn quotes_and_line_ends_of_an_env_file_are_no_part_of_a_value() {
        let config =
            read("", &[("STYX_LISTEN", "'127.0.0.1:9'\r"), ("STYX_DATA_DIR", "\"/data\"\r")]).unwrap();
        assert_eq!((config.listen.port(), config.master_key.file), (9, "/data/master.key".into()));
    }

    #[test]
    fn a_free_server_that_others_can_reach_is_closed() {
        let free = ("STYX_PAYMENTS", "free");
        assert!(matches!(read("127.0.0.1:0", &[free]).unwrap().admission, Admission::Anyone));
        let proxied = read("127.0.0.1:0", &[free, ("STYX_PUBLIC_URL", "https://styx.example/")]).unwrap();
        assert!(matches!(proxied.admission, Admission::Listed(owners) if owners.is_empty()));
    }
}
