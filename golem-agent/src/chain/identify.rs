//! Finding out from a node what a contract is, and how a pool stands.

use alloy_primitives::{Address, B256, U256, aliases::I24, keccak256};
use alloy_sol_types::SolCall;

use super::{
    Concentrated, Curve, Family, Pool, Reader, Token,
    abi::{Erc20, Erc4626, Governor, V2, V3, V4},
    pool::MAX_TICKS,
    ticks::MAX_TICK,
};
use crate::error::Result;

/// A factory's code has its pools' too, so factories come first.
const MARKS: [(Family, &[[u8; 4]]); 8] = [
    (Family::UniswapV3Factory, &[V3::createPoolCall::SELECTOR, V3::slot0Call::SELECTOR]),
    (
        Family::UniswapV2Factory,
        &[V2::createPairCall::SELECTOR, V2::getReservesCall::SELECTOR, V3::token0Call::SELECTOR],
    ),
    (Family::UniswapV3Pool, &[V3::slot0Call::SELECTOR, V3::tickBitmapCall::SELECTOR]),
    (Family::UniswapV2Pair, &[V2::getReservesCall::SELECTOR, V3::token0Call::SELECTOR]),
    (Family::UniswapV4PoolManager, &[V4::unlockCall::SELECTOR, V4::extsloadCall::SELECTOR]),
    (Family::Erc4626Vault, &[Erc4626::assetCall::SELECTOR, Erc4626::convertToAssetsCall::SELECTOR]),
    (Family::Governor, &[Governor::castVoteCall::SELECTOR, Governor::stateCall::SELECTOR]),
    (Family::Erc20Token, &[Erc20::totalSupplyCall::SELECTOR, Erc20::transferCall::SELECTOR]),
];
const PUSH4: u8 = 0x63;

pub struct Discovery {
    pub address: Address,
    pub family: Family,
    /// `factory_event`, `bytecode_match` or `abi_resolution`.
    pub via: &'static str,
    pub parent: Option<Address>,
}

/// By the functions that its code names or else, as for a proxy, by those that it answers.
pub(super) fn identify(reader: &Reader, address: Address, block: u64) -> Result<Discovery> {
    let (code, found) =
        (reader.code(address, block)?, |family, via| Discovery { address, family, via, parent: None });
    let names =
        |selector: &[u8; 4]| code.windows(5).any(|bytes| bytes[0] == PUSH4 && bytes[1..] == *selector);
    if let Some((family, _)) = MARKS.iter().find(|(_, selectors)| selectors.iter().all(names)) {
        return Ok(found(*family, "bytecode_match"));
    }
    let family = match () {
        _ if code.is_empty() => Family::Unknown,
        _ if reader.call(address, V3::slot0Call {}, block)?.is_some() => Family::UniswapV3Pool,
        _ if reader.call(address, V2::getReservesCall {}, block)?.is_some() => Family::UniswapV2Pair,
        _ if reader.call(address, Erc4626::convertToAssetsCall { shares: U256::ONE }, block)?.is_some() => {
            Family::Erc4626Vault
        }
        _ if reader.call(address, Erc20::totalSupplyCall {}, block)?.is_some() => Family::Erc20Token,
        _ => Family::Unknown,
    };
    Ok(found(family, "abi_resolution"))
}

/// The implementation or the beacon of an ERC-1967 proxy.
pub fn implementation_of(reader: &Reader, address: Address, block: u64) -> Result<Option<Address>> {
    let read = |name: &str| {
        let slot = B256::from(U256::from_be_bytes(keccak256(name).0) - U256::ONE);
        reader
            .storage(address, slot, block)
            .map(|value| Some(Address::from_word(value)).filter(|it| !it.is_zero()))
    };
    Ok(read("eip1967.proxy.implementation")?.or(read("eip1967.proxy.beacon")?))
}

pub(super) fn read_token(reader: &Reader, address: Address, block: u64) -> Result<Token> {
    let symbol = reader.call(address, Erc20::symbolCall {}, block)?.unwrap_or_default();
    Ok(Token::new(address, &symbol, reader.call(address, Erc20::decimalsCall {}, block)?.unwrap_or_default()))
}

/// A V3 pool comes with the ticks within `reach` of its price, or more. `None` if it is no pool.
pub fn read_pool(reader: &Reader, address: Address, block: u64, reach: i32) -> Result<Option<Pool>> {
    let tokens = reader.call(address, V3::token0Call {}, block)?.zip(reader.call(
        address,
        V3::token1Call {},
        block,
    )?);
    let Some((first, second)) = tokens else { return Ok(None) };
    let tokens = Some([read_token(reader, first, block)?, read_token(reader, second, block)?]);
    let Some(slot) = reader.call(address, V3::slot0Call {}, block)? else {
        let reserves = reader.call(address, V2::getReservesCall {}, block)?;
        return Ok(reserves.map(|it| Pool {
            tokens,
            curve: Curve::Product([it.reserve0, it.reserve1]),
            ..Pool::unknown(false)
        }));
    };
    let spacing =
        reader.call(address, V3::tickSpacingCall {}, block)?.filter(|spacing| (1..=16_384).contains(spacing));
    let (fee, liquidity) =
        (reader.call(address, V3::feeCall {}, block)?, reader.call(address, V3::liquidityCall {}, block)?);
    let Some((spacing, liquidity)) = spacing.zip(liquidity).filter(|_| slot.sqrtPrice.bit_len() <= 160)
    else {
        return Ok(None);
    };
    let tick = slot.tick.clamp(-MAX_TICK, MAX_TICK);
    let [first, last] =
        [-reach, reach].map(|by| (tick + by).clamp(-MAX_TICK, MAX_TICK).div_euclid(256 * spacing));
    let known = Some((first * 256 * spacing, (last * 256 + 255) * spacing));
    let mut curve = Concentrated {
        sqrt_price: slot.sqrtPrice,
        tick: Some(tick),
        liquidity,
        spacing,
        known,
        ..Concentrated::default()
    };
    for word in (first..=last).filter(|_| reach > 0) {
        let bits = reader.call(address, V3::tickBitmapCall { word: word as i16 }, block)?.unwrap_or_default();
        for at in (0..256).filter(|bit| bits.bit(*bit)).map(|bit| (word * 256 + bit as i32) * spacing) {
            let Ok(tick) = I24::try_from(at) else { continue };
            curve.ticks.extend(
                reader.call(address, V3::ticksCall { tick }, block)?.map(|it| (at, (it.gross, it.net))),
            );
        }
        if curve.ticks.len() > MAX_TICKS {
            break;
        }
    }
    if reach == 0 || curve.ticks.len() > MAX_TICKS {
        (curve.ticks, curve.known) = Default::default();
    }
    Ok(Some(Pool { tokens, fee, curve: Curve::Concentrated(curve) }))
}
