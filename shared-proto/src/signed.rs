//! The EIP-712 messages that owners and golems sign.
//!
//! Their domain names no chain or host, so that an account can move to another server. Only a sign-in
//! and a withdrawal name their audience.

use alloy_primitives::U256;
use alloy_sol_types::{Eip712Domain, SolStruct, eip712_domain};
use serde::{Deserialize, Serialize};

use crate::{
    agent::Agent,
    ids::{Address, Bytes32, GolemId, GolemName, HexBytes, OwnerId, PublicKey},
    keys::{KeyError, SecretKey, recover},
    money::Usdc,
    time::Timestamp,
};

const DOMAIN: Eip712Domain = eip712_domain! { name: "Styx", version: "1", };

pub(crate) mod typed {
    alloy_sol_types::sol! {
        struct SignIn { address owner; string audience; bytes32 nonce; uint64 expiry; }
        struct Charter { address owner; address rootSigner; uint32 rootGeneration; }
        struct Grant { address owner; string name; bytes publicKey; }
        struct AgentGrant { address owner; string name; bytes publicKey; uint64 chainId; address registry; uint256 agentId; }
        struct Succession { address owner; address wallet; address rootSigner; uint32 rootGeneration; }
        struct Withdrawal { address owner; address to; uint256 amount; string audience; bytes32 nonce; uint64 expiry; }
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

/// A message and its EIP-712 signature. It proves nothing until its signer is compared with someone.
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

/// An owner's word that a key is one of its golems. The wallet signs it, or the root signer
/// if it names no agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Grant {
    pub owner: OwnerId,
    pub name: GolemName,
    pub public_key: PublicKey,
    /// The golem has access only while the wallet owns this id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<Agent>,
}

impl Grant {
    pub fn golem(&self) -> Result<GolemId, KeyError> {
        self.public_key.address().map(GolemId::from)
    }
}

impl Signable for Grant {
    fn digest(&self) -> Bytes32 {
        let (owner, name, key) =
            (self.owner.0.into(), self.name.to_string(), self.public_key.0.to_vec().into());
        match self.agent {
            None => digest_of(&typed::Grant { owner, name, publicKey: key }),
            Some(Agent { registry, id }) => digest_of(&typed::AgentGrant {
                owner,
                name,
                publicKey: key,
                chainId: registry.chain_id,
                registry: registry.address.0.into(),
                agentId: U256::from(id),
            }),
        }
    }
}

/// Hands an account to a new root, and perhaps a new wallet. The old root signer signs it for the golems,
/// and the old wallet for the server.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Succession {
    pub owner: OwnerId,
    pub wallet: Address,
    pub root_signer: Address,
    pub root_generation: u32,
}

impl Succession {
    /// What the new wallet signs.
    pub fn charter(&self) -> Charter {
        Charter { owner: self.owner, root_signer: self.root_signer, root_generation: self.root_generation }
    }

    /// The root signer that `trusted` has handed `owner`'s account to, by any number of steps.
    pub fn follow(owner: OwnerId, trusted: Address, oldest_first: &[Signed<Self>]) -> Address {
        oldest_first.iter().fold(trusted, |trusted, step| {
            let is_next = step.message.owner == owner && step.signer() == Ok(trusted);
            if is_next { step.message.root_signer } else { trusted }
        })
    }
}

impl Signable for Succession {
    fn digest(&self) -> Bytes32 {
        digest_of(&typed::Succession {
            owner: self.owner.0.into(),
            wallet: self.wallet.0.into(),
            rootSigner: self.root_signer.0.into(),
            rootGeneration: self.root_generation,
        })
    }
}

/// Asks one server, once, to pay out credit. Only the owner's wallet signs it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Withdrawal {
    pub owner: OwnerId,
    pub to: Address,
    pub amount: Usdc,
    /// The server's URL, as in a sign-in.
    pub audience: String,
    /// Random. The same message again is the same withdrawal.
    pub nonce: Bytes32,
    /// Signed as Unix seconds.
    pub expiry: Timestamp,
}

impl Signable for Withdrawal {
    fn digest(&self) -> Bytes32 {
        digest_of(&typed::Withdrawal {
            owner: self.owner.0.into(),
            to: self.to.0.into(),
            amount: U256::from(self.amount.micros()),
            audience: self.audience.clone(),
            nonce: self.nonce.0.into(),
            expiry: self.expiry.seconds(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trust_passes_only_along_successions_that_the_trusted_signer_signed() {
        let [first, second, third, thief] = [(); 4].map(|()| SecretKey::generate());
        let owner = OwnerId([1; 20]);
        let step = |from: &SecretKey, to: &SecretKey| {
            Succession { owner, wallet: owner.address(), root_signer: to.address(), root_generation: 2 }
                .sign(from)
        };
        let steps =
            [step(&first, &second), step(&first, &thief), step(&second, &third), step(&thief, &thief)];
        assert_eq!(Succession::follow(owner, first.address(), &steps), third.address());
        assert_eq!(Succession::follow(owner, second.address(), &steps), third.address());
        assert_eq!(Succession::follow(OwnerId([2; 20]), first.address(), &steps), first.address());
    }
}
