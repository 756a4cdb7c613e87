//! Lethe's names, limits and keys.

use std::{fmt, str::FromStr};

use aes_gcm::{
    Aes256Gcm, KeyInit,
    aead::{Aead, Payload},
};
use x25519_dalek::StaticSecret;
use zeroize::Zeroizing;

use crate::{
    ParseError,
    ids::{Bytes32, HexBytes},
    keys::{SecretKey, derive, handover},
};

/// The domains that every server has.
pub const DOMAINS: [&str; 6] = ["dex-lp", "gas", "governance", "lending", "risk", "yield"];
/// An entry of the commons is a note. It is short enough to be screened, and embedded, whole.
pub const MAX_NOTE_BYTES: usize = 4 << 10;
/// The identity score that publishing and voting need.
pub const SCORE_GATE: u32 = 50;
/// Hits of one query, which has one price.
pub const MAX_HITS: u32 = 20;
/// Sources in one retraction.
pub const MAX_RETRACTED: usize = 1_000;

const VERSION: u8 = 1;
const SALT_BYTES: usize = 16;
const HANDOVER: &[u8] = b"styx/v1/lethe/domain";

/// One of Lethe's subjects, such as `dex-lp`. Its namespace, `lethe:dex-lp`, reads as the same.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DomainName(String);

impl DomainName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for DomainName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl FromStr for DomainName {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let name = text.trim().to_ascii_lowercase().replace(['_', ' '], "-");
        let name = name.strip_prefix("lethe:").unwrap_or(&name);
        let is_valid = (2..=32).contains(&name.len())
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        is_valid.then(|| Self(name.into())).ok_or_else(|| {
            ParseError::not("a domain's name (2 to 32 of a-z 0-9 and -, starting with a letter)", text)
        })
    }
}

as_text!(DomainName, "A domain of Lethe, such as `dex-lp`.");

/// The key of one domain in one epoch. The server has it, and so has each registered golem.
pub struct DomainKey(Zeroizing<[u8; 32]>);

impl DomainKey {
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes.into())
    }

    /// The key that the domain's vectors are scaled and permuted under.
    pub fn for_vectors(&self) -> [u8; 32] {
        *derive(b"", &*self.0, &[b"styx/v1/lethe/sap"])
    }

    /// The key that the domain's terms are hashed under.
    pub fn for_terms(&self) -> [u8; 32] {
        *derive(b"", &*self.0, &[b"styx/v1/lethe/terms"])
    }

    /// Each of these keys encrypts once, so the nonce can be zero.
    fn cipher(&self, salt: &[u8]) -> Aes256Gcm {
        Aes256Gcm::new((&*derive(salt, &*self.0, &[b"styx/v1/lethe/text"])).into())
    }

    /// A version, a salt, and then AES-256-GCM. `id` names what the text belongs to, and is needed to open it.
    pub fn seal(&self, id: &[u8], text: &str) -> Vec<u8> {
        let salt = crate::random::<SALT_BYTES>();
        let sealed = self.cipher(&salt).encrypt(&[0; 12].into(), Payload { msg: text.as_bytes(), aad: id });
        [&[VERSION], &salt[..], &sealed.expect("a note is small")].concat()
    }

    /// `None` if it is damaged, another's, or under another key.
    pub fn open(&self, id: &[u8], sealed: &[u8]) -> Option<String> {
        let (salt, msg) = sealed.strip_prefix(&[VERSION])?.split_at_checked(SALT_BYTES)?;
        String::from_utf8(self.cipher(salt).decrypt(&[0; 12].into(), Payload { msg, aad: id }).ok()?).ok()
    }

    /// `None` if nothing can be wrapped for that X25519 key.
    pub fn wrap(&self, reader: Bytes32, domain: &DomainName, epoch: u32) -> Option<HexBytes> {
        handover::wrap(&self.0, reader, &[HANDOVER, &epoch.to_be_bytes(), domain.0.as_bytes()])
    }
}

/// A golem's private X25519 key in Lethe's registry.
pub struct ReaderKey(StaticSecret);

impl ReaderKey {
    pub fn of(golem: &SecretKey) -> Self {
        Self::from_bytes(*derive(b"", golem.expose_hex().as_bytes(), &[b"styx/v1/lethe/reader"]))
    }

    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes.into())
    }

    pub fn public_key(&self) -> Bytes32 {
        handover::public_key(&self.0)
    }

    pub fn unwrap(&self, wrapped: &HexBytes, domain: &DomainName, epoch: u32) -> Option<DomainKey> {
        let info = [HANDOVER, &epoch.to_be_bytes(), domain.0.as_bytes()];
        handover::unwrap(wrapped, &self.0, &info).map(DomainKey::from_bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_is_read_as_people_write_it() {
        for text in ["dex-lp", "lethe:dex-lp", " DEX_LP ", "Dex LP"] {
            assert_eq!(text.parse::<DomainName>().unwrap().as_str(), "dex-lp");
        }
        for text in ["", "x", "1inch", "a/b", "lethe:", &"a".repeat(33)] {
            assert!(text.parse::<DomainName>().is_err(), "{text}");
        }
    }

    #[test]
    fn text_and_keys_open_only_where_they_belong() {
        let (key, reader) = (DomainKey::from_bytes([7; 32]), ReaderKey::from_bytes([9; 32]));
        let (gas, risk) = ("gas".parse().unwrap(), "risk".parse().unwrap());
        let (sealed, wrapped) = (key.seal(b"one", "text"), key.wrap(reader.public_key(), &gas, 2).unwrap());

        assert_eq!(reader.unwrap(&wrapped, &gas, 2).unwrap().open(b"one", &sealed).unwrap(), "text");
        assert!(key.open(b"two", &sealed).is_none());
        assert!(DomainKey::from_bytes([8; 32]).open(b"one", &sealed).is_none());
        assert!(reader.unwrap(&wrapped, &gas, 1).is_none() && reader.unwrap(&wrapped, &risk, 2).is_none());
        assert!(ReaderKey::from_bytes([1; 32]).unwrap(&wrapped, &gas, 2).is_none());
        assert!(key.wrap(Bytes32([0; 32]), &gas, 1).is_none());
    }
}
