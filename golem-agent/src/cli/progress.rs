//! Progress on standard error: a bar in a terminal, a line now and then in a log. Quick work shows nothing.

use std::{
    io::IsTerminal,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};

use super::output::tell;
use crate::{Event, Observer, Unit};

const BAR_DELAY: Duration = Duration::from_millis(200);
const LINE_INTERVAL: Duration = Duration::from_secs(2);

struct Task {
    name: String,
    total: u64,
    done: u64,
    unit: Unit,
    /// When to show something next, unless there is a bar.
    due: Instant,
    bar: Option<ProgressBar>,
}

impl Task {
    fn advance(&mut self, by: u64, terminal: bool) {
        self.done += by;
        if let Some(bar) = &self.bar {
            bar.set_position(self.done);
        } else if Instant::now() >= self.due && terminal {
            let amounts =
                if self.unit == Unit::Bytes { "{bytes}/{total_bytes}" } else { "{human_pos}/{human_len}" };
            let style = ProgressStyle::with_template(&format!("{{msg}} [{{wide_bar}}] {amounts} {{eta}}"));
            let style = style.expect("the template is valid").progress_chars("=> ");
            self.bar = Some(ProgressBar::new(self.total).with_style(style).with_message(self.name.clone()));
        } else if Instant::now() >= self.due {
            tell(&format!("{}: {}%", self.name, (self.done * 100 / self.total.max(1)).min(100)));
            self.due = Instant::now() + LINE_INTERVAL;
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}

pub fn observer() -> Observer {
    let terminal = std::io::stderr().is_terminal();
    let current: Mutex<Option<Task>> = Mutex::new(None);
    Arc::new(move |event| {
        let mut current = current.lock().expect("nothing panics under this lock");
        match (event, current.as_mut()) {
            (Event::Started { task, total, unit }, _) => {
                let due = Instant::now() + if terminal { BAR_DELAY } else { LINE_INTERVAL };
                *current = Some(Task { name: task.into(), total, done: 0, unit, due, bar: None });
            }
            (Event::Advanced(by), Some(task)) => task.advance(by, terminal),
            (Event::Advanced(_) | Event::Ended, _) => *current = None,
            (Event::Notice(text), Some(Task { bar: Some(bar), .. })) => bar.suspend(|| tell(text)),
            (Event::Notice(text), _) => tell(text),
        }
    })
}
