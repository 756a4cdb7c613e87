//! The EIP-712 messages that owners and golems sign.
//!
//! Their domain names no chain or host, so that an account can move to another server. Only a sign-in
//! names its audience.

use alloy_sol_types::{Eip712Domain, SolStruct, eip712_domain};
use serde::{Deserialize, Serialize};

use crate::{
    ids::{Address, Bytes32, GolemId, GolemName, HexBytes, OwnerId, PublicKey},
    keys::{KeyError, SecretKey, recover},
    time::Timestamp,
};

const DOMAIN: Eip712Domain = eip712_domain! { name: "Styx", version: "1", };

pub(crate) mod typed {
    alloy_sol_types::sol! {
        struct SignIn { address owner; string audience; bytes32 nonce; uint64 expiry; }
        struct Charter { address owner; address rootSigner; uint32 rootGeneration; }
        struct Grant { address owner; string name; bytes publicKey; }
        struct Member { address golem; string name; bytes publicKey; uint32 revokedIn; }
        struct Roster { address owner; uint64 version; bytes32[] fingerprints; Member[] members; }
        struct SealedObject { bytes32 sha256; }
    }
}

pub(crate) fn digest_of(message: &impl SolStruct) -> Bytes32 {
    Bytes32(message.eip712_signing_hash(&DOMAIN).0)
}

/// A message with an EIP-712 form.
pub trait Signable: Sized {
    fn digest(&self) -> Bytes32;

    fn sign(self, key: &SecretKey) -> Signed<Self> {
        Signed { signature: key.sign_digest(self.digest()), message: self }
    }
}

/// A message and a signature of it. Nothing is checked until [`Signed::signer`] is compared with someone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Signed<T> {
    pub message: T,
    pub signature: HexBytes,
}

impl<T: Signable> Signed<T> {
    pub fn signer(&self) -> Result<Address, KeyError> {
        recover(self.message.digest(), &self.signature.0)
    }
}

/// Asks one server for one session.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SignIn {
    /// The account. Left out, it is the one whose root signer signs. It is signed as the zero address then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<OwnerId>,
    /// The server's URL as the caller reaches it, so that no other server can use the message.
    pub audience: String,
    /// Random, and good once.
    pub nonce: Bytes32,
    /// Signed as Unix seconds.
    pub expiry: Timestamp,
}

impl Signable for SignIn {
    fn digest(&self) -> Bytes32 {
        digest_of(&typed::SignIn {
            owner: self.owner.map_or([0; 20], |owner| owner.0).into(),
            audience: self.audience.clone(),
            nonce: self.nonce.0.into(),
            expiry: self.expiry.seconds(),
        })
    }
}

/// A wallet's word on which root signer speaks for it. It opens an account.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Charter {
    pub owner: OwnerId,
    pub root_signer: Address,
    pub root_generation: u32,
}

impl Signable for Charter {
    fn digest(&self) -> Bytes32 {
        digest_of(&typed::Charter {
            owner: self.owner.0.into(),
            rootSigner: self.root_signer.0.into(),
            rootGeneration: self.root_generation,
        })
    }
}

/// An owner's word that a key is one of its golems. The wallet or the root signer signs it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Grant {
    pub owner: OwnerId,
    pub name: GolemName,
    pub public_key: PublicKey,
}

impl Grant {
    pub fn golem(&self) -> Result<GolemId, KeyError> {
        self.public_key.address().map(GolemId::from)
    }
}

impl Signable for Grant {
    fn digest(&self) -> Bytes32 {
        digest_of(&typed::Grant {
            owner: self.owner.0.into(),
            name: self.name.to_string(),
            publicKey: self.public_key.0.to_vec().into(),
        })
    }
}
