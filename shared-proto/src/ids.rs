//! Identifiers, each with a type of its own so that one cannot stand in for another.

use std::{fmt, str::FromStr};

use sha2::{Digest, Sha256};

use crate::{ParseError, time::Timestamp};

pub(crate) fn strip_0x(text: &str) -> &str {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).unwrap_or(text)
}

macro_rules! hex_bytes {
    ($(#[doc = $doc:literal])* $type:ident, $len:literal, $what:literal) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $type(pub [u8; $len]);

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "0x{}", alloy_primitives::hex::encode(self.0))
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $type {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                let mut bytes = [0; $len];
                hex::decode_to_slice(strip_0x(text.trim()), &mut bytes)
                    .map_err(|_| ParseError::not(format!("{} (0x and {} hex digits)", $what, $len * 2), text))?;
                Ok(Self(bytes))
            }
        }

        as_text!($type, concat!($($doc),*).trim(), |schema| {
            schema.pattern(Some(format!("^0x[0-9a-fA-F]{{{}}}$", $len * 2)))
        });
    };
}

hex_bytes!(
    /// An Ethereum address.
    Address, 20, "an address"
);
hex_bytes!(
    /// An owner: the address of the wallet that opened the account.
    OwnerId, 20, "an owner's address"
);
hex_bytes!(
    /// A golem: the address of its own key.
    GolemId, 20, "a golem's address"
);
hex_bytes!(
    /// A 32-byte value: a digest, a fingerprint or a nonce.
    Bytes32, 32, "a 32-byte value"
);
hex_bytes!(
    /// A compressed secp256k1 public key.
    PublicKey, 33, "a compressed public key"
);

hex_bytes!(
    /// What Lethe calls an owner: a hash of its address under a secret salt.
    LineageHash, 32, "a lineage's hash"
);
hex_bytes!(
    /// What Lethe calls a golem: a hash of its address under a secret salt.
    Pseudonym, 32, "a pseudonym"
);

impl Address {
    /// In the mixed letter case of EIP-55.
    pub fn checksummed(self) -> String {
        alloy_primitives::Address::from(self.0).to_checksum(None)
    }

    /// Reads an address that money will go to. If its letters are of both cases, they must be its checksum.
    pub fn parse_checked(text: &str) -> Result<Self, ParseError> {
        let (address, digits) = (text.parse::<Self>()?, strip_0x(text.trim()));
        let mixed = digits.contains(char::is_uppercase) && digits.contains(char::is_lowercase);
        if mixed && digits != strip_0x(&address.checksummed()) {
            return Err(ParseError::new(format!(
                "0x{digits} fails its checksum, so a character is mistyped"
            )));
        }
        Ok(address)
    }
}

impl OwnerId {
    pub const fn address(self) -> Address {
        Address(self.0)
    }
}

impl GolemId {
    pub const fn address(self) -> Address {
        Address(self.0)
    }
}

impl From<Address> for OwnerId {
    fn from(address: Address) -> Self {
        Self(address.0)
    }
}

impl From<Address> for GolemId {
    fn from(address: Address) -> Self {
        Self(address.0)
    }
}

impl Bytes32 {
    pub fn random() -> Self {
        Self(crate::random())
    }

    pub fn sha256(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

impl From<Sha256> for Bytes32 {
    fn from(hasher: Sha256) -> Self {
        Self(hasher.finalize().into())
    }
}

/// Bytes of any length, such as a signature or an envelope, written as hex.
#[derive(Clone, PartialEq, Eq)]
pub struct HexBytes(pub Vec<u8>);

impl fmt::Display for HexBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{}", alloy_primitives::hex::encode(&self.0))
    }
}

impl fmt::Debug for HexBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HexBytes({} bytes)", self.0.len())
    }
}

impl FromStr for HexBytes {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if let Ok(bytes) = alloy_primitives::hex::decode(text) {
            return Ok(Self(bytes));
        }
        let digits: String = text.split_whitespace().collect();
        hex::decode(strip_0x(&digits)).map(Self).map_err(|e| ParseError::new(format!("not hex: {e}")))
    }
}

as_text!(HexBytes, "Bytes, as 0x and hex digits.");

macro_rules! uuid_id {
    ($(#[doc = $doc:literal])* $type:ident, $what:literal) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $type(pub [u8; 16]);

        impl $type {
            /// A new id (UUID version 7).
            pub fn new(now: Timestamp) -> Self {
                let millis = now.millis().max(0).unsigned_abs();
                Self(uuid::Builder::from_unix_timestamp_millis(millis, &crate::random()).into_uuid().into_bytes())
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&uuid::Uuid::from_bytes(self.0), f)
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $type {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                let id = uuid::Uuid::try_parse(text.trim());
                id.map(|id| Self(id.into_bytes())).map_err(|_| ParseError::not(concat!($what, " (a UUID)"), text))
            }
        }

        as_text!($type, concat!($($doc),*).trim(), |schema| {
            schema.format(Some(utoipa::openapi::SchemaFormat::Custom("uuid".into())))
        });
    };
}

uuid_id!(
    /// A sealed object, and the Vault entry that holds it.
    ObjectId, "a Vault entry's id"
);
uuid_id!(
    /// An entry in a Grimoire.
    EntryId, "an entry's id"
);

uuid_id!(
    /// Something that is for sale in the marketplace.
    ListingId,
    "a listing's id"
);
uuid_id!(
    /// One buyer's purchase of one listing, and any dispute over it.
    PurchaseId,
    "a purchase's id"
);

uuid_id!(
    /// An entry in Lethe. It tells nothing of when, or by whom, that was written.
    LetheId, "a Lethe entry's id"
);
uuid_id!(
    /// A proposal to change a domain's rules.
    ProposalId, "a proposal's id"
);
uuid_id!(
    /// An appeal to an arbiter of Lethe.
    AppealId, "an appeal's id"
);
uuid_id!(
    /// A webhook that is sent Lethe's Pulse.
    SubscriptionId, "a subscription's id"
);

impl EntryId {
    /// The id that these bytes always get (UUID version 8), so that importing them twice adds nothing.
    pub fn derived_from(bytes: &[u8]) -> Self {
        let mut id = [0; 16];
        id.copy_from_slice(&Bytes32::sha256(bytes).0[..16]);
        Self(uuid::Builder::from_custom_bytes(id).into_uuid().into_bytes())
    }
}

/// What an owner calls a golem. It is safe in a URL, a file name and a terminal.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GolemName(String);

impl GolemName {
    const MAX_CHARS: usize = 40;

    /// The name of a golem that was given none.
    pub fn default_for(golem: GolemId) -> Self {
        Self(format!("golem-{}", hex::encode(&golem.0[..3])))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Names that differ only in letter case are one name.
    pub fn matches(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl fmt::Display for GolemName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl FromStr for GolemName {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let valid = text.len() <= Self::MAX_CHARS
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        if valid {
            return Ok(Self(text.to_owned()));
        }
        let rule =
            format!("1 to {} of A-Z a-z 0-9 - _ . and starting with a letter or digit", Self::MAX_CHARS);
        Err(ParseError::not(format!("a golem's name ({rule})"), text))
    }
}

as_text!(GolemName, "A golem's name, unique among its owner's whatever the letter case.", |schema| {
    schema.pattern(Some("^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$"))
});
