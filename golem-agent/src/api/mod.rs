//! The local API: how an agent in any language reports to its golem, and follows it. `docs/life.md` has the routes.

mod pool;
mod problem;
mod routes;
mod stream;

use std::{
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::PathBuf,
    sync::Arc,
    thread::JoinHandle,
    time::Duration,
};

pub use pool::Pool;
use shared_proto::ids::Bytes32;
use tokio::sync::{Semaphore, watch};

use crate::{
    error::{Error, Result},
    facade::Golem,
    home::{Config, Lease, files},
};

const MAX_STREAMS: usize = 64;
/// How long requests that have begun may take to finish, at a stop.
const GRACE: Duration = Duration::from_secs(2);

/// What the routes have in common.
struct Api {
    /// Its hash, so that comparing takes no telling time.
    token: Bytes32,
    golems: Pool,
    /// For predictions, which may wait for a Reasoner.
    deciders: Pool,
    streams: Arc<Semaphore>,
    stopped: watch::Receiver<bool>,
}

/// A golem's HTTP API, on loopback and behind the token in its home's `api.token`. Dropping it stops it.
pub struct LocalApi {
    url: String,
    url_file: PathBuf,
    stop: watch::Sender<bool>,
    thread: Option<JoinHandle<()>>,
    _lease: Lease,
}

impl LocalApi {
    /// It listens where it is told, or as `[life]` in `golem.toml` says, or on any free port. The home's `api.url` says where.
    pub fn start(golem: &Golem, listen: Option<SocketAddr>) -> Result<Self> {
        let config = Config { events: golem.config().events.notices_only(), ..golem.config().clone() };
        let address = listen.or(config.life.listen).unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        if !address.ip().is_loopback() {
            return Err(Error::invalid(format!(
                "the local API listens on loopback alone, and {address} is not"
            )));
        }
        let (lease, url_file) = (config.home.api_lease()?, config.home.api_url());
        let listener = TcpListener::bind(address)
            .map_err(|error| Error::from(error).about(format!("listening on {address}")))?;
        listener.set_nonblocking(true)?;
        let (url, (stop, stopped)) = (format!("http://{}", listener.local_addr()?), watch::channel(false));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let api = Arc::new(Api {
            token: Bytes32::sha256(&*files::token(&config.home.api_token())?),
            golems: Pool::new(config.clone()),
            deciders: Pool::new(config),
            streams: Arc::new(Semaphore::new(MAX_STREAMS)),
            stopped,
        });
        files::write(&url_file, format!("{url}\n").as_bytes())?;
        let thread = std::thread::spawn(move || {
            runtime.block_on(serve(listener, api));
            runtime.shutdown_timeout(GRACE);
        });
        Ok(Self { url, url_file, stop, thread: Some(thread), _lease: lease })
    }

    pub fn url(&self) -> &str {
        &self.url
    }
}

async fn until_stopped(mut stopped: watch::Receiver<bool>) {
    let _ = stopped.wait_for(|stopped| *stopped).await;
}

async fn serve(listener: tokio::net::TcpListener, api: Arc<Api>) {
    let (stopped, streams, router) = (api.stopped.clone(), api.streams.clone(), routes::router(api));
    let served = axum::serve(listener, router).with_graceful_shutdown(until_stopped(stopped.clone()));
    let served = tokio::spawn(served.into_future());
    until_stopped(stopped).await;
    // A WebSocket is no longer the server's to wait for, so each stream's place is.
    let _ =
        tokio::time::timeout(GRACE, async { (served.await, streams.acquire_many(MAX_STREAMS as u32).await) })
            .await;
}

impl Drop for LocalApi {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.url_file);
        self.stop.send_replace(true);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
