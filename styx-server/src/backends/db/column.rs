//! How our types are stored: as 64-bit integers, text or bytes, which both databases treat alike.

use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};
use shared_proto::{
    api::{
        AppealState, DisputeState, ListingState, Measure, NoteState, PayoutState, ProposalState,
        PurchaseState,
    },
    grimoire::Provenance,
    ids::{
        Address, AppealId, Bytes32, EntryId, GolemId, GolemName, LetheId, LineageHash, ListingId, ObjectId,
        OwnerId, ProposalId, Pseudonym, PurchaseId, SubscriptionId,
    },
    lethe::DomainName,
    money::Usdc,
    pricing::Ttl,
    sealed::ObjectType,
    time::Timestamp,
};
use sqlx::{Decode, Postgres, Type};

/// A parameter. A null keeps its type, which PostgreSQL needs.
pub enum Value {
    Integer(Option<i64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

pub trait Stored: rusqlite::types::FromSql + Type<Postgres> + for<'r> Decode<'r, Postgres> {
    fn value(stored: Option<Self>) -> Value;
}

impl Stored for i64 {
    fn value(stored: Option<Self>) -> Value {
        Value::Integer(stored)
    }
}

impl Stored for String {
    fn value(stored: Option<Self>) -> Value {
        Value::Text(stored)
    }
}

impl Stored for Vec<u8> {
    fn value(stored: Option<Self>) -> Value {
        Value::Bytes(stored)
    }
}

pub trait Column: Sized {
    type Stored: Stored;

    fn store(self) -> Self::Stored;
    fn load(stored: Self::Stored) -> Result<Self>;
}

pub trait Param {
    fn into_value(self) -> Value;
}

impl<T: Column> Param for T {
    fn into_value(self) -> Value {
        Stored::value(Some(self.store()))
    }
}

impl<T: Column> Param for Option<T> {
    fn into_value(self) -> Value {
        Stored::value(self.map(T::store))
    }
}

impl Param for &str {
    fn into_value(self) -> Value {
        Value::Text(Some(self.to_owned()))
    }
}

macro_rules! column {
    ($($type:ty),+ as $stored:ty, |$value:ident| $store:expr, |$raw:ident| $load:expr) => {$(
        impl Column for $type {
            type Stored = $stored;

            fn store(self) -> $stored {
                let $value = self;
                $store
            }

            fn load($raw: $stored) -> Result<Self> {
                Ok($load)
            }
        }
    )+};
}

column!(i64 as i64, |n| n, |n| n);
column!(u32 as i64, |n| n.into(), |n| n.try_into()?);
column!(u64 as i64, |n| n.try_into().unwrap_or(i64::MAX), |n| n.try_into()?);
column!(bool as i64, |flag| flag.into(), |n| n != 0);
column!(Usdc as i64, |amount| amount.micros().store(), |n| Usdc::from_micros(n.try_into()?));
column!(Timestamp as i64, |time| time.millis(), |n| Timestamp::from_millis(n));
column!(String as String, |text| text, |text| text);
column!(Vec<u8> as Vec<u8>, |bytes| bytes, |bytes| bytes);
column!(
    Address,
    OwnerId,
    GolemId,
    GolemName,
    ObjectId,
    Bytes32,
    EntryId,
    Provenance,
    ObjectType,
    Ttl,
    PayoutState,
    ListingId,
    PurchaseId,
    ListingState,
    PurchaseState,
    DisputeState,
    DomainName,
    LetheId,
    LineageHash,
    Pseudonym,
    NoteState,
    Measure,
    ProposalId,
    ProposalState,
    AppealId,
    AppealState,
    SubscriptionId as String,
    |value| value.to_string(),
    |text| text.parse()?
);

/// A value kept as JSON text.
pub struct Json<T>(pub T);

impl<T: Serialize + DeserializeOwned> Column for Json<T> {
    type Stored = String;

    fn store(self) -> String {
        serde_json::to_string(&self.0).expect("stored types are plain JSON")
    }

    fn load(text: String) -> Result<Self> {
        Ok(Self(serde_json::from_str(&text)?))
    }
}
