//! A wire between golem and server that records what crosses it, and can be cut.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

type Change = Box<dyn Fn(&str) -> String + Send>;

#[derive(Default)]
struct Wire {
    server: String,
    seen: Vec<u8>,
    down: bool,
    /// A reply with these bytes is cut off where they begin.
    cut_at: Option<Vec<u8>>,
    /// These bytes of a reply become those, which are as many.
    rewrite: Option<(Vec<u8>, Vec<u8>)>,
    /// The header of this name, in a reply, gets another value.
    header: Option<(&'static str, Change)>,
}

pub struct Proxy {
    pub url: String,
    wire: Arc<Mutex<Wire>>,
}

impl Proxy {
    pub fn to(server: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { url: format!("http://{}", listener.local_addr().unwrap()), wire: Arc::default() };
        proxy.redirect(server);
        let wire = proxy.wire.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten().filter(|_| !wire.lock().unwrap().down) {
                let server = TcpStream::connect(&wire.lock().unwrap().server).unwrap();
                relay(client.try_clone().unwrap(), server.try_clone().unwrap(), wire.clone(), false);
                relay(server, client, wire.clone(), true);
            }
        });
        proxy
    }

    pub fn redirect(&self, server: &str) {
        self.wire.lock().unwrap().server = server.trim_start_matches("http://").into();
    }

    pub fn seen(&self) -> Vec<u8> {
        self.wire.lock().unwrap().seen.clone()
    }

    pub fn set_down(&self, down: bool) {
        self.wire.lock().unwrap().down = down;
    }

    pub fn cut_replies_at(&self, bytes: Option<&str>) {
        self.wire.lock().unwrap().cut_at = bytes.map(Vec::from);
    }

    pub fn rewrite_header(&self, name: &'static str, change: impl Fn(&str) -> String + Send + 'static) {
        self.wire.lock().unwrap().header = Some((name, Box::new(change)));
    }

    pub fn rewrite_replies(&self, from: &str, to: &str) {
        self.wire.lock().unwrap().rewrite = Some((from.into(), to.into()));
    }
}

fn relay(mut from: TcpStream, mut to: TcpStream, wire: Arc<Mutex<Wire>>, is_reply: bool) {
    to.set_nodelay(true).unwrap();
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let chunk = &mut buffer[..count].to_vec();
            let mut wire = wire.lock().unwrap();
            wire.seen.extend_from_slice(chunk);
            let find = |chunk: &[u8], bytes: &[u8]| {
                chunk.windows(bytes.len()).position(|window| is_reply && window == bytes)
            };
            if let Some((old, new)) = &wire.rewrite
                && let Some(at) = find(chunk, old)
            {
                chunk[at..at + old.len()].copy_from_slice(new);
            }
            if let Some((name, change)) = &wire.header
                && let Some(at) = find(chunk, format!("{name}: ").as_bytes())
            {
                let start = at + name.len() + 2;
                let value = start..start + find(&chunk[start..], b"\r\n").unwrap();
                let changed = change(std::str::from_utf8(&chunk[value.clone()]).unwrap());
                chunk.splice(value, changed.into_bytes());
            }
            let cut = wire.cut_at.as_ref().and_then(|bytes| find(chunk, bytes));
            drop(wire);
            if to.write_all(&chunk[..cut.unwrap_or(chunk.len())]).is_err() || cut.is_some() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    });
}
