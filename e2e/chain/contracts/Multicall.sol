// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// The one function of Multicall3 that the facilitator calls.
contract Multicall {
    struct Call {
        address target;
        bytes callData;
    }

    struct Result {
        bool success;
        bytes returnData;
    }

    function tryAggregate(bool requireSuccess, Call[] calldata calls)
        external
        payable
        returns (Result[] memory results)
    {
        results = new Result[](calls.length);
        for (uint256 i = 0; i < calls.length; i++) {
            (bool success, bytes memory output) = calls[i].target.call(calls[i].callData);
            if (requireSuccess && !success) {
                // Multicall3 hides the callee's reason; a failing test needs it.
                assembly ("memory-safe") {
                    revert(add(output, 32), mload(output))
                }
            }
            results[i] = Result(success, output);
        }
    }
}
