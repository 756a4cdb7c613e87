// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IERC1271} from "@openzeppelin/contracts/interfaces/IERC1271.sol";
import {Create2} from "@openzeppelin/contracts/utils/Create2.sol";
import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";

/// An EIP-1271 wallet with one owner. A signature is padding followed by the owner's own, so that code
/// which assumes 65 bytes fails here as it would with a passkey wallet.
contract SmartWallet is IERC1271 {
    uint256 private constant PADDING_BYTES = 160;

    address public immutable owner;

    constructor(address owner_) {
        owner = owner_;
    }

    function isValidSignature(bytes32 digest, bytes calldata signature) external view returns (bytes4) {
        if (signature.length == PADDING_BYTES + 65) {
            (address signer, ECDSA.RecoverError problem,) =
                ECDSA.tryRecover(digest, signature[PADDING_BYTES:]);
            if (problem == ECDSA.RecoverError.NoError && signer == owner) {
                return IERC1271.isValidSignature.selector;
            }
        }
        return 0xffffffff;
    }
}

/// Gives each owner one wallet, whose address is known before it is deployed, as ERC-6492 needs.
contract WalletFactory {
    function walletOf(address owner) public view returns (address) {
        return Create2.computeAddress(0, keccak256(_initCode(owner)));
    }

    /// Does nothing the second time: two payments in flight may both ask for the deployment.
    function deploy(address owner) external returns (address wallet) {
        wallet = walletOf(owner);
        if (wallet.code.length == 0) Create2.deploy(0, 0, _initCode(owner));
    }

    function _initCode(address owner) private pure returns (bytes memory) {
        return abi.encodePacked(type(SmartWallet).creationCode, abi.encode(owner));
    }
}
