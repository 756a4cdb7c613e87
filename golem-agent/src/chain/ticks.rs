//! Ticks, and the square roots of their prices in Q64.96, rounded as a Uniswap V3 pool rounds them.

use alloy_primitives::U256;

pub const MAX_TICK: i32 = 887_272;

/// 2^128 / 1.0001^(2^i / 2), to the nearest whole number.
const FACTORS: [u128; 20] = [
    0xfffcb933bd6fad37aa2d162d1a594001,
    0xfff97272373d413259a46990580e213a,
    0xfff2e50f5f656932ef12357cf3c7fdcc,
    0xffe5caca7e10e4e61c3624eaa0941cd0,
    0xffcb9843d60f6159c9db58835c926644,
    0xff973b41fa98c081472e6896dfb254c0,
    0xff2ea16466c96a3843ec78b326b52861,
    0xfe5dee046a99a2a811c461f1969c3053,
    0xfcbe86c7900a88aedcffc83b479aa3a4,
    0xf987a7253ac413176f2b074cf7815e54,
    0xf3392b0822b70005940c7a398e4b70f3,
    0xe7159475a2c29b7443b29c7fa6e889d9,
    0xd097f3bdfd2022b8845ad8f792aa5825,
    0xa9f746462d870fdf8a65dc1f90e061e5,
    0x70d869a156d2a1b890bb3df62baf32f7,
    0x31be135f97d08fd981231505542fcfa6,
    0x9aa508b5b7a84e1c677de54f3e99bc9,
    0x5d6af8dedb81196699c329225ee604,
    0x2216e584f5fa1ea926041bedfe98,
    0x48a170391f7dc42444e8fa2,
];

pub fn sqrt_price_at(tick: i32) -> U256 {
    let steps = tick.clamp(-MAX_TICK, MAX_TICK).unsigned_abs();
    let factors = FACTORS.iter().enumerate().filter(|(bit, _)| steps >> bit & 1 == 1);
    let below =
        factors.fold(U256::ONE << 128_usize, |ratio, (_, factor)| (ratio * U256::from(*factor)) >> 128_usize);
    (if tick > 0 { U256::MAX / below } else { below }).div_ceil(U256::ONE << 32_usize)
}

/// The highest tick whose price is no more than this.
pub fn tick_at(sqrt_price: U256) -> i32 {
    let (mut low, mut high) = (-MAX_TICK, MAX_TICK);
    while low < high {
        let middle = low + (high - low + 1) / 2;
        (low, high) = if sqrt_price_at(middle) <= sqrt_price { (middle, high) } else { (low, middle - 1) };
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_are_the_protocols_and_each_price_has_its_tick() {
        let ends = [-MAX_TICK, 0, MAX_TICK].map(|tick| sqrt_price_at(tick).to_string());
        assert_eq!(
            ends,
            [
                "4295128739",
                "79228162514264337593543950336",
                "1461446703485210103287273052203988822378723970342"
            ]
        );
        for tick in [-887_271, -60, 1, 199_047] {
            assert_eq!(
                [tick_at(sqrt_price_at(tick)), tick_at(sqrt_price_at(tick) - U256::ONE)],
                [tick, tick - 1]
            );
        }
    }
}
