//! The plain, fixed-size start of a sealed object.

use serde::{Deserialize, Serialize};

use super::SealError;
use crate::{
    ids::{Bytes32, GolemId, ObjectId, OwnerId},
    keys::Keyring,
    pricing::Ttl,
    time::Timestamp,
};

pub const HEADER_BYTES: usize = 162;
const MAGIC: [u8; 4] = *b"STYX";
const VERSION: u8 = 1;

words! {
    /// What a sealed object holds.
    pub enum ObjectType as "a type of Vault entry" {
        /// A whole Grimoire.
        Bundle = "grimoire_bundle",
        /// Changes to a Grimoire since a bundle.
        Delta = "grimoire_delta",
        /// What a dying golem leaves to its successor.
        Testament = "death_testament",
        /// One version of `PLAYBOOK.md`.
        Playbook = "playbook",
        DreamJournal = "dream_journal",
        /// Any bytes.
        File = "file",
        /// Changes that a golem shares with its siblings.
        CladeBatch = "clade_batch",
        /// How a living golem stands: its clocks, mood, dreams and lineage.
        State = "golem_state",
    }
}

impl ObjectType {
    const fn code(self) -> u8 {
        match self {
            Self::Bundle => 1,
            Self::Delta => 2,
            Self::Testament => 3,
            Self::Playbook => 4,
            Self::DreamJournal => 5,
            Self::File => 6,
            Self::CladeBatch => 7,
            Self::State => 8,
        }
    }

    /// How long a server that charges keeps one unless told otherwise.
    pub const fn default_ttl(self) -> Ttl {
        match self {
            Self::Testament => Ttl::Year,
            Self::CladeBatch => Ttl::Month,
            Self::State => Ttl::Week,
            _ => Ttl::Quarter,
        }
    }

    /// Whether it is one of many small objects that are appended to a log, and priced so.
    pub(crate) const fn is_logged(self) -> bool {
        matches!(self, Self::Delta | Self::CladeBatch)
    }
}

/// Everything that the server learns about an object, besides its size.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    #[serde(rename = "type")]
    pub object_type: ObjectType,
    pub owner: OwnerId,
    /// The author.
    pub golem: GolemId,
    pub epoch: u32,
    /// Of the epoch's key.
    pub fingerprint: Bytes32,
    pub id: ObjectId,
    /// The object's place among its author's objects of this type, from 1.
    pub sequence: u64,
    /// The object that this one follows or builds on.
    pub previous: Option<ObjectId>,
    /// By the author's clock, so it orders nothing.
    pub sealed_at: Timestamp,
    /// Random. Two objects must never share a whole header.
    pub salt: Bytes32,
}

impl Header {
    /// The header of a stream's first object, under the newest of `keys`, with a fresh id and salt.
    pub fn new(object_type: ObjectType, keys: &Keyring, golem: GolemId, now: Timestamp) -> Self {
        Self {
            object_type,
            owner: keys.owner(),
            golem,
            epoch: keys.epoch(),
            fingerprint: keys.newest().fingerprint(),
            id: ObjectId::new(now),
            sequence: 1,
            previous: None,
            sealed_at: now,
            salt: Bytes32::random(),
        }
    }

    pub fn to_bytes(&self) -> [u8; HEADER_BYTES] {
        let fields: [&[u8]; 11] = [
            &MAGIC,
            &[VERSION, self.object_type.code()],
            &self.owner.0,
            &self.golem.0,
            &self.epoch.to_be_bytes(),
            &self.fingerprint.0,
            &self.id.0,
            &self.sequence.to_be_bytes(),
            &self.previous.map_or([0; 16], |id| id.0),
            &self.sealed_at.millis().to_be_bytes(),
            &self.salt.0,
        ];
        fields.concat().try_into().expect("the fields add up to HEADER_BYTES")
    }

    /// Reads the header at the start of `bytes`.
    pub fn parse(bytes: &[u8]) -> Result<Self, SealError> {
        let mut rest = bytes.strip_prefix(&MAGIC).ok_or(SealError::NotSealed)?;
        let [version, code] = take(&mut rest)?;
        if version != VERSION {
            return Err(SealError::Unsupported(format!("format version {version}")));
        }
        let object_type = ObjectType::ALL.iter().copied().find(|known| known.code() == code);
        let header = Self {
            object_type: object_type.ok_or_else(|| SealError::Unsupported(format!("type {code}")))?,
            owner: OwnerId(take(&mut rest)?),
            golem: GolemId(take(&mut rest)?),
            epoch: u32::from_be_bytes(take(&mut rest)?),
            fingerprint: Bytes32(take(&mut rest)?),
            id: ObjectId(take(&mut rest)?),
            sequence: u64::from_be_bytes(take(&mut rest)?),
            previous: Some(ObjectId(take(&mut rest)?)).filter(|id| id.0 != [0; 16]),
            sealed_at: Timestamp::from_millis(i64::from_be_bytes(take(&mut rest)?)),
            salt: Bytes32(take(&mut rest)?),
        };
        // Every header has one spelling, and its numbers are exact in JavaScript.
        if !(1..1 << 53).contains(&header.sequence) || !bytes.starts_with(&header.to_bytes()) {
            return Err(SealError::Damaged("a number in its header is out of range".into()));
        }
        Ok(header)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], SealError> {
    let (field, rest) =
        bytes.split_first_chunk().ok_or_else(|| SealError::Damaged("it ends within its header".into()))?;
    *bytes = rest;
    Ok(*field)
}
