//! The two programs, as processes.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Output, Stdio},
};

use serde_json::Value;

use super::Stores;

/// The `golem` command for one home. Relative paths are in the test's folder.
#[derive(Clone)]
pub struct Cli {
    folder: PathBuf,
    env: Vec<(&'static str, String)>,
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

impl Cli {
    pub fn new(stores: &Stores, url: &str, home: &str) -> Self {
        let env = [
            ("BARDO_STYX_URL", url),
            ("GOLEM_HOME", home),
            ("STYX_OWNER_DIR", "owner-dir"),
            ("GOLEM_MODEL", "none"),
        ];
        Self { folder: stores.path(""), env: env.map(|(name, value)| (name, value.into())).into() }
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut cli = self.clone();
        cli.env.push((name, value.into()));
        cli
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.after(":", args).output().unwrap()
    }

    /// The command, in a shell that has first run `script`.
    pub fn after(&self, script: &str, args: &[&str]) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!("{script}; exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_e2e-golem")]);
        command.args(args).current_dir(&self.folder).env_clear().envs(self.env.clone());
        command
    }

    /// What a command that succeeds prints.
    #[track_caller]
    pub fn text(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert!(output.status.success(), "golem {args:?}: {}", text(&output.stderr));
        text(&output.stdout)
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[args, &["--json"]].concat())).unwrap()
    }

    /// Checks that a command fails with this code, and says each of `words` on standard error.
    #[track_caller]
    pub fn fails(&self, args: &[&str], code: i32, words: &[&str]) {
        let output = self.run(args);
        let said = text(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "golem {args:?}: {said}");
        assert!(words.iter().all(|word| said.contains(word)), "golem {args:?}: {said}");
    }

    /// Makes a golem of alice's.
    pub fn init(self, name: &str) -> Self {
        self.text(&["init", "--owner-key", "alice.key", "--name", name]);
        self
    }
}

/// `styx-server serve`, killed when dropped. It logs to `server.log` in the test's folder.
pub struct Server {
    pub url: String,
    pub process: Child,
}

impl Server {
    pub fn command(stores: &Stores, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_e2e-server"));
        command.args(args).arg("--data-dir").arg(stores.path("data")).env_clear().envs(stores.env.clone());
        command
    }

    /// Runs a command to its end, and gives whether it succeeded and all that it printed.
    pub fn run(stores: &Stores, args: &[&str], env: &[(&str, &str)]) -> (bool, String) {
        let output = Self::command(stores, args).envs(env.iter().copied()).output().unwrap();
        (output.status.success(), text(&[output.stdout, output.stderr].concat()))
    }

    #[track_caller]
    pub fn does(stores: &Stores, args: &[&str], env: &[(&str, &str)]) -> String {
        let (succeeded, said) = Self::run(stores, args, env);
        assert!(succeeded, "{args:?}: {said}");
        said
    }

    #[track_caller]
    pub fn refuses(stores: &Stores, args: &[&str], env: &[(&str, &str)], words: &str) {
        let (succeeded, said) = Self::run(stores, args, env);
        assert!(!succeeded && said.contains(words), "{args:?}: {said}");
    }

    pub fn audit(stores: &Stores) -> Value {
        let output = Self::command(stores, &["audit", "--json"]).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", text(&output.stderr)))
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn start(stores: &Stores, env: &[(&str, &str)]) -> Self {
        let log = File::options().create(true).append(true).open(stores.path("server.log")).unwrap();
        let mut command = Self::command(stores, &["serve", "--listen", "127.0.0.1:0"]);
        let mut process =
            command.envs(env.iter().copied()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let server = Self { url: line.trim().trim_start_matches("Styx is listening on ").into(), process };
        assert!(
            server.url.starts_with("http"),
            "{}",
            std::fs::read_to_string(stores.path("server.log")).unwrap()
        );
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
