// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {Token} from "./Token.sol";

interface Venue {
    function token0() external view returns (Token);
    function token1() external view returns (Token);
}

interface V3Pool is Venue {
    function initialize(uint160) external;
    function mint(address, int24, int24, uint128, bytes calldata) external;
    function swap(address, bool, int256, uint160, bytes calldata) external returns (int256, int256);
}

interface V2Pair is Venue {
    function getReserves() external view returns (uint256, uint256);
    function mint(address) external returns (uint256);
    function burn(address) external;
    function swap(uint256, uint256, address, bytes calldata) external;
    function transfer(address, uint256) external;
}

interface Factory {
    function createPool(address, address, uint24) external returns (V3Pool);
    function createPair(address, address) external returns (V2Pair);
}

/// Trades for its caller on Uniswap V2 and V3, minting whatever the caller lacks.
/// It is installed without running a constructor, so it starts from empty storage.
contract Router {
    /// The furthest prices that a V3 pool accepts as a swap's limit.
    uint160 private constant LOWEST_PRICE = 4295128740;
    uint160 private constant HIGHEST_PRICE = 1461446703485210103287273052203988822378723970341;
    /// In place of an amount: what the caller's previous swap in this block bought.
    uint256 private constant BACK = type(uint256).max;

    struct Purchase {
        Token token;
        uint256 amount;
        uint256 blockNumber;
    }

    mapping(address trader => Purchase) private purchases;
    mapping(V2Pair => uint256 liquidity) private seeded;

    error Quote(int256 amount0, int256 amount1);

    function openPool(Factory factory, address a, address b, uint24 fee, uint160 price, int24 edge, uint128 depth)
        external
    {
        V3Pool pool = factory.createPool(a, b, fee);
        pool.initialize(price);
        mint(pool, -edge, edge, depth);
    }

    function openPair(Factory factory, Token a, Token b, uint256 amountA, uint256 amountB) external {
        V2Pair pair = factory.createPair(address(a), address(b));
        a.mint(address(pair), amountA);
        b.mint(address(pair), amountB);
        seeded[pair] = pair.mint(address(this));
    }

    function mint(V3Pool pool, int24 lower, int24 upper, uint128 liquidity) public {
        pool.mint(msg.sender, lower, upper, liquidity, abi.encode(msg.sender));
    }

    function burnV2(V2Pair pair, uint256 percent) external {
        pair.transfer(address(pair), seeded[pair] * percent / 100);
        pair.burn(msg.sender);
    }

    function swapV2(V2Pair pair, bool zeroForOne, uint256 amount) external {
        amount = input(pair, zeroForOne, amount);
        (uint256 reserveIn, uint256 reserveOut) = pair.getReserves();
        if (!zeroForOne) (reserveIn, reserveOut) = (reserveOut, reserveIn);
        uint256 output = amount * 997 * reserveOut / (reserveIn * 1000 + amount * 997);
        pay(side(pair, zeroForOne), msg.sender, address(pair), amount);
        pair.swap(zeroForOne ? 0 : output, zeroForOne ? output : 0, msg.sender, "");
        purchases[msg.sender] = Purchase(side(pair, !zeroForOne), output, block.number);
    }

    function swapV3(V3Pool pool, bool zeroForOne, uint256 amount) external {
        amount = input(pool, zeroForOne, amount);
        (int256 amount0, int256 amount1) =
            pool.swap(msg.sender, zeroForOne, int256(amount), limit(zeroForOne), abi.encode(msg.sender));
        uint256 output = uint256(-(zeroForOne ? amount1 : amount0));
        purchases[msg.sender] = Purchase(side(pool, !zeroForOne), output, block.number);
    }

    /// Runs a swap up to the point of paying. A negative amount is an exact output.
    function quote(V3Pool pool, bool zeroForOne, int256 amount) external returns (int256 paid, int256 got) {
        try pool.swap(address(this), zeroForOne, amount, limit(zeroForOne), "") {}
        catch (bytes memory reason) {
            if (bytes4(reason) != Quote.selector) {
                assembly ("memory-safe") {
                    revert(add(reason, 32), mload(reason))
                }
            }
            assembly ("memory-safe") {
                paid := mload(add(reason, 36))
                got := mload(add(reason, 68))
            }
        }
        return zeroForOne ? (paid, -got) : (got, -paid);
    }

    function uniswapV3SwapCallback(int256 amount0, int256 amount1, bytes calldata payer) external {
        if (payer.length == 0) revert Quote(amount0, amount1);
        uniswapV3MintCallback(amount0 > 0 ? uint256(amount0) : 0, amount1 > 0 ? uint256(amount1) : 0, payer);
    }

    function uniswapV3MintCallback(uint256 owed0, uint256 owed1, bytes calldata payer) public {
        address from = abi.decode(payer, (address));
        if (owed0 > 0) pay(Venue(msg.sender).token0(), from, msg.sender, owed0);
        if (owed1 > 0) pay(Venue(msg.sender).token1(), from, msg.sender, owed1);
    }

    function input(Venue venue, bool zeroForOne, uint256 amount) private view returns (uint256) {
        if (amount != BACK) return amount;
        Purchase storage last = purchases[msg.sender];
        require(last.blockNumber == block.number, "no earlier swap by this actor in this block");
        require(last.token == side(venue, zeroForOne), "this actor's previous swap bought another token");
        return last.amount;
    }

    function pay(Token token, address from, address to, uint256 amount) private {
        uint256 held = token.balanceOf(from);
        if (held < amount) token.mint(from, amount - held);
        token.transferFrom(from, to, amount);
    }

    function side(Venue venue, bool zero) private view returns (Token) {
        return zero ? venue.token0() : venue.token1();
    }

    function limit(bool zeroForOne) private pure returns (uint160) {
        return zeroForOne ? LOWEST_PRICE : HIGHEST_PRICE;
    }
}
