//! The author's signature at the end of a sealed object. Checking it needs no key.

use sha2::{Digest, Sha256};

use super::SealError;
use crate::{
    ids::{Bytes32, GolemId},
    keys::recover,
    signed::{digest_of, typed},
};

pub const SIGNATURE_BYTES: usize = 65;

pub(super) fn signed_digest(body: Sha256) -> Bytes32 {
    digest_of(&typed::SealedObject { sha256: Bytes32::from(body).0.into() })
}

/// Hashes a sealed object as it goes by, holding back the bytes that may turn out to be its signature.
#[derive(Debug, Clone, Default)]
pub struct SignatureCheck {
    body: Sha256,
    tail: Vec<u8>,
}

impl SignatureCheck {
    pub fn update(&mut self, bytes: &[u8]) {
        let (body, tail) = bytes.split_at(bytes.len().saturating_sub(SIGNATURE_BYTES));
        let released = (self.tail.len() + tail.len()).saturating_sub(SIGNATURE_BYTES);
        self.body.update(self.tail.drain(..released));
        self.body.update(body);
        self.tail.extend_from_slice(tail);
    }

    /// The SHA-256 of everything given so far.
    pub fn sha256(&self) -> Bytes32 {
        self.body.clone().chain_update(&self.tail).into()
    }

    pub fn verify(&self, author: GolemId) -> Result<(), SealError> {
        match recover(signed_digest(self.body.clone()), &self.tail) {
            Ok(signer) if signer == author.address() => Ok(()),
            _ => Err(SealError::Forged),
        }
    }
}

impl std::io::Write for SignatureCheck {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
