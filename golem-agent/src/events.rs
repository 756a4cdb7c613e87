//! How long work reports on itself.

use std::{
    io::{self, Read},
    sync::Arc,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    Bytes,
    Records,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A task has begun. Tasks do not overlap.
    Started { task: &'a str, total: u64, unit: Unit },
    /// This much more of it is done.
    Advanced(u64),
    /// It is over, whether it succeeded or not.
    Ended,
    /// Something that the user should know, and that is no failure.
    Notice(&'a str),
}

/// Receives events, on the thread that does the work.
pub type Observer = Arc<dyn Fn(Event<'_>) + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Events(pub Option<Observer>);

impl Events {
    fn send(&self, event: Event<'_>) {
        if let Some(observer) = &self.0 {
            observer(event);
        }
    }

    /// For a second thread, whose tasks would overlap the first one's.
    pub fn notices_only(&self) -> Self {
        let all = self.clone();
        Self(Some(Arc::new(move |event| {
            if matches!(event, Event::Notice(_)) {
                all.send(event)
            }
        })))
    }

    pub fn notice(&self, text: impl AsRef<str>) {
        self.send(Event::Notice(text.as_ref()));
    }

    pub fn task(&self, task: &str, total: u64, unit: Unit) -> Task {
        self.send(Event::Started { task, total, unit });
        Task(self.clone())
    }

    /// A task that advances as `source` is read.
    pub fn reading<R: Read>(&self, task: &str, bytes: u64, source: R) -> Watched<R> {
        Watched { task: self.task(task, bytes, Unit::Bytes), source }
    }
}

/// Ends when dropped.
pub(crate) struct Task(Events);

impl Task {
    pub fn advance(&self, by: u64) {
        self.0.send(Event::Advanced(by));
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.send(Event::Ended);
    }
}

pub(crate) struct Watched<R> {
    task: Task,
    source: R,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.task.advance(count as u64);
        Ok(count)
    }
}
