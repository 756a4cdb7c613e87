//! Taking the terminal over, and giving it back however the program ends.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use ratatui::{
    Frame,
    backend::CrosstermBackend,
    crossterm::{
        cursor::Show,
        event::{DisableBracketedPaste, EnableBracketedPaste},
        execute, queue,
        terminal::{
            BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen,
            disable_raw_mode, enable_raw_mode,
        },
    },
};
use signal_hook::{consts::SIGTSTP, low_level::emulate_default_handler};

use crate::error::{Error, Result};

/// As Rust exits after a panic.
const PANICKED: i32 = 101;
/// Room for a whole frame, so that it is written at once.
const FRAME_BYTES: usize = 256 << 10;

pub struct Terminal(ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>);

pub fn needs_a_person() -> Error {
    Error::invalid("`golem tui` needs a terminal, and prints no JSON")
        .hint("a program can use `golem recall`, `show` and `life` with --json")
}

fn take_over() -> io::Result<()> {
    enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste)
}

/// A terminal that has gone needs nothing put back.
fn give_back() {
    let _ = disable_raw_mode();
    let _ = execute!(io::stdout(), EndSynchronizedUpdate, DisableBracketedPaste, LeaveAlternateScreen, Show);
}

impl Terminal {
    fn check() -> Result<()> {
        if io::stdin().is_terminal()
            && io::stdout().is_terminal()
            && std::env::var("TERM").as_deref() != Ok("dumb")
        {
            return Ok(());
        }
        Err(needs_a_person())
    }

    pub fn enter() -> Result<Self> {
        Self::check()?;
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            // Whichever thread it was, no other draws from here on.
            let _output = io::stdout().lock();
            give_back();
            report(panic);
            std::process::exit(PANICKED);
        }));
        let output = BufWriter::with_capacity(FRAME_BYTES, io::stdout());
        let terminal = Self(ratatui::Terminal::new(CrosstermBackend::new(output))?);
        take_over()?;
        Ok(terminal)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        queue!(self.0.backend_mut(), BeginSynchronizedUpdate)?;
        self.0.draw(draw)?;
        queue!(self.0.backend_mut(), EndSynchronizedUpdate)?;
        self.0.backend_mut().flush()
    }

    /// The next frame is drawn whole.
    pub fn clear(&mut self) -> io::Result<()> {
        let size = self.0.size()?;
        self.0.resize(size.into())
    }

    /// Returns when the shell resumes the program.
    pub fn suspend(&mut self) -> io::Result<()> {
        give_back();
        emulate_default_handler(SIGTSTP)?;
        take_over()?;
        self.clear()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
        // Ratatui would show the cursor as it is dropped, and print an error if the terminal has gone.
        let _ = self.0.show_cursor();
    }
}
