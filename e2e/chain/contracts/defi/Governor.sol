// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// The events of OpenZeppelin's Governor without its rules: ids count from 1, each vote weighs 1, and
/// anyone can execute or cancel a proposal at any time.
contract Governor {
    enum State {
        Pending,
        Active,
        Canceled,
        Defeated,
        Succeeded,
        Queued,
        Expired,
        Executed
    }

    struct Proposal {
        address[] targets;
        uint256[] values;
        bytes[] calldatas;
        uint256 voteEnd;
        int256 lead;
        State state;
    }

    /// In blocks.
    uint256 public votingPeriod = 100;
    uint256 public proposalCount;
    mapping(uint256 id => Proposal) private proposals;

    event ProposalCreated(
        uint256 proposalId,
        address proposer,
        address[] targets,
        uint256[] values,
        string[] signatures,
        bytes[] calldatas,
        uint256 voteStart,
        uint256 voteEnd,
        string description
    );
    event ProposalExecuted(uint256 proposalId);
    event ProposalCanceled(uint256 proposalId);
    event VoteCast(address indexed voter, uint256 proposalId, uint8 support, uint256 weight, string reason);
    event VotingPeriodSet(uint256 oldVotingPeriod, uint256 newVotingPeriod);

    function propose(
        address[] memory targets,
        uint256[] memory values,
        bytes[] memory calldatas,
        string memory description
    ) external returns (uint256) {
        uint256 id = ++proposalCount;
        uint256 voteEnd = block.number + votingPeriod;
        proposals[id] = Proposal(targets, values, calldatas, voteEnd, 0, State.Active);
        emit ProposalCreated(
            id, msg.sender, targets, values, new string[](targets.length), calldatas, block.number, voteEnd, description
        );
        return proposalCount;
    }

    /// Support is 0 against, 1 for and 2 to abstain.
    function castVote(uint256 id, uint8 support) external returns (uint256 weight) {
        require(state(id) == State.Active, "the vote is over");
        if (support < 2) proposals[id].lead += support == 1 ? int256(1) : -1;
        emit VoteCast(msg.sender, id, support, 1, "");
        return 1;
    }

    function execute(uint256 id) external {
        Proposal storage proposal = close(id, State.Executed);
        for (uint256 i = 0; i < proposal.targets.length; i++) {
            (bool success,) = proposal.targets[i].call{value: proposal.values[i]}(proposal.calldatas[i]);
            require(success, "a call of the proposal reverted");
        }
        emit ProposalExecuted(id);
    }

    function cancel(uint256 id) external {
        close(id, State.Canceled);
        emit ProposalCanceled(id);
    }

    function setVotingPeriod(uint32 blocks) external {
        emit VotingPeriodSet(votingPeriod, blocks);
        votingPeriod = blocks;
    }

    function state(uint256 id) public view returns (State) {
        Proposal storage proposal = proposals[id];
        require(proposal.voteEnd != 0, "no such proposal");
        if (proposal.state != State.Active || block.number <= proposal.voteEnd) return proposal.state;
        return proposal.lead > 0 ? State.Succeeded : State.Defeated;
    }

    function close(uint256 id, State outcome) private returns (Proposal storage proposal) {
        proposal = proposals[id];
        require(proposal.state == State.Active, "no such open proposal");
        proposal.state = outcome;
    }
}
