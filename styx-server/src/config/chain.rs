//! Settings for money and for the chain.

use std::{sync::Arc, time::Duration};

use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, Ed25519KeyPair};
use base64::{Engine, prelude::BASE64_STANDARD};
use shared_proto::{
    api::PaymentMode,
    ids::{Address, Bytes32},
    keys::SecretKey,
    x402::Token,
};

use super::Reader;

/// In seconds. A block on Base takes two.
const DEFAULT_SETTLEMENT_TIMEOUT: u64 = 30;
/// Nodes that are not archives keep the state of 128 blocks.
const MAX_CONFIRMATIONS: u64 = 100;

#[derive(Clone)]
pub struct PaymentConfig {
    pub mode: PaymentMode,
    /// The treasury.
    pub payee: Address,
    /// Without it, withdrawals wait for a signature from elsewhere.
    pub treasury_key: Option<SecretKey>,
    /// What the operator expects the chain to be.
    pub network: Option<Token>,
    /// Set exactly in `x402` mode.
    pub facilitator: Option<FacilitatorConfig>,
    /// For each call to whoever settles.
    pub timeout: Duration,
}

#[derive(Clone)]
pub struct FacilitatorConfig {
    pub url: String,
    pub auth: Option<FacilitatorAuth>,
}

#[derive(Clone)]
pub enum FacilitatorAuth {
    Bearer(String),
    /// Coinbase's: a JWT for each request.
    Cdp {
        id: String,
        key: Arc<CdpKey>,
    },
}

pub enum CdpKey {
    Ed25519(Ed25519KeyPair),
    Es256(EcdsaKeyPair),
}

impl CdpKey {
    /// Takes base64 of an Ed25519 seed and public key, or a P-256 key as PEM, whose line ends may be escaped.
    fn parse(secret: &str) -> Result<Self, &'static str> {
        let secret = secret.replace("\\n", "\n");
        let body: String = secret.split("-----").step_by(2).flat_map(str::split_whitespace).collect();
        let key = BASE64_STANDARD.decode(body).ok().and_then(|bytes| match bytes.split_at_checked(32) {
            Some((seed, public)) if public.len() == 32 => {
                Ed25519KeyPair::from_seed_and_public_key(seed, public).ok().map(Self::Ed25519)
            }
            _ => EcdsaKeyPair::from_private_key_der(&ECDSA_P256_SHA256_FIXED_SIGNING, &bytes)
                .ok()
                .map(Self::Es256),
        });
        key.ok_or("use the secret as Coinbase shows it: base64 for Ed25519, or PEM for ECDSA")
    }
}

/// The sandbox's treasury unless one is set. Its key is no secret, so that play money can be withdrawn.
fn sandbox_treasury() -> SecretKey {
    Bytes32::sha256("styx/v1/sandbox-treasury").to_string().parse().expect("this hash is a valid key")
}

/// Whether real money that is sent there could be the operator's alone.
pub fn can_be_treasury(address: Address) -> bool {
    ![Address([0; 20]), sandbox_treasury().address(), Token::BASE.address, Token::BASE_SEPOLIA.address]
        .contains(&address)
}

/// The fault does not repeat a private key that was pasted in the wrong place.
pub(super) fn public_address(text: &str) -> Result<Address, String> {
    if text.len() > 50 {
        return Err("this is too long for an address; is it a private key?".into());
    }
    Address::parse_checked(text).map_err(|error| error.to_string())
}

