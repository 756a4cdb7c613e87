//! Handing a 32-byte key to the holder of an X25519 key.

use aes_gcm::{Aes256Gcm, KeyInit, aead::Aead};
use x25519_dalek::{PublicKey, StaticSecret};
use zeroize::Zeroizing;

use super::derive;
use crate::ids::{Bytes32, HexBytes};

const VERSION: u8 = 1;

pub fn public_key(secret: &StaticSecret) -> Bytes32 {
    Bytes32(PublicKey::from(secret).to_bytes())
}

/// Each of these keys encrypts once, so the nonce can be zero.
fn cipher(ours: &StaticSecret, theirs: Bytes32, salt: [Bytes32; 2], info: &[&[u8]]) -> Option<Aes256Gcm> {
    let shared = ours.diffie_hellman(&PublicKey::from(theirs.0));
    let key = derive(&salt.map(|key| key.0).concat(), shared.as_bytes(), info);
    shared.was_contributory().then(|| Aes256Gcm::new((&*key).into()))
}

/// A version, an ephemeral public key, the encrypted key and its tag. `None` if `to` is of small order.
pub fn wrap(key: &[u8; 32], to: Bytes32, info: &[&[u8]]) -> Option<HexBytes> {
    let secret = StaticSecret::from(crate::random::<32>());
    let ephemeral = public_key(&secret);
    let sealed = cipher(&secret, to, [ephemeral, to], info)?.encrypt(&[0; 12].into(), &key[..]).ok()?;
    Some(HexBytes([&[VERSION], &ephemeral.0[..], &sealed].concat()))
}

pub fn unwrap(wrapped: &HexBytes, ours: &StaticSecret, info: &[&[u8]]) -> Option<[u8; 32]> {
    let (ephemeral, sealed) = wrapped.0.strip_prefix(&[VERSION])?.split_first_chunk()?;
    let cipher = cipher(ours, Bytes32(*ephemeral), [Bytes32(*ephemeral), public_key(ours)], info)?;
    Zeroizing::new(cipher.decrypt(&[0; 12].into(), sealed).ok()?)[..].try_into().ok()
}
