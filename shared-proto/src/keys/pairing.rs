//! What a new golem shows its owner in order to be enrolled.

use std::{fmt, str::FromStr};

use super::{KeyError, decode_bech32m, encode_bech32m};
use crate::ids::{GolemName, PublicKey};

const PREFIX: &str = "styxpair";
const VERSION: u8 = 1;

/// A golem's name and public key, as one word with a checksum. It holds no secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PairingRequest {
    pub name: GolemName,
    pub public_key: PublicKey,
}

impl fmt::Display for PairingRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let payload = [&[VERSION], &self.public_key.0[..], self.name.as_str().as_bytes()].concat();
        f.write_str(&encode_bech32m(PREFIX, &payload))
    }
}

impl FromStr for PairingRequest {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let parse = || {
            let payload = decode_bech32m(text, PREFIX)?;
            let (key, name) = payload.strip_prefix(&[VERSION])?.split_first_chunk()?;
            Some(Self { name: std::str::from_utf8(name).ok()?.parse().ok()?, public_key: PublicKey(*key) })
        };
        parse().ok_or(KeyError::Code("pairing request"))
    }
}

as_text!(PairingRequest, "A golem's name and public key, as Bech32m.");
