// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

interface UnlockCallback {
    function unlockCallback(bytes calldata) external returns (bytes memory);
}

/// What a watcher sees of Uniswap V4's PoolManager. It holds no pools.
contract PoolManager {
    event Initialize(
        bytes32 indexed id,
        address indexed currency0,
        address indexed currency1,
        uint24 fee,
        int24 tickSpacing,
        address hooks,
        uint160 sqrtPriceX96,
        int24 tick
    );

    /// Announces a pool at a price of 1, with the id that V4 would give it.
    function initialize(address currency0, address currency1, uint24 fee, int24 tickSpacing, address hooks) external {
        bytes32 id = keccak256(abi.encode(currency0, currency1, fee, tickSpacing, hooks));
        emit Initialize(id, currency0, currency1, fee, tickSpacing, hooks, 1 << 96, 0);
    }

    function unlock(bytes calldata data) external returns (bytes memory) {
        return UnlockCallback(msg.sender).unlockCallback(data);
    }

    function extsload(bytes32 slot) external view returns (bytes32 value) {
        assembly ("memory-safe") {
            value := sload(slot)
        }
    }
}
