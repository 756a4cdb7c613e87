//! Fetching context, on threads that a request need not wait for.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError, mpsc},
    time::{Duration, Instant},
};

use shared_proto::{api::Augment, money::Usdc};

use crate::{
    error::{Error, ErrorKind, Result},
    facade::Golem,
    home::Config,
    styx::Oracle,
};

/// Each may come to hold the embedding model.
const SCOUTS: usize = 2;
/// The questions whose context is kept for the tool calls that follow them.
const KEPT: usize = 32;
/// And for how long, since an entry in it may have been forgotten.
const KEPT_FOR: Duration = Duration::from_secs(300);

#[derive(Clone, Default)]
pub struct Context {
    /// Empty if nothing was found.
    pub block: String,
    pub cost: Usdc,
    /// It has a sure answer to the question.
    pub suffices: bool,
}

struct Errand {
    question: String,
    deadline: Instant,
    reply: mpsc::Sender<Result<Context>>,
}

pub struct Scouts {
    errands: mpsc::Sender<Errand>,
    recent: Mutex<VecDeque<(String, Context, Instant)>>,
}

/// `oracle` is the session, which is opened when there is none and dropped when it fails or the golem has moved.
fn from_styx<'a>(
    golem: &'a Golem,
    oracle: &mut Option<Oracle<'a>>,
    question: &str,
    judges: bool,
) -> Result<Context> {
    let kept = oracle.take().filter(|session| session.url() == golem.config().after_any_move().url);
    let session = kept.map_or_else(|| golem.oracle(Some(Usdc::MAX)), Ok)?;
    let augmented = session.augment(Augment { query: question.into(), ..Augment::default() })?;
    golem.note_relay_charge(session.url(), &augmented)?;
    *oracle = Some(session);
    let suffices = judges && golem.is_answered(question, &augmented.entries).unwrap_or_default();
    Ok(Context { block: augmented.context, cost: augmented.cost, suffices })
}

fn from_home(golem: &Golem, question: &str, judges: bool) -> Result<Context> {
    let (block, entries) = golem.context_for(question)?;
    Ok(Context { block, cost: Usdc::ZERO, suffices: judges && golem.is_answered(question, &entries)? })
}

fn scout(
    config: Config,
    errands: &Mutex<mpsc::Receiver<Errand>>,
    asks_styx: bool,
    judges: bool,
) -> Result<()> {
    let (golem, mut oracle) = (&Golem::at(config)?, None);
    if !asks_styx || judges {
        // So that the first request does not wait for the model. What is wrong, that request finds too.
        let _ = golem.index(false);
    }
    loop {
        let next = errands.lock().unwrap_or_else(PoisonError::into_inner).recv();
        let Ok(Errand { question, deadline, reply }) = next else { return Ok(()) };
        // Nothing is paid for a request that has gone on without it.
        if Instant::now() < deadline {
            let _ = reply.send(if asks_styx {
                from_styx(golem, &mut oracle, &question, judges)
            } else {
                from_home(golem, &question, judges)
            });
        }
    }
}

impl Scouts {
    /// They end when this is dropped. `judges` is whether anything turns on a context's sufficing.
    pub fn start(config: &Config, asks_styx: bool, judges: bool) -> Self {
        let (errands, inbox) = mpsc::channel();
        let inbox = Arc::new(Mutex::new(inbox));
        for _ in 0..SCOUTS {
            let (config, inbox) = (config.clone(), Arc::clone(&inbox));
            std::thread::spawn(move || scout(config, &inbox, asks_styx, judges));
        }
        Self { errands, recent: Mutex::default() }
    }

    /// The tool calls that follow a question get its context again, for nothing, which also keeps the provider's cache of the prompt good.
    pub fn fetch(&self, question: &str, is_new: bool, patience: Duration) -> Result<Context> {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent().retain(|(.., at)| at.elapsed() < KEPT_FOR);
        if let Some((_, kept, _)) = recent().iter().find(|(asked, ..)| !is_new && asked == question) {
            return Ok(Context { cost: Usdc::ZERO, ..kept.clone() });
        }
        let (reply, answer) = mpsc::channel();
        let _ = self.errands.send(Errand {
            question: question.into(),
            deadline: Instant::now() + patience,
            reply,
        });
        let late = |_| {
            Error::new(ErrorKind::Unreachable, format!("no context came within {} s", patience.as_secs_f64()))
        };
        let context = answer.recv_timeout(patience).map_err(late)??;
        let mut recent = recent();
        recent.truncate(KEPT - 1);
        recent.push_front((question.into(), context.clone(), Instant::now()));
        Ok(context)
    }
}
