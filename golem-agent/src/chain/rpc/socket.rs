//! One WebSocket to a node: requests in turn, and word of new blocks.

use std::{
    io::{self, Read, Write},
    net::{TcpStream, ToSocketAddrs},
    sync::Arc,
    time::{Duration, Instant},
};

use rustls_platform_verifier::BuilderVerifierExt;
use serde::Deserialize;
use serde_json::{Value, json};
use tungstenite::{Message, WebSocket, protocol::WebSocketConfig};
use ureq::http::Uri;

use super::{MAX_REPLY_BYTES, TIMEOUT, away, too_large};
use crate::error::Result;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

pub struct Socket {
    socket: WebSocket<Box<dyn Stream>>,
    /// The same connection, to set its timeouts.
    tcp: TcpStream,
    last_id: u64,
    has_news: bool,
}

fn secured(host: &str, tcp: TcpStream) -> Result<Box<dyn Stream>> {
    let builder =
        rustls::ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let config = builder
        .with_safe_default_protocol_versions()
        .and_then(|it| it.with_platform_verifier())
        .map_err(away)?;
    let name = host.to_owned().try_into().map_err(away)?;
    let connection =
        rustls::ClientConnection::new(Arc::new(config.with_no_client_auth()), name).map_err(away)?;
    Ok(Box::new(rustls::StreamOwned::new(connection, tcp)))
}

impl Socket {
    pub fn connect(url: &Uri) -> Result<Self> {
        let (host, is_secure) =
            (url.host().unwrap_or_default().trim_matches(['[', ']']), url.scheme_str() == Some("wss"));
        let addresses = (host, url.port_u16().unwrap_or(if is_secure { 443 } else { 80 }))
            .to_socket_addrs()
            .map_err(away)?;
        let mut tries = addresses.map(|address| TcpStream::connect_timeout(&address, CONNECT_TIMEOUT));
        let first = tries.next().ok_or_else(|| away("its host has no address"))?;
        let tcp = first.or_else(|error| tries.flatten().next().ok_or(error)).map_err(away)?;
        tcp.set_nodelay(true)
            .and(tcp.set_read_timeout(Some(TIMEOUT)))
            .and(tcp.set_write_timeout(Some(TIMEOUT)))?;
        let stream = if is_secure { secured(host, tcp.try_clone()?)? } else { Box::new(tcp.try_clone()?) };
        let config = WebSocketConfig::default()
            .max_message_size(Some(MAX_REPLY_BYTES))
            .max_frame_size(Some(MAX_REPLY_BYTES));
        let (socket, _) = tungstenite::client::client_with_config(url, stream, Some(config)).map_err(away)?;
        let mut socket = Self { socket, tcp, last_id: 0, has_news: false };
        // A node that refuses this is only asked, as over HTTP.
        socket.exchange(json!({ "jsonrpc": "2.0", "method": "eth_subscribe", "params": ["newHeads"] }))?;
        Ok(socket)
    }

    /// The next message with its id, or `None` at the deadline.
    fn read(&mut self, deadline: Instant) -> Result<Option<(Option<u64>, Vec<u8>)>> {
        #[derive(Deserialize)]
        struct Addressed {
            id: Option<u64>,
            method: Option<String>,
        }
        while let Some(left) = deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero())
        {
            self.tcp.set_read_timeout(Some(left))?;
            let body = match self.socket.read() {
                Ok(message @ (Message::Text(_) | Message::Binary(_))) => message.into_data(),
                Ok(_) => continue,
                Err(tungstenite::Error::Io(error))
                    if matches!(
                        error.kind(),
                        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut | io::ErrorKind::Interrupted
                    ) =>
                {
                    continue;
                }
                Err(tungstenite::Error::Capacity(_)) => return Err(too_large()),
                Err(error) => return Err(away(error)),
            };
            let Addressed { id, method } =
                serde_json::from_slice(&body).map_err(|_| away("it does not speak JSON-RPC"))?;
            self.has_news |= method.is_some();
            return Ok(Some((id.or(method.is_none().then_some(self.last_id)), body.into())));
        }
        Ok(None)
    }

    pub fn exchange(&mut self, mut request: Value) -> Result<Vec<u8>> {
        self.last_id += 1;
        request["id"] = self.last_id.into();
        self.socket.send(Message::text(request.to_string())).map_err(away)?;
        let deadline = Instant::now() + TIMEOUT;
        loop {
            let (id, body) = self.read(deadline)?.ok_or_else(|| away("it did not answer in time"))?;
            if id == Some(self.last_id) {
                return Ok(body);
            }
        }
    }

    pub fn await_block(&mut self, most: Duration) -> Result<bool> {
        let deadline = Instant::now() + most;
        while !self.has_news && self.read(deadline)?.is_some() {}
        Ok(std::mem::take(&mut self.has_news))
    }
}
