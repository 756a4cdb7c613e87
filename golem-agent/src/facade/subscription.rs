//! Following the event fabric, from any process.

use serde::Serialize;
use shared_proto::life::{LifeEvent, Snapshot, Topic};

use super::Golem;
use crate::error::Result;

/// Events that are read at once.
const BATCH: u32 = 500;

/// What a subscriber is sent. Each has a `type` and a `sequence` in JSON.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Frame {
    /// For the `dashboard` topic: first, unless it resumes, and after a gap.
    Snapshot { sequence: u64, state: Box<Snapshot> },
    /// Events up to this one are no longer kept, or the subscriber's place is not of this Grimoire.
    Gap { sequence: u64 },
    #[serde(untagged)]
    Event(LifeEvent),
}

impl Frame {
    /// To resume after.
    pub fn sequence(&self) -> u64 {
        match self {
            Self::Snapshot { sequence, .. }
            | Self::Gap { sequence }
            | Self::Event(LifeEvent { sequence, .. }) => *sequence,
        }
    }
}

/// A place in a golem's events.
#[derive(Debug, Clone)]
pub struct Subscription {
    topics: Vec<Topic>,
    after: Option<u64>,
}

impl Subscription {
    /// No topics means all. With no `after`, it starts from the moment of the first [`Golem::poll`].
    pub fn new(topics: impl Into<Vec<Topic>>, after: Option<u64>) -> Self {
        Self { topics: topics.into(), after }
    }

    fn wants(&self, event: &LifeEvent) -> bool {
        self.topics.is_empty() || self.topics.iter().any(|topic| topic.covers(event.what.topic()))
    }
}

impl Golem {
    /// Gives some of what the subscription has yet to see, in order, and moves it on. Nothing means that it is up to date.
    pub fn poll(&self, subscription: &mut Subscription) -> Result<Vec<Frame>> {
        let Some(mut after) = subscription.after else { return self.start(subscription, Vec::new()) };
        loop {
            let (last, events) =
                (self.grimoire.last_event()?, self.grimoire.events_after(after, None, BATCH)?);
            let kept_from = events.first().map_or(after.min(last), |first| first.sequence - 1);
            if kept_from != after {
                subscription.after = Some(kept_from);
                return self.start(subscription, vec![Frame::Gap { sequence: kept_from }]);
            }
            let Some(newest) = events.last().map(|event| event.sequence) else { return Ok(Vec::new()) };
            (after, subscription.after) = (newest, Some(newest));
            let frames: Vec<_> =
                events.into_iter().filter(|event| subscription.wants(event)).map(Frame::Event).collect();
            if !frames.is_empty() {
                return Ok(frames);
            }
        }
    }

    fn start(&self, subscription: &mut Subscription, mut frames: Vec<Frame>) -> Result<Vec<Frame>> {
        if subscription.topics.contains(&Topic::Dashboard) {
            let state = self.snapshot()?;
            subscription.after = Some(state.sequence);
            frames.push(Frame::Snapshot { sequence: state.sequence, state: Box::new(state) });
        } else if subscription.after.is_none() {
            subscription.after = Some(self.grimoire.last_event()?);
        }
        Ok(frames)
    }
}
