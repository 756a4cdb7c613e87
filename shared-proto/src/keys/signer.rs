//! secp256k1 keys that sign the way Ethereum does.

use std::{fmt, str::FromStr};

use alloy_primitives::{eip191_hash_message, keccak256};
use k256::ecdsa::{RecoveryId, Signature, SigningKey, VerifyingKey};
use secp256k1::{Message, ecdsa};
use zeroize::Zeroizing;

use super::KeyError;
use crate::ids::{Address, Bytes32, HexBytes, PublicKey, strip_0x};

/// A private key: an owner's wallet, a golem's own key, or a root's signer.
#[derive(Clone)]
pub struct SecretKey(SigningKey);

impl SecretKey {
    pub fn generate() -> Self {
        loop {
            if let Some(key) = Self::from_bytes(&Zeroizing::new(crate::random())) {
                return key;
            }
        }
    }

    pub(super) fn from_bytes(bytes: &[u8; 32]) -> Option<Self> {
        SigningKey::from_slice(bytes).ok().map(Self)
    }

    pub(super) fn to_bytes(&self) -> Zeroizing<[u8; 32]> {
        Zeroizing::new(self.0.to_bytes().into())
    }

    /// The key as hex, for writing to a key file.
    pub fn expose_hex(&self) -> Zeroizing<String> {
        Zeroizing::new(hex::encode(&self.to_bytes()[..]))
    }

    pub fn address(&self) -> Address {
        address_of(self.0.verifying_key())
    }

    pub fn public_key(&self) -> PublicKey {
        let point = self.0.verifying_key().to_sec1_point(true);
        PublicKey(point.as_bytes().try_into().expect("a compressed point is 33 bytes"))
    }

    /// 65 bytes: r, low s, and v of 27 or 28. The nonce is deterministic (RFC 6979).
    pub fn sign_digest(&self, digest: Bytes32) -> HexBytes {
        let (signature, recovery) = self.0.sign_prehash_recoverable(&digest.0);
        HexBytes([&signature.to_bytes()[..], &[27 + recovery.to_byte()]].concat())
    }

    /// Signs as a wallet's `personal_sign` does (EIP-191).
    pub fn sign_text(&self, text: &str) -> HexBytes {
        self.sign_digest(Bytes32(eip191_hash_message(text).0))
    }
}

impl FromStr for SecretKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let mut bytes = Zeroizing::new([0; 32]);
        hex::decode_to_slice(strip_0x(text.trim()), &mut *bytes).map_err(|_| KeyError::PrivateKey)?;
        Self::from_bytes(&bytes).ok_or(KeyError::PrivateKey)
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SecretKey(for {})", self.address())
    }
}

impl PublicKey {
    pub fn address(&self) -> Result<Address, KeyError> {
        VerifyingKey::from_sec1_bytes(&self.0).map(|key| address_of(&key)).map_err(|_| KeyError::PublicKey)
    }
}

fn address_of(key: &VerifyingKey) -> Address {
    address_of_point(key.to_sec1_point(false).as_bytes())
}

fn address_of_point(uncompressed: &[u8]) -> Address {
    let hash = keccak256(&uncompressed[1..]);
    Address(hash[12..].try_into().expect("20 of 32 bytes"))
}

/// A signature in its one canonical form, whichever of its four spellings a wallet gave.
pub(super) fn canonical(signature: &[u8]) -> Result<(Signature, RecoveryId), KeyError> {
    let (rs, odd) = match signature {
        [rs @ .., 0 | 27] => (rs, false),
        [rs @ .., 1 | 28] => (rs, true),
        _ => return Err(KeyError::Signature),
    };
    let given = Signature::from_slice(rs).map_err(|_| KeyError::Signature)?;
    let low = given.normalize_s();
    Ok((low, RecoveryId::new(odd ^ (low != given), false)))
}

/// The address that signed `digest`. Takes v as 0, 1, 27 or 28, and s high or low.
pub fn recover(digest: Bytes32, signature: &[u8]) -> Result<Address, KeyError> {
    let (signature, recovery) = canonical(signature)?;
    // The server does this for every write, and libsecp256k1 is several times quicker at it than k256.
    let recovery = if recovery.is_y_odd() { ecdsa::RecoveryId::One } else { ecdsa::RecoveryId::Zero };
    let key = ecdsa::RecoverableSignature::from_compact(&signature.to_bytes(), recovery)
        .and_then(|signature| signature.recover(Message::from_digest(digest.0)));
    key.map(|key| address_of_point(&key.serialize_uncompressed())).map_err(|_| KeyError::Signature)
}
