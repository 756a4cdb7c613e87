//! Ethereum's main pools, known by their addresses alone: a factory makes each from its tokens and its fee.

use std::{collections::HashMap, sync::LazyLock};

use alloy_primitives::{Address, B256, U256, address, b256, keccak256};
use alloy_sol_types::SolValue;

use super::{Pool, Token};

/// In the order of their addresses, as a pool has them.
const TOKENS: [(Address, &str, u8); 5] = [
    (address!("2260FAC5E5542a773Aa44fBCfeDf7C193bc2C599"), "WBTC", 8),
    (address!("6B175474E89094C44Da98b954EedeAC495271d0F"), "DAI", 18),
    (address!("A0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"), "USDC", 6),
    (address!("C02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2"), "WETH", 18),
    (address!("dAC17F958D2ee523a2206206994597C13D831ec7"), "USDT", 6),
];
/// Each factory, and the hash of the code that makes its pools.
const V2: (Address, B256) = (
    address!("5C69bEe701ef814a2B6a3EDD4B1652CB9cc5aA6f"),
    b256!("96e8ac4277198ff8b6f785478aa9a39f403cb768dd02cbee326c3e7da348845f"),
);
const V3: (Address, B256) = (
    address!("1F98431c8aD98523631AE4a59f267346ea31F984"),
    b256!("e34f199b19b2b4f47f68442619d555527d244f78a3297ea89325f843f87b8b54"),
);

static POOLS: LazyLock<HashMap<Address, Pool>> = LazyLock::new(|| {
    let (tokens, mut pools) =
        (TOKENS.map(|(address, symbol, decimals)| Token::new(address, symbol, decimals)), HashMap::new());
    for (first, second) in tokens
        .iter()
        .enumerate()
        .flat_map(|(at, first)| tokens[at + 1..].iter().map(move |second| (first, second)))
    {
        let (tokens, both) = (Some([first.clone(), second.clone()]), (first.address, second.address));
        pools.insert(
            V2.0.create2(keccak256(both.abi_encode_packed()), V2.1),
            Pool { tokens: tokens.clone(), ..Pool::unknown(false) },
        );
        for fee in [100, 500, 3_000, 10_000_u32] {
            let salt = keccak256((both.0, both.1, U256::from(fee)).abi_encode());
            pools.insert(
                V3.0.create2(salt, V3.1),
                Pool { tokens: tokens.clone(), fee: Some(fee), ..Pool::unknown(true) },
            );
        }
    }
    pools
});

pub fn pool(address: Address) -> Option<Pool> {
    POOLS.get(&address).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_token_and_each_factory_gives_a_pool_that_exists() {
        for (address, symbols, fee) in [
            (address!("88e6a0c2ddd26feeb64f039a2c41296fcb3f5640"), ["USDC", "WETH"], 500),
            (address!("cbcdf9626bc03e24f779434178a73a0b4bad62ed"), ["WBTC", "WETH"], 3_000),
            (address!("11b815efb8f581194ae79006d24e0d814b7697f6"), ["WETH", "USDT"], 500),
            (address!("5777d92f208679db4b9778590fa3cab3ac9e2168"), ["DAI", "USDC"], 100),
            (address!("b4e16d0168e52d35cacd2c6185b44281ec28c9dc"), ["USDC", "WETH"], 3_000),
        ] {
            let pool = pool(address).unwrap();
            assert_eq!(
                (pool.tokens.unwrap().map(|token| token.symbol), pool.fee),
                (symbols.map(String::from), Some(fee))
            );
        }
    }
}
