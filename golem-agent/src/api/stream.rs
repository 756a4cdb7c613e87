//! Events over SSE and WebSocket. Each stream reads the fabric at its own pace, so a slow one holds up nothing.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use axum::{
    extract::{
        State,
        ws::{
            CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code,
            rejection::WebSocketUpgradeRejection,
        },
    },
    http::{HeaderMap, StatusCode},
    response::{
        IntoResponse, Response,
        sse::{Event, KeepAlive, Sse},
    },
};
use serde::Deserialize;
use shared_proto::life::Topic;
use tokio::sync::OwnedSemaphorePermit;

use super::{
    Api, MAX_STREAMS,
    problem::{Params, Refusal},
    until_stopped,
};
use crate::{
    error::{Error, Result},
    facade::{Frame, Subscription},
};

/// How often a stream that is up to date looks for more.
const GLANCE: Duration = Duration::from_millis(50);
/// A client has nothing to say but pings and its farewell.
const MAX_MESSAGE_BYTES: usize = 1 << 10;

#[derive(Deserialize)]
pub struct Asked {
    /// Each may be several, with commas between.
    #[serde(default, alias = "topic")]
    topics: Vec<String>,
    after: Option<u64>,
}

struct Feed {
    api: Arc<Api>,
    subscription: Subscription,
    ready: VecDeque<Frame>,
    _place: OwnedSemaphorePermit,
}

impl Feed {
    /// Its place is taken before the reply begins, so whatever happens after that is in it.
    async fn open(api: Arc<Api>, Asked { topics, after }: Asked) -> std::result::Result<Self, Refusal> {
        let names = topics.iter().flat_map(|topics| topics.split(',')).filter(|name| !name.trim().is_empty());
        let topics =
            names.map(str::parse).collect::<std::result::Result<Vec<Topic>, _>>().map_err(Error::from)?;
        let full = |_| {
            Refusal(
                StatusCode::TOO_MANY_REQUESTS,
                "rate_limited",
                format!("{MAX_STREAMS} streams are open already"),
            )
        };
        let _place = api.streams.clone().try_acquire_owned().map_err(full)?;
        let mut feed =
            Self { api, subscription: Subscription::new(topics, after), ready: VecDeque::new(), _place };
        feed.fill().await?;
        Ok(feed)
    }

    /// If it is given up halfway, nothing is lost.
    async fn fill(&mut self) -> Result<()> {
        let mut moved = self.subscription.clone();
        let (frames, moved) = self.api.golems.call(move |golem| Ok((golem.poll(&mut moved)?, moved))).await?;
        (self.ready, self.subscription) = (frames.into(), moved);
        Ok(())
    }

    /// The sequence number and the JSON. `None` once the API has stopped and all is sent, or if the Grimoire fails.
    async fn next(&mut self) -> Option<(u64, String)> {
        while self.ready.is_empty() {
            let has_stopped = *self.api.stopped.borrow();
            self.fill().await.ok()?;
            if self.ready.is_empty() && has_stopped {
                return None;
            } else if self.ready.is_empty() {
                let _ = tokio::time::timeout(GLANCE, until_stopped(self.api.stopped.clone())).await;
            }
        }
        let frame = self.ready.pop_front()?;
        Some((frame.sequence(), serde_json::to_string(&frame).ok()?))
    }
}

/// `Last-Event-ID`, which a browser sends as it reconnects, comes before `after`.
pub(super) async fn events(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
    Params(mut asked): Params<Asked>,
) -> std::result::Result<Response, Refusal> {
    if let Some(last) = headers.get("last-event-id") {
        let last = last.to_str().ok().and_then(|last| last.parse().ok());
        asked.after = Some(last.ok_or_else(|| Refusal::invalid("Last-Event-ID is a sequence number"))?);
    }
    let events = futures_util::stream::unfold(Feed::open(api, asked).await?, |mut feed| async {
        let (sequence, json) = feed.next().await?;
        Some((Result::Ok(Event::default().id(sequence.to_string()).data(json)), feed))
    });
    Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
}

pub(super) async fn socket(
    State(api): State<Arc<Api>>,
    Params(asked): Params<Asked>,
    upgrade: std::result::Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> std::result::Result<Response, Refusal> {
    let upgrade =
        upgrade.map_err(|refused| Refusal::invalid(format!("this route is a WebSocket: {refused}")))?;
    let feed = Feed::open(api, asked).await?;
    Ok(upgrade
        .max_message_size(MAX_MESSAGE_BYTES)
        .max_frame_size(MAX_MESSAGE_BYTES)
        .on_upgrade(|socket| relay(feed, socket)))
}

async fn relay(mut feed: Feed, mut socket: WebSocket) {
    loop {
        tokio::select! {
            heard = socket.recv() => if !matches!(heard, Some(Ok(_))) { return },
            frame = feed.next() => {
                let Some((_, json)) = frame else { break };
                if socket.send(Message::text(json)).await.is_err() { return }
            }
        }
    }
    let (code, reason) = match *feed.api.stopped.borrow() {
        true => (close_code::AWAY, "the golem has stopped"),
        false => (close_code::ERROR, "its events cannot be read"),
    };
    let _ = socket.send(Message::Close(Some(CloseFrame { code, reason: reason.into() }))).await;
}
