//! A small web server, to stand in for a model's hub or endpoint.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

pub enum Page {
    Body(u16, Vec<u8>),
    Moved(String),
}

#[derive(Clone)]
pub struct Asked {
    pub path: String,
    pub head: String,
    pub body: Vec<u8>,
}

pub struct Site {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Site {
    pub fn start(answer: impl Fn(&Asked) -> Page + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { url: format!("http://{}", listener.local_addr().unwrap()), asked: Arc::default() };
        let log = site.asked.clone();
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let asked = read(&client);
                log.lock().unwrap().push(asked.clone());
                let (start, body) = match answer(&asked) {
                    Page::Body(status, body) => (format!("{status} -"), body),
                    Page::Moved(to) => (format!("302 -\r\nlocation: {to}"), Vec::new()),
                };
                let head = format!(
                    "HTTP/1.1 {start}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    body.len()
                );
                let _ = client.write_all(&[head.into_bytes(), body].concat());
            }
        });
        site
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<Asked> {
        std::mem::take(&mut self.asked.lock().unwrap())
    }
}

fn read(client: &TcpStream) -> Asked {
    let (mut reader, mut head) = (BufReader::new(client), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let length =
        head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    Asked { path: head.split(' ').nth(1).unwrap_or_default().into(), head, body }
}
