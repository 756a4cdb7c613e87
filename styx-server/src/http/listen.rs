//! Accepting connections. `axum::serve` would wait for ever for a request's head.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{Extension, Router, extract::ConnectInfo, serve::Listener};
use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::{net::TcpListener, sync::Semaphore};
use tokio_util::sync::CancellationToken;
use tower::Layer;

/// For a request's head, and so for an idle connection. Proxies drop theirs after 60 s, and must be first.
const HEAD_TIMEOUT: Duration = Duration::from_secs(75);
/// A payment and a session fit several times over. Anyone can have this much held for each connection.
const MAX_HEAD_BYTES: usize = 64 << 10;
/// Between two warnings that the server is full.
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

/// Accepts connections until `stop`, and then waits for the requests under way.
///
/// While `most` are open, a new one waits in the system's queue, where it costs this process nothing.
pub async fn listen(mut listener: TcpListener, router: Router, most: usize, stop: CancellationToken) {
    let (connections, places) = (GracefulShutdown::new(), Arc::new(Semaphore::new(most)));
    let mut warned_at: Option<Instant> = None;
    // This `accept` waits out errors such as running out of files.
    while let Some(Ok(place)) = stop.run_until_cancelled(Arc::clone(&places).acquire_owned()).await
        && let Some((stream, peer)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await
    {
        if places.available_permits() == 0 && warned_at.is_none_or(|time| time.elapsed() > WARNING_INTERVAL) {
            tracing::warn!("All {most} connections of STYX_MAX_CONNECTIONS are open, so new ones wait.");
            warned_at = Some(Instant::now());
        }
        // Otherwise a reply's body can wait for the acknowledgement of its head.
        let _ = stream.set_nodelay(true);
        // Drops a caller who takes nothing of its reply for so long.
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(HEAD_TIMEOUT));
        let service = TowerToHyperService::new(Extension(ConnectInfo(peer)).layer(router.clone()));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
        let connection = connections.watch(http.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(connection.map(move |_| drop(place)));
    }
    drop(listener);
    connections.shutdown().await;
}
