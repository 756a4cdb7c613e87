//! `golem gateway`: a proxy on loopback that adds what the golem knows to each prompt. `docs/gateway.md` has the rules.

mod books;
mod context;
mod prompt;
mod relay;

use std::{
    net::{SocketAddr, TcpListener},
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use axum::Router;
use context::Scouts;
use relay::Relay;
use shared_proto::ids::Bytes32;

use crate::{
    error::{Error, Result},
    facade::{Golem, RunOptions, Synced, Tending},
    home::{Lease, checked_url, files},
};

/// The longest that it takes to notice a signal, and that replies which have begun may then take.
const NAP: Duration = Duration::from_millis(50);
const GRACE: Duration = Duration::from_secs(5);

pub struct Options {
    pub listen: SocketAddr,
    /// Base URLs, as each provider's own client takes them.
    pub openai: Option<String>,
    pub anthropic: Option<String>,
    /// Whether context comes from Styx's searchable index.
    pub from_styx: bool,
    /// Each model, and the one to ask instead when the context has the answer.
    pub downgrades: Vec<(String, String)>,
    /// How long a request waits for its context.
    pub patience: Duration,
}

pub struct Gateway {
    listener: TcpListener,
    options: Options,
    token: Bytes32,
    pub url_file: PathBuf,
    pub address: SocketAddr,
    _lease: Lease,
}

impl Gateway {
    pub fn bind(golem: &Golem, mut options: Options) -> Result<Self> {
        let (home, address) = (&golem.config().home, options.listen);
        if !address.ip().is_loopback() {
            return Err(Error::invalid(format!(
                "the gateway listens on loopback alone, and {address} is not"
            )));
        }
        // With one provider named, a key that is meant for it must not go to the other.
        if options.openai.is_none() && options.anthropic.is_none() {
            (options.openai, options.anthropic) =
                (Some("https://api.openai.com/v1".into()), Some("https://api.anthropic.com".into()));
        }
        options.openai = options
            .openai
            .map(|url| checked_url(&url, "--openai", "https://api.openai.com/v1"))
            .transpose()?;
        options.anthropic = options
            .anthropic
            .map(|url| checked_url(&url, "--anthropic", "https://api.anthropic.com"))
            .transpose()?;
        let (_lease, token, url_file) =
            (home.gateway_lease()?, files::token(&home.gateway_token())?, home.gateway_url());
        let listener = TcpListener::bind(address)
            .map_err(|error| Error::from(error).about(format!("listening on {address}")))?;
        let address = listener.local_addr()?;
        files::write(&url_file, format!("http://{address}/{}\n", *token).as_bytes())?;
        Ok(Self { listener, options, token: Bytes32::sha256(&*token), url_file, address, _lease })
    }

    /// Serves until `run.stop` is set, and syncs and backs up meanwhile. It gives the last sync, and `report` is told of the earlier.
    pub fn run(self, golem: &Golem, run: &RunOptions, report: impl FnMut(&Synced) + Send) -> Result<Synced> {
        let tending = Tending::new(golem, run)?;
        let (config, (tallies, to_count)) = (tending.delegated(), std::sync::mpsc::channel());
        let scouts = Scouts::start(&config, self.options.from_styx, !self.options.downgrades.is_empty());
        let relay = Arc::new(Relay::new(self.options, self.token, scouts, tallies, config.events.clone()));
        self.listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::scope(|scope| {
            let tended = scope.spawn(|| tending.run(|| (), report));
            let counted = scope.spawn(|| books::keep(config, to_count));
            let served = runtime.block_on(async {
                let (listener, stop) =
                    (tokio::net::TcpListener::from_std(self.listener)?, Arc::clone(&run.stop));
                let until_stopped = async move || {
                    while !stop.load(Ordering::Relaxed) {
                        tokio::time::sleep(NAP).await;
                    }
                };
                let router = Router::new().fallback(relay::handle).with_state(relay);
                let listener =
                    axum::serve::ListenerExt::tap_io(listener, |socket| drop(socket.set_nodelay(true)));
                let stopping = until_stopped.clone();
                let serving = tokio::spawn(
                    axum::serve(listener, router)
                        .with_graceful_shutdown(async move { stopping().await })
                        .into_future(),
                );
                until_stopped().await;
                let _ = tokio::time::timeout(GRACE, serving).await;
                Ok::<_, Error>(())
            });
            runtime.shutdown_background();
            run.stop.store(true, Ordering::Relaxed);
            let resume = |panic| std::panic::resume_unwind(panic);
            served
                .and(counted.join().unwrap_or_else(resume))
                .and(tended.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }
}
