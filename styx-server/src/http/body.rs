//! Request bodies: none may stall, and one that a handler left unread is read to its end.

use std::{io, sync::Arc, time::Duration};

use axum::{
    body::{Body, BodyDataStream, HttpBody},
    extract::Request,
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::Response,
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use shared_proto::{api::Code, limits::MAX_BLOB_BYTES};
use tokio::{sync::Mutex, time::timeout};

use super::ApiError;

/// The longest silence within a request's body.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// How much of a body is thrown away so that its sender can read a final refusal. One that says to pay,
/// wait or reseal is worth reading a whole blob for.
const DRAIN_BYTES: u64 = 64 << 20;
/// How long that may take. A 402 gets longer, as the offer is what its caller came for.
const DRAIN_TIME: Duration = Duration::from_secs(60);
const OFFER_DRAIN_TIME: Duration = Duration::from_secs(900);

struct Incoming {
    /// `None` once it has ended or failed.
    chunks: Option<BodyDataStream>,
    started: bool,
}

impl Incoming {
    async fn next(&mut self) -> Option<io::Result<Bytes>> {
        self.started = true;
        let next = match timeout(IDLE_TIMEOUT, self.chunks.as_mut()?.next()).await {
            Ok(next) => next.map(|chunk| chunk.map_err(io::Error::other)),
            Err(_) => Some(Err(io::Error::new(io::ErrorKind::TimedOut, "the sender fell silent"))),
        };
        if !matches!(next, Some(Ok(_))) {
            self.chunks = None;
        }
        next
    }

    async fn discard(&mut self, mut bytes: u64) {
        while let Some(Ok(chunk)) = self.next().await {
            let Some(left) = bytes.checked_sub(chunk.len() as u64) else { break };
            bytes = left;
        }
    }
}

/// Whether the caller holds its body back until it is asked for.
pub fn expects_continue(headers: &HeaderMap) -> bool {
    headers.get(header::EXPECT).is_some_and(|value| value.as_bytes().eq_ignore_ascii_case(b"100-continue"))
}

pub fn body_error(error: axum::Error) -> ApiError {
    ApiError::new(Code::RequestTimeout, format!("the request's body did not arrive whole: {error}"))
}

/// Many clients send their whole body before they read. Closing on them would turn an early reply, such
/// as a 402, into a broken connection.
pub async fn manage_body(request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    let held_back = expects_continue(request.headers());
    let (parts, body) = request.into_parts();
    let declared = body.size_hint().lower();
    let incoming = Arc::new(Mutex::new(Incoming { chunks: Some(body.into_data_stream()), started: false }));
    let lent = stream::unfold(Arc::clone(&incoming), async |incoming| {
        let chunk = incoming.lock().await.next().await?;
        Some((chunk, incoming))
    });
    let response = next.run(Request::from_parts(parts, Body::from_stream(lent.fuse()))).await;

    let (bytes, time) = match response.status() {
        StatusCode::REQUEST_TIMEOUT => return response,
        StatusCode::PAYMENT_REQUIRED => (MAX_BLOB_BYTES, OFFER_DRAIN_TIME),
        StatusCode::CONFLICT | StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
            (MAX_BLOB_BYTES, DRAIN_TIME)
        }
        _ => (DRAIN_BYTES, DRAIN_TIME),
    };
    let mut incoming = incoming.lock().await;
    if (incoming.started || !held_back) && declared <= bytes {
        let _ = timeout(time, incoming.discard(bytes)).await;
    }
    response
}
