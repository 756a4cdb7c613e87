//! A terminal with the `golem` command in it.

use std::{
    io::{Read, Write},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::Cli;

/// Afterwards the shell tells how the command ended, and how it left the terminal.
const SCRIPT: &str = r#""$0" "$@"; status=$?; /bin/stty -a; echo "exited with $status""#;

pub struct Terminal {
    screen: Arc<Mutex<vt100::Parser>>,
    pty: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    shell: Box<dyn Child + Send + Sync>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

impl Terminal {
    /// Of 80 columns and 24 rows.
    pub fn open(cli: &Cli, args: &[&str]) -> Self {
        let (plain, mut command) = (cli.after(":", args), CommandBuilder::new("/bin/sh"));
        command.args([&["-c", SCRIPT, env!("CARGO_BIN_EXE_e2e-golem")], args].concat());
        command.cwd(plain.get_current_dir().unwrap());
        command.env_clear();
        plain.get_envs().for_each(|(name, value)| command.env(name, value.unwrap()));
        let pair = native_pty_system().openpty(size(80, 24)).unwrap();
        let (shell, screen) =
            (pair.slave.spawn_command(command).unwrap(), Arc::new(Mutex::new(vt100::Parser::new(24, 80, 0))));
        let (mut output, shown, mut bytes) =
            (pair.master.try_clone_reader().unwrap(), screen.clone(), [0; 4096]);
        std::thread::spawn(move || {
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                shown.lock().unwrap().process(&bytes[..length]);
            }
        });
        Self { screen, keys: pair.master.take_writer().unwrap(), pty: pair.master, shell }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        self.screen.lock().unwrap().screen_mut().set_size(rows, columns);
        self.pty.resize(size(columns, rows)).unwrap();
    }

    /// Waits until the screen has all of `words`. The limit only ends a test that would hang.
    #[track_caller]
    pub fn shows(&self, words: &[&str]) -> vt100::Screen {
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            let screen = self.screen.lock().unwrap().screen().clone();
            let text = screen.contents();
            if words.iter().all(|word| text.contains(word)) {
                return screen;
            }
            assert!(Instant::now() < deadline, "the screen never showed {words:?}:\n{text}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Waits for the command to end so, and checks that it has given the terminal back as it was.
    #[track_caller]
    pub fn is_given_back_with(&self, status: i32) -> String {
        let screen = self.shows(&[&format!("exited with {status}")]);
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        let text = screen.contents();
        assert!(
            ["icanon", "echo", "isig", "opost"]
                .iter()
                .all(|mode| text.split_whitespace().any(|word| word == *mode)),
            "{text}"
        );
        text
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}
