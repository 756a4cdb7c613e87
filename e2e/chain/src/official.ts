import { x402Facilitator } from "@x402/core/facilitator";
import type { Network } from "@x402/core/types";
import type { FacilitatorEvmSigner } from "@x402/evm";
import { ExactEvmScheme } from "@x402/evm/exact/facilitator";
import { ExactEvmSchemeV1 } from "@x402/evm/exact/v1/facilitator";
import type { Hex, VerifyTypedDataParameters } from "viem";
import type { Chain } from "./chain.js";
import { WALLET_FACTORY } from "./networks.js";

/** The official facilitator, serving x402 v1 and v2 on this chain alone. */
export function officialFacilitator(chain: Chain): x402Facilitator {
  const { reader, relayer, network } = chain;
  const inTurn = async (send: () => Promise<Hex>) => (await chain.enqueue(send)).transactionHash;
  const signer: FacilitatorEvmSigner = {
    getAddresses: () => [relayer.account.address],
    getCode: (args) => reader.getCode(args),
    readContract: (args) => reader.readContract(args),
    verifyTypedData: (args) => reader.verifyTypedData(args as VerifyTypedDataParameters),
    writeContract: (args) => inTurn(() => relayer.writeContract(args)),
    sendTransaction: (args) => inTurn(() => relayer.sendTransaction(args)),
    waitForTransactionReceipt: ({ hash }) => chain.receipt(hash),
  };
  const config = { eip6492AllowedFactories: [WALLET_FACTORY] };
  return (
    new x402Facilitator()
      .register(network.caip2, new ExactEvmScheme(signer, config))
      // The package types every network as CAIP-2, though v1 uses plain names.
      .registerV1(network.v1Name as Network, new ExactEvmSchemeV1(signer, config))
  );
}
