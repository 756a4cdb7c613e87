// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

// Where src/market.ts installs the router.
address constant ROUTER = 0x1000000000000000000000000000000000000001;

/// An ERC-20 that anyone can mint.
contract Token is ERC20, Ownable {
    uint8 private immutable places;

    constructor(string memory symbol_, uint8 decimals_) ERC20(symbol_, symbol_) Ownable(msg.sender) {
        places = decimals_;
    }

    function decimals() public view override returns (uint8) {
        return places;
    }

    function mint(address to, uint256 value) external {
        _mint(to, value);
    }

    /// The router needs no approval, so that a swap is one transaction.
    function _spendAllowance(address holder, address spender, uint256 value) internal override {
        if (spender != ROUTER) super._spendAllowance(holder, spender, value);
    }
}

/// A token that anyone can buy, but only its owner can send to a pair or pool.
contract Honeypot is Token {
    constructor(string memory symbol_, uint8 decimals_) Token(symbol_, decimals_) {}

    function _update(address from, address to, uint256 value) internal override {
        require(from == address(0) || from == owner() || !isPool(to), "only the owner can sell");
        super._update(from, to, value);
    }

    function isPool(address account) private view returns (bool) {
        (bool success, bytes memory output) = account.staticcall(abi.encodeWithSignature("token0()"));
        return success && output.length == 32;
    }
}
