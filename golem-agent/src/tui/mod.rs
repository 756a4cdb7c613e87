//! `golem tui`. One thread draws and takes keys, and never reads a file. It says what it wants to see, and the
//! desks, each on a thread of its own, keep that up to date.

mod app;
mod desks;
mod keys;
mod parts;
mod prompt;
mod screens;
mod terminal;
mod view;

#[cfg(test)]
mod tests;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    time::{Duration, Instant},
};

use app::{App, Effect};
use desks::{Desks, Tell, Update};
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use terminal::Terminal;
pub use terminal::needs_a_person;

use crate::{error::Result, home::Settings};

/// The longest that it takes to notice a signal.
const NAP: Duration = Duration::from_millis(200);

enum Input {
    Terminal(std::io::Result<Event>),
    Desk(Update),
}

pub fn run(settings: Settings) -> Result<()> {
    let (sender, inputs) = mpsc::channel();
    let from_desks = sender.clone();
    let tell: Tell = Arc::new(move |update| drop(from_desks.send(Input::Desk(update))));
    let mut desks = Desks::open(settings.clone(), tell.clone())?;
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    let mut terminal = Terminal::enter()?;
    std::thread::spawn(move || while sender.send(Input::Terminal(event::read())).is_ok() {});

    let mut app = App::new(std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()));
    let mut is_stale = true;
    while !stop.load(Ordering::Relaxed) {
        is_stale |= app.pass_time(Instant::now());
        if std::mem::take(&mut is_stale) {
            terminal.draw(|frame| view::draw(&mut app, frame))?;
            desks.want(app.wants());
        }
        let wait = app.search_due.map_or(NAP, |due| due.saturating_duration_since(Instant::now()));
        let Ok(input) = inputs.recv_timeout(wait) else { continue };
        is_stale = true;
        match input {
            Input::Desk(Update::Replaced) => match Desks::open(settings.clone(), tell.clone()) {
                Ok(anew) => {
                    desks = anew;
                    app.hear(Update::Replaced);
                }
                Err(error) => app.notice = Some(Err(error)),
            },
            Input::Desk(update) => app.hear(update),
            Input::Terminal(event) => match event? {
                Event::Key(key) if key.kind != KeyEventKind::Release => {
                    match keys::press(&mut app, key, Instant::now()) {
                        Some(Effect::Quit) => break,
                        Some(Effect::Suspend) => terminal.suspend()?,
                        Some(Effect::Redraw) => terminal.clear()?,
                        Some(Effect::Review(review)) => desks.review(review),
                        None => {}
                    }
                }
                Event::Paste(text) => app.type_text(&text, Instant::now()),
                _ => {}
            },
        }
    }
    Ok(())
}
