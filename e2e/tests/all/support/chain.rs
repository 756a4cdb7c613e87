//! A chain, a facilitator and the stock x402 clients, from `e2e/chain`.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};
use shared_proto::{
    ids::{Address, Bytes32, HexBytes},
    keys::SecretKey,
    money::Usdc,
};

use super::{Api, Stack, Stores, World, usdc};

pub struct Chain {
    process: Child,
    pub rpc: String,
    pub facilitator: String,
    pub registry: String,
    pub reputation: String,
    control: String,
    pub treasury: SecretKey,
}

fn hex(key: &SecretKey) -> String {
    format!("0x{}", *key.expose_hex())
}

impl Chain {
    /// Base Sepolia.
    pub fn start() -> Self {
        Self::numbered(84_532)
    }

    pub fn numbered(chain_id: u64) -> Self {
        let mut process = Command::new("node")
            .args([
                concat!(env!("CARGO_MANIFEST_DIR"), "/chain/dist/stack.js"),
                "--chain-id",
                &chain_id.to_string(),
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let urls: Value = serde_json::from_str(&line).expect("the chain did not start; run scripts/test");
        let [rpc, facilitator, registry, reputation, control] =
            ["rpc", "facilitator", "registry", "reputation", "control"]
                .map(|name| urls[name].as_str().unwrap().to_owned());
        Self { process, rpc, facilitator, registry, reputation, control, treasury: SecretKey::generate() }
    }

    /// Stores for a server that is paid here. Of two settings with one name, `more` has the last word.
    pub fn stores(&self, stack: Stack, more: &[(&'static str, &str)]) -> Stores {
        let (address, key) = (self.treasury.address().to_string(), hex(&self.treasury));
        let mut settings = vec![
            ("STYX_PAYMENTS", "x402"),
            ("FACILITATOR_URL", &*self.facilitator),
            ("STYX_RPC_URL", &*self.rpc),
            ("BARDO_OWNER_ADDRESS", &*address),
            ("STYX_TREASURY_KEY", &*key),
            ("STYX_IDENTITY_REGISTRY", &*self.registry),
        ];
        settings.retain(|(name, _)| more.iter().all(|(other, _)| other != name));
        Stores::new(stack, &[&settings, more].concat())
    }

    pub fn world(&self, stack: Stack, more: &[(&'static str, &str)]) -> World {
        World::on(self.stores(stack, more))
    }

    /// One of the operations that `e2e/chain/README.md` lists.
    #[track_caller]
    pub fn op(&self, name: &str, mut fields: Value) -> Value {
        fields["op"] = name.into();
        Api::anonymous(&self.control).call("POST", "/").json(&fields).send().ok()
    }

    pub fn fund(&self, address: Address, amount: &str) {
        self.op("fund", json!({ "address": address, "usdc": usdc(amount) }));
    }

    /// The caller, with 10 USDC in its wallet.
    pub fn funded(&self, api: Api) -> Api {
        self.fund(api.key.address(), "10");
        api
    }

    pub fn balance(&self, address: Address) -> Usdc {
        serde_json::from_value(self.op("balance", json!({ "address": address }))["usdc"].take()).unwrap()
    }

    /// How many transfers the address has sent.
    pub fn transfers_from(&self, address: Address) -> usize {
        self.op("transfers", json!({ "from": address }))["items"].as_array().unwrap().len()
    }

    pub fn next_settlement(&self, fault: &str) {
        self.op("fault", json!({ "kind": fault }));
    }

    pub fn mine(&self, blocks: u64, seconds: u64) {
        self.op("mine", json!({ "blocks": blocks, "seconds": seconds }));
    }

    pub fn set_down(&self, service: &str, down: bool) {
        self.op(service, json!({ "down": down }));
    }

    /// A request by a stock client that pays from `key`.
    #[track_caller]
    pub fn pay(&self, client: &str, key: &SecretKey, mut request: Value) -> Value {
        (request["client"], request["key"]) = (client.into(), hex(key).into());
        self.op("pay", request)
    }

    pub fn smart_wallet(&self, key: &SecretKey, deployed: bool) -> Address {
        serde_json::from_value(
            self.op("wallet", json!({ "key": hex(key), "deployed": deployed }))["address"].take(),
        )
        .unwrap()
    }

    pub fn smart_signature(&self, key: &SecretKey, digest: Bytes32) -> HexBytes {
        serde_json::from_value(
            self.op("sign", json!({ "key": hex(key), "digest": digest }))["signature"].take(),
        )
        .unwrap()
    }

    pub fn cancel(&self, key: &SecretKey, nonce: Bytes32) {
        self.op("cancel", json!({ "key": hex(key), "nonce": nonce }));
    }

    /// The treasury holds exactly what the ledger says came in and has not gone out, and the audit is clean.
    #[track_caller]
    pub fn assert_matches(&self, audit: &Value) {
        assert_eq!(audit["faults"], json!([]));
        let [received, paid_out] = ["received", "paid_out"]
            .map(|name| serde_json::from_value::<Usdc>(audit["money"][name].clone()).unwrap());
        assert_eq!(self.balance(self.treasury.address()), received.saturating_sub(paid_out), "{audit}");
    }
}

impl Drop for Chain {
    /// Waiting closes its input, at which it stops anvil. A kill would not.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
