// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";

/// The part of an ERC-8004 identity registry that says who owns an agent and where it is described.
/// It is installed without running a constructor, so it starts from empty storage.
contract IdentityRegistry is ERC721("", "") {
    uint256 private nextId;
    mapping(uint256 agentId => string) private uris;

    event Registered(uint256 indexed agentId, string agentURI, address indexed owner);
    event URIUpdated(uint256 indexed agentId, string newURI, address indexed updatedBy);

    function name() public pure override returns (string memory) {
        return "AgentIdentity";
    }

    function symbol() public pure override returns (string memory) {
        return "AGENT";
    }

    function register(string calldata agentURI) external returns (uint256) {
        return registerFor(msg.sender, agentURI);
    }

    function tokenURI(uint256 agentId) public view override returns (string memory) {
        _requireOwned(agentId);
        return uris[agentId];
    }

    function setAgentURI(uint256 agentId, string calldata newURI) external {
        require(_isAuthorized(_requireOwned(agentId), msg.sender, agentId), "Not authorized");
        uris[agentId] = newURI;
        emit URIUpdated(agentId, newURI, msg.sender);
    }

    /// Test only: registers without the owner's key or gas.
    function registerFor(address owner, string calldata agentURI) public returns (uint256 agentId) {
        agentId = nextId++;
        _mint(owner, agentId);
        uris[agentId] = agentURI;
        emit Registered(agentId, agentURI, owner);
    }

    /// Test only: transfers without the owner's key or gas.
    function forceTransfer(uint256 agentId, address to) external {
        _transfer(_requireOwned(agentId), to, agentId);
    }
}
