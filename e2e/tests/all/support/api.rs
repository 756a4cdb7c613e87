//! The HTTP API with nothing in between, for what our own client would never send.

use std::io::Write;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use shared_proto::{
    api::{Account, Balance, ServerInfo, Session, VaultEntry},
    ids::{Address, Bytes32},
    keys::{Root, SecretKey},
    money::Usdc,
    sealed::{Header, ObjectType, Sealer},
    signed::{SignIn, Signable, Signed, Withdrawal},
    time::Timestamp,
    x402::{self, Offer, Payment, PaymentRequired, Token},
};
use ureq::http::{HeaderMap, Request};

#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: Option<String>,
    /// It signs in, seals and pays.
    pub key: SecretKey,
    owner: SecretKey,
}

#[derive(Clone)]
pub struct Call {
    pub api: Api,
    method: String,
    path: String,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Api {
    /// The same wallet, signed in. It needs no account.
    pub fn signed_in(&self) -> Self {
        Self::sign_in(&self.url, self.key.clone(), self.owner.clone())
    }

    /// With a wallet of its own, and no account.
    pub fn anonymous(url: &str) -> Self {
        let key = SecretKey::generate();
        Self { url: url.into(), token: None, owner: key.clone(), key }
    }

    pub fn sign_in(url: &str, key: SecretKey, owner: SecretKey) -> Self {
        let api = Self { url: url.into(), token: None, key, owner };
        let session: Session = api.post("/sessions").json(&api.sign_in_message().sign(&api.key)).send().ok();
        Self { token: Some(session.token), ..api }
    }

    pub fn sign_in_message(&self) -> SignIn {
        let expiry = self.now() + std::time::Duration::from_secs(60);
        SignIn {
            owner: Some(self.owner.address().into()),
            audience: self.url.clone(),
            nonce: Bytes32::random(),
            expiry,
        }
    }

    pub fn now(&self) -> Timestamp {
        Self { token: None, ..self.clone() }.get("/info").send().ok::<ServerInfo>().time
    }

    /// `path` is the whole of it.
    pub fn call(&self, method: &str, path: &str) -> Call {
        Call {
            api: self.clone(),
            method: method.into(),
            path: path.into(),
            headers: Vec::new(),
            body: Vec::new(),
        }
    }

    pub fn get(&self, path: &str) -> Call {
        self.call("GET", &format!("/v1/styx{path}"))
    }

    pub fn post(&self, path: &str) -> Call {
        self.call("POST", &format!("/v1/styx{path}"))
    }

    pub fn root(&self) -> Root {
        Root::of_key(&self.owner, 1)
    }

    /// Under the current epoch of `root`, with a header that `change` may alter.
    pub fn seal_with(&self, root: &Root, content: &[u8], change: impl FnOnce(&mut Header)) -> Vec<u8> {
        let epoch = self.get("/account").send().ok::<Account>().roster.message.epoch();
        let keys = root.keyring(self.owner.address().into(), epoch);
        let mut header = Header::new(ObjectType::File, &keys, self.key.address().into(), self.now());
        change(&mut header);
        let mut sealer = Sealer::new(Vec::new(), &header, &root.sek(header.epoch)).unwrap();
        sealer.write_all(content).unwrap();
        sealer.finish(&self.key).unwrap()
    }

    pub fn seal(&self, content: &[u8]) -> Vec<u8> {
        self.seal_with(&self.root(), content, |_| {})
    }

    /// `query` is empty, or starts with `?`.
    pub fn write(&self, query: &str, sealed: &[u8]) -> Call {
        Call { body: sealed.to_vec(), ..self.post(&format!("/entries{query}")) }
            .header("content-type", "application/octet-stream")
    }

    /// Seals, pays by x402, and writes.
    pub fn store(&self, query: &str, content: &[u8]) -> VaultEntry {
        self.write(query, &self.seal(content)).paid().send().ok()
    }

    pub fn top_up(&self, amount: Usdc) -> Call {
        self.post("/credit").json(&serde_json::json!({ "amount": amount }))
    }

    pub fn withdrawal(&self, amount: &str, to: Address) -> Signed<Withdrawal> {
        let SignIn { audience, nonce, expiry, .. } = self.sign_in_message();
        Withdrawal {
            owner: self.owner.address().into(),
            to,
            amount: super::usdc(amount),
            audience,
            nonce,
            expiry,
        }
        .sign(&self.key)
    }

    pub fn withdraw(&self, amount: &str, to: Address) -> Call {
        self.post("/withdrawals").json(&self.withdrawal(amount, to))
    }

    pub fn pay(&self, offer: &Offer) -> Payment {
        offer.pay(&Token::BASE_SEPOLIA, &self.key, self.now(), Bytes32::random())
    }

    pub fn credit(&self) -> Usdc {
        self.get("/credit").send().ok::<Balance>().balance
    }

    /// What has left this key's wallet.
    pub fn paid(&self) -> Usdc {
        let left =
            self.get(&format!("/sandbox/wallets/{}", self.key.address())).send().ok::<Balance>().balance;
        super::usdc("100").saturating_sub(left)
    }
}

impl Call {
    /// Takes the place of any header of that name.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.retain(|(other, _)| other != name);
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn key(self, key: &str) -> Self {
        self.header("idempotency-key", key)
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn json(self, body: &impl Serialize) -> Self {
        self.body(serde_json::to_vec(body).unwrap()).header("content-type", "application/json")
    }

    pub fn at(mut self, url: &str) -> Self {
        self.api.url = url.into();
        self
    }

    pub fn paying(self, payment: &Payment) -> Self {
        self.header(x402::PAYMENT_SIGNATURE, &x402::encode_header(payment))
    }

    /// Asks the price, and signs the first offer.
    pub fn payment(&self) -> Payment {
        self.api.pay(&self.clone().header("styx-max-charge", "0").send().offers()[0])
    }

    pub fn paid(self) -> Self {
        let payment = self.payment();
        self.paying(&payment)
    }

    /// Writes the whole body before it reads anything, as stock clients do.
    pub fn try_send(&self) -> Result<Reply, ureq::Error> {
        let mut request =
            Request::builder().method(self.method.as_str()).uri(format!("{}{}", self.api.url, self.path));
        let bearer = self.api.token.iter().map(|token| ("authorization".into(), format!("Bearer {token}")));
        for (name, value) in bearer.chain(self.headers.iter().cloned()) {
            request = request.header(name, value);
        }
        // Unoptimised, clearing the default buffers takes longer than a request.
        let config = ureq::Agent::config_builder().input_buffer_size(16 << 10).output_buffer_size(32 << 10);
        let agent: ureq::Agent = config.http_status_as_error(false).proxy(None).build().into();
        let response = match self.method.as_str() {
            "POST" | "PUT" | "PATCH" => agent.run(request.body(&self.body[..])?),
            _ => agent.run(request.body(())?),
        };
        let (head, mut body) = response?.into_parts();
        Ok(Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.with_config().limit(64 << 20).read_to_vec()?,
        })
    }

    pub fn send(&self) -> Reply {
        self.try_send().unwrap()
    }
}

impl Reply {
    #[track_caller]
    pub fn ok<T: DeserializeOwned>(&self) -> T {
        assert!(self.status < 300, "{} {}", self.status, String::from_utf8_lossy(&self.body));
        serde_json::from_slice(&self.body).unwrap()
    }

    /// The status, and the problem's code if there is one.
    pub fn outcome(&self) -> String {
        match self.header("content-type") {
            Some("application/problem+json") => {
                format!(
                    "{} {}",
                    self.status,
                    serde_json::from_slice::<Value>(&self.body).unwrap()["code"].as_str().unwrap()
                )
            }
            _ => self.status.to_string(),
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn offers(&self) -> Vec<Offer> {
        assert_eq!(self.status, 402, "{}", String::from_utf8_lossy(&self.body));
        x402::decode_header::<PaymentRequired>(self.header(x402::PAYMENT_REQUIRED).unwrap().as_bytes())
            .unwrap()
            .accepts
    }
}
