//! ERC-8004: an agent's identity as a token on a chain.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{ParseError, ids::Address};

/// An ERC-8004 identity registry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Registry {
    pub chain_id: u64,
    pub address: Address,
}

impl fmt::Display for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "eip155:{}:{}", self.chain_id, self.address)
    }
}

impl FromStr for Registry {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let parse = || {
            let (chain_id, address) = text.trim().strip_prefix("eip155:")?.split_once(':')?;
            Some(Self { chain_id: chain_id.parse().ok()?, address: address.parse().ok()? })
        };
        parse().ok_or_else(|| ParseError::not("a registry, written eip155:CHAIN:ADDRESS", text))
    }
}

as_text!(Registry, "An ERC-8004 identity registry, as eip155:CHAIN:ADDRESS.");

/// An id in an ERC-8004 identity registry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Agent {
    pub registry: Registry,
    pub id: u64,
}