impl PaymentConfig {
    pub(super) fn read(read: &mut Reader) -> Self {
        let mode = read.parsed("STYX_PAYMENTS").unwrap_or(PaymentMode::Sandbox);
        let payee = read.with("BARDO_OWNER_ADDRESS", public_address);
        let treasury_key: Option<SecretKey> = read.parsed("STYX_TREASURY_KEY");
        if let Some((key, payee)) =
            treasury_key.as_ref().zip(payee).filter(|(key, payee)| key.address() != *payee)
        {
            read.fault(format!(
                "STYX_TREASURY_KEY is the key of {}, not of BARDO_OWNER_ADDRESS, {payee}",
                key.address()
            ));
        }
        let network: Option<Token> = read.parsed("STYX_NETWORK");
        if mode == PaymentMode::X402 {
            read.required("BARDO_OWNER_ADDRESS", "it is the treasury, which payments go to");
            read.required("FACILITATOR_URL", "a facilitator settles payments");
            if payee.is_some_and(|payee| !can_be_treasury(payee)) {
                read.fault("BARDO_OWNER_ADDRESS must be an address whose key you alone hold");
            }
        } else if read.text("STYX_PAYMENTS").is_none() && read.text("FACILITATOR_URL").is_some() {
            read.fault("FACILITATOR_URL is set, so say which is meant: STYX_PAYMENTS=x402, or sandbox");
        }
        let treasury_key = treasury_key.or_else(|| payee.is_none().then(sandbox_treasury));
        Self {
            mode,
            payee: payee
                .or(treasury_key.as_ref().map(SecretKey::address))
                .expect("there is a key if no address"),
            treasury_key,
            network,
            facilitator: FacilitatorConfig::read(read).filter(|_| mode == PaymentMode::X402),
            timeout: Duration::from_secs(
                read.number("FACILITATOR_TIMEOUT", 1..=120).unwrap_or(DEFAULT_SETTLEMENT_TIMEOUT),
            ),
        }
    }
}

impl FacilitatorConfig {
    fn read(read: &mut Reader) -> Option<Self> {
        let token =
            read.with("FACILITATOR_TOKEN", |token| match token.bytes().all(|byte| byte.is_ascii_graphic()) {
                true => Ok(FacilitatorAuth::Bearer(token.into())),
                false => Err("give the token alone, with no spaces"),
            });
        let mut cdp = None;
        if ["CDP_API_KEY_ID", "CDP_API_KEY_SECRET"].iter().any(|name| read.text(name).is_some()) {
            let id = read.required("CDP_API_KEY_ID", "CDP_API_KEY_SECRET is set");
            read.required("CDP_API_KEY_SECRET", "CDP_API_KEY_ID is set");
            cdp = read
                .with("CDP_API_KEY_SECRET", CdpKey::parse)
                .map(|key| FacilitatorAuth::Cdp { id, key: key.into() });
        }
        if token.is_some() && cdp.is_some() {
            read.fault("set FACILITATOR_TOKEN or the CDP_API_KEY_… pair, not both");
        }
        Some(Self { url: read.url("FACILITATOR_URL")?, auth: token.or(cdp) })
    }
}

#[derive(Clone)]
pub struct ChainConfig {
    pub rpc_url: String,
    /// How many blocks, its own included, make a transfer final. `None` leaves it to the network.
    pub confirmations: Option<u64>,
    pub identity_registry: Option<Address>,
    pub agent_required: bool,
}

impl ChainConfig {
    pub(super) fn read(read: &mut Reader, mode: PaymentMode) -> Option<Self> {
        let agent_required = read.flag("STYX_REQUIRE_AGENT_ID");
        if agent_required {
            read.required("STYX_IDENTITY_REGISTRY", "STYX_REQUIRE_AGENT_ID is on");
        }
        if mode == PaymentMode::X402 {
            read.required("STYX_RPC_URL", "payments are confirmed on the chain");
        } else if read.text("STYX_IDENTITY_REGISTRY").is_some() {
            read.required("STYX_RPC_URL", "STYX_IDENTITY_REGISTRY is set");
        }
        let identity_registry = read.with("STYX_IDENTITY_REGISTRY", public_address);
        let confirmations = read.number("STYX_CONFIRMATIONS", 1..=MAX_CONFIRMATIONS);
        Some(Self { rpc_url: read.url("STYX_RPC_URL")?, confirmations, identity_registry, agent_required })
    }
}
