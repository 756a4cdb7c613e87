//! The threads that read the golem, and what passes between them and the screen.

mod envoy;
mod layout;
mod librarian;
mod meaning;
mod messages;

use std::{
    sync::{Arc, Mutex, PoisonError, mpsc},
    time::Duration,
};

pub use envoy::Envoy;
pub use layout::Atlas;
pub use librarian::Librarian;
pub use meaning::{Interpreter, Meaning};
pub use messages::*;

use crate::{
    error::Result,
    events::{Event, Observer},
    facade::Golem,
    home::Settings,
};

/// How often the Grimoire is looked at for what another process has written.
const GLANCE: Duration = Duration::from_millis(500);

pub type Tell = Arc<dyn Fn(Update) + Send + Sync>;

enum Order {
    Wants(Wants),
    Meaning(Meaning),
    Review(Review),
}

/// No thread is joined, since one may be in the middle of a download. What they write, they write in transactions.
pub struct Desks {
    wants: Option<Wants>,
    librarian: mpsc::Sender<Order>,
    others: [mpsc::Sender<Wants>; 2],
}

/// Calls `attend` with whatever has come in, as soon as anything has, and at each glance.
fn spawn<T: Send + 'static>(mut attend: impl FnMut(Vec<T>) + Send + 'static) -> mpsc::Sender<T> {
    let (sender, inbox) = mpsc::channel();
    std::thread::spawn(move || {
        loop {
            match inbox.recv_timeout(GLANCE) {
                Err(mpsc::RecvTimeoutError::Disconnected) => return,
                first => attend(first.into_iter().chain(inbox.try_iter()).collect()),
            }
        }
    });
    sender
}

/// Turns the golem's progress and notices into updates.
fn observer(tell: Tell) -> Observer {
    let task = Mutex::new((String::new(), 0, 0));
    Arc::new(move |event| {
        let (name, done, total) = &mut *task.lock().unwrap_or_else(PoisonError::into_inner);
        let percent = |done: u64, total: u64| (done * 100 / total.max(1)).min(100);
        match event {
            Event::Started { task, total: all, .. } => (*name, *done, *total) = (task.into(), 0, all),
            Event::Advanced(by) => {
                let is_news = *done == 0 || percent(*done + by, *total) > percent(*done, *total);
                *done += by;
                if is_news && *done < *total {
                    tell(Update::Task(Some(format!("{name} {}%", percent(*done, *total)))));
                }
            }
            Event::Ended => tell(Update::Task(None)),
            Event::Notice(text) => tell(Update::Notice(Ok(text.into()))),
        }
    })
}

impl Desks {
    pub fn open(mut settings: Settings, tell: Tell) -> Result<Self> {
        settings.observer = None;
        let mut librarian = Librarian::new(Golem::open(settings.clone())?)?;
        let mut envoy = Envoy::new(Golem::open(settings.clone())?);
        settings.observer = Some(observer(tell.clone()));
        let mut interpreter = Interpreter::new(Golem::open(settings)?);

        let told = tell.clone();
        let librarian = spawn(move |orders| {
            for order in orders {
                match order {
                    Order::Wants(wants) => librarian.want(wants),
                    Order::Meaning(meaning) => librarian.take_meaning(meaning),
                    Order::Review(review) => told(Update::Notice(librarian.review(&review))),
                }
            }
            librarian.attend(&*told);
        });
        let (told, shelve, mut wants) = (tell.clone(), librarian.clone(), Wants::default());
        let interpreter = spawn(move |mut latest: Vec<Wants>| {
            wants = latest.pop().unwrap_or(std::mem::take(&mut wants));
            match interpreter.attend(&wants) {
                Ok(Some(meaning)) => {
                    let _ = shelve.send(Order::Meaning(meaning));
                }
                Ok(None) => {}
                Err(error) => told(Update::Notice(Err(error.about("searching by words alone")))),
            }
        });
        let mut wants = Wants::default();
        let envoy = spawn(move |mut latest: Vec<Wants>| {
            wants = latest.pop().unwrap_or(std::mem::take(&mut wants));
            envoy.attend(&wants, &*tell);
        });
        Ok(Self { wants: None, librarian, others: [interpreter, envoy] })
    }

    pub fn want(&mut self, wants: Wants) {
        if self.wants.as_ref() != Some(&wants) {
            for desk in &self.others {
                let _ = desk.send(wants.clone());
            }
            let _ = self.librarian.send(Order::Wants(wants.clone()));
            self.wants = Some(wants);
        }
    }

    pub fn review(&self, review: Review) {
        let _ = self.librarian.send(Order::Review(review));
    }
}
