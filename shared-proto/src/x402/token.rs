//! The tokens that Styx is paid in.

use alloy_primitives::hex;

use crate::{ParseError, ids::Address};

/// USDC on one chain. It is written as its network's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Token {
    pub chain_id: u64,
    /// The network, as people and x402 version 1 name it.
    pub label: &'static str,
    pub address: Address,
    /// Of its EIP-712 domain.
    pub name: &'static str,
    /// Of its EIP-712 domain.
    pub version: &'static str,
    /// It has no value.
    pub is_test: bool,
}

impl Token {
    pub const BASE: Self = Self {
        chain_id: 8_453,
        label: "base",
        address: Address(hex!("833589fCD6eDb6E08f4c7C32D4f71b54bdA02913")),
        name: "USD Coin",
        version: "2",
        is_test: false,
    };

    /// The sandbox uses it too.
    pub const BASE_SEPOLIA: Self = Self {
        chain_id: 84_532,
        label: "base-sepolia",
        address: Address(hex!("036CbD53842c5426634e7929541eC2318f3dCF7e")),
        name: "USDC",
        version: "2",
        is_test: true,
    };

    const ALL: [Self; 2] = [Self::BASE, Self::BASE_SEPOLIA];

    pub fn on_chain(chain_id: u64) -> Option<Self> {
        Self::ALL.into_iter().find(|token| token.chain_id == chain_id)
    }

    /// As CAIP-2 names it.
    pub fn network(&self) -> String {
        format!("eip155:{}", self.chain_id)
    }
}

impl std::fmt::Display for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.label)
    }
}

impl std::str::FromStr for Token {
    type Err = ParseError;

    /// Takes the network's label or its CAIP-2 name.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let word = text.trim().to_ascii_lowercase().replace(['_', ' '], "-");
        let token = Self::ALL.into_iter().find(|token| word == token.label || word == token.network());
        token.ok_or_else(|| ParseError::not("a network that Styx knows; use base or base-sepolia", text))
    }
}

as_text!(Token, "A network: base or base-sepolia.");
