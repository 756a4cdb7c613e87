//! The key hierarchy: wallet → root → one storage encryption key (SEK) per epoch → one key per object.
//!
//! No secret here has a `Display` or shows in `Debug`, and each is wiped when dropped.

mod envelope;
pub(crate) mod handover;
mod pairing;
mod root;
mod signer;

pub use envelope::Keyring;
pub use pairing::PairingRequest;
pub use root::{FIRST_GENERATION, Root, Sek, key_message};
pub use signer::{SecretKey, recover};
use zeroize::Zeroizing;

/// Why a key, code or signature was refused. No variant repeats the secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    #[error("a private key is 64 hex digits, with or without 0x")]
    PrivateKey,
    #[error("the public key is not a point on secp256k1")]
    PublicKey,
    #[error("the signature is malformed")]
    Signature,
    #[error("this is not a {0}, or a character of it is wrong or missing")]
    Code(&'static str),
    #[error("the envelope was made for another golem's key, or is damaged")]
    Envelope,
}

/// HKDF-SHA256 with a 32-byte result. `info` is the concatenation of its parts.
pub(crate) fn derive(salt: &[u8], secret: &[u8], info: &[&[u8]]) -> Zeroizing<[u8; 32]> {
    let mut key = Zeroizing::new([0; 32]);
    hkdf::Hkdf::<sha2::Sha256>::new(Some(salt), secret)
        .expand_multi_info(info, &mut *key)
        .expect("32 bytes are within HKDF's limit");
    key
}

/// Reads Bech32m as people copy it: in either letter case, broken up by spaces, line ends or hyphens.
fn decode_bech32m(text: &str, prefix: &str) -> Option<Zeroizing<Vec<u8>>> {
    let compact: Zeroizing<String> = Zeroizing::new(
        text.chars().filter(|c| !c.is_whitespace() && *c != '-').map(|c| c.to_ascii_lowercase()).collect(),
    );
    let code = bech32::primitives::decode::CheckedHrpstring::new::<bech32::Bech32m>(&compact).ok()?;
    (code.hrp().as_str() == prefix).then(|| Zeroizing::new(code.byte_iter().collect()))
}

fn encode_bech32m(prefix: &str, bytes: &[u8]) -> String {
    bech32::encode::<bech32::Bech32m>(bech32::Hrp::parse_unchecked(prefix), bytes)
        .expect("our codes are far below Bech32m's length limit")
}
