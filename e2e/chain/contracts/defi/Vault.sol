// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC4626} from "@openzeppelin/contracts/token/ERC20/extensions/ERC4626.sol";
import {Token} from "./Token.sol";

/// An ERC-4626 vault whose owner decides how its strategy fares.
contract Vault is ERC4626, Ownable {
    constructor(Token asset_) ERC20("Vault", "VAULT") ERC4626(asset_) Ownable(msg.sender) {}

    function gain(uint256 assets) external onlyOwner {
        Token(asset()).mint(address(this), assets);
    }

    function lose(uint256 assets) external onlyOwner {
        Token(asset()).transfer(address(0xdead), assets);
    }
}
