// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// The part of an ERC-8004 reputation registry that sums up what named clients say of an agent.
/// Feedback here has no tags, and always two decimals.
contract ReputationRegistry {
    uint8 private constant DECIMALS = 2;

    mapping(uint256 agentId => mapping(address client => int128[])) private feedback;

    /// Test only: gives feedback without the client's key or gas.
    function giveFeedbackFor(address client, uint256 agentId, int128 hundredths) external {
        feedback[agentId][client].push(hundredths);
    }

    /// The mean of these clients' feedback. A tag matches none of it.
    function getSummary(uint256 agentId, address[] memory clients, string memory tag1, string memory tag2)
        external
        view
        returns (uint64 count, int128 summaryValue, uint8 summaryValueDecimals)
    {
        require(clients.length > 0, "name at least one client");
        if (bytes(tag1).length + bytes(tag2).length > 0) return (0, 0, 0);
        for (uint256 i = 0; i < clients.length; i++) {
            int128[] storage values = feedback[agentId][clients[i]];
            for (uint256 j = 0; j < values.length; j++) {
                summaryValue += values[j];
                count++;
            }
        }
        if (count == 0) return (0, 0, 0);
        return (count, summaryValue / int128(uint128(count)), DECIMALS);
    }
}
