//! Signatures by keys, by smart wallets (EIP-1271), and by those not yet deployed (ERC-6492).

use alloy::{
    primitives::{Address as EvmAddress, Bytes, hex},
    sol,
    sol_types::{SolCall, SolValue},
};
use anyhow::Result;
use shared_proto::{
    ids::{Address, Bytes32},
    keys::recover,
};

use super::{Chain, evm};

/// A passkey's signature, wrapped for a wallet that is not deployed, is about 1.5 KB.
const MAX_SIGNATURE_BYTES: usize = 8 << 10;
const ERC_6492_SUFFIX: [u8; 32] = hex!("6492649264926492649264926492649264926492649264926492649264926492");
const MULTICALL3: Address = Address(hex!("cA11bde05977b3631167028862bE2a173976CA11"));

sol! {
    function isValidSignature(bytes32 digest, bytes signature) returns (bytes4);

    struct Call { address target; bytes data; }
    struct Outcome { bool success; bytes data; }
    function tryAggregate(bool requireSuccess, Call[] calls) returns (Outcome[]);
}

/// The whole word is compared: a contract that echoes its input also starts with the selector.
fn is_approval(returned: &[u8]) -> bool {
    returned.strip_prefix(&isValidSignatureCall::SELECTOR).is_some_and(|padding| padding == [0; 28])
}

/// Whether `signer` signed `digest`. With no chain, only a key can have.
pub async fn is_signed_by(
    chain: Option<&Chain>,
    signer: Address,
    digest: Bytes32,
    signature: &[u8],
) -> Result<bool> {
    if recover(digest, signature) == Ok(signer) {
        return Ok(true);
    }
    let Some(chain) = chain.filter(|_| signature.len() <= MAX_SIGNATURE_BYTES) else { return Ok(false) };
    let question = |signature: Bytes| isValidSignatureCall { digest: digest.0.into(), signature };

    let Some(wrapped) = signature.strip_suffix(&ERC_6492_SUFFIX) else {
        let answer = chain.try_call(signer, &question(signature.to_vec().into()), None).await?;
        return Ok(answer.is_some_and(|answer| is_approval(&answer)));
    };
    let Ok((factory, deployment, inner)) = <(EvmAddress, Bytes, Bytes)>::abi_decode_params(wrapped) else {
        return Ok(false);
    };
    // In one simulated call: ask, deploy the wallet, and ask again.
    let ask = Call { target: evm(signer), data: question(inner).abi_encode().into() };
    let calls = vec![ask.clone(), Call { target: factory, data: deployment }, ask];
    let outcomes = chain.call(MULTICALL3, &tryAggregateCall { requireSuccess: false, calls }, None).await?;
    Ok(outcomes.iter().flatten().step_by(2).any(|outcome| outcome.success && is_approval(&outcome.data)))
}
