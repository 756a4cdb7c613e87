//! The kinds of contract that it knows.

use serde::{Deserialize, Serialize};

/// Its name is the one on the wire.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    UniswapV2Pair,
    UniswapV3Pool,
    UniswapV2Factory,
    UniswapV3Factory,
    UniswapV4PoolManager,
    Erc4626Vault,
    Erc20Token,
    Governor,
    #[default]
    Unknown,
}
