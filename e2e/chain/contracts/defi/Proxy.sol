// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ERC1967Proxy} from "@openzeppelin/contracts/proxy/ERC1967/ERC1967Proxy.sol";
import {UUPSUpgradeable} from "@openzeppelin/contracts/proxy/utils/UUPSUpgradeable.sol";

/// A UUPS implementation. The version is in the bytecode, so that each has its own code hash.
contract Logic is UUPSUpgradeable {
    uint256 public immutable version;
    address public owner;

    constructor(uint256 version_) {
        version = version_;
    }

    function initialize(address owner_) external {
        require(owner == address(0), "already initialized");
        owner = owner_;
    }

    function _authorizeUpgrade(address) internal view override {
        require(msg.sender == owner, "only the owner can upgrade");
    }
}

/// A proxy that starts at version 1, owned by its deployer.
contract Proxy is ERC1967Proxy {
    constructor() ERC1967Proxy(address(new Logic(1)), abi.encodeCall(Logic.initialize, (msg.sender))) {}
}
