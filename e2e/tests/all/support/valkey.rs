//! A Valkey of the test's own, which it may stop and start.

use std::{
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
};

use super::eventually;

pub struct Valkey {
    pub url: String,
    port: u16,
    process: Option<Child>,
}

impl Valkey {
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut valkey = Self { url: format!("redis://127.0.0.1:{port}"), port, process: None };
        valkey.resume();
        valkey
    }

    /// On the same port, with nothing in it.
    pub fn resume(&mut self) {
        let mut command = Command::new("valkey-server");
        command
            .args(["--bind", "127.0.0.1", "--port", &self.port.to_string(), "--save", ""])
            .stdout(Stdio::null());
        self.process = Some(command.spawn().expect("valkey-server is not on the PATH; run scripts/test"));
        eventually("Valkey listens", || TcpStream::connect(("127.0.0.1", self.port)).is_ok());
    }

    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

impl Drop for Valkey {
    fn drop(&mut self) {
        self.stop();
    }
}
