import {
  encodeFunctionData,
  parseAbi,
  parseErc6492Signature,
  zeroAddress,
  type Address,
  type Hex,
} from "viem";
import { privateKeyToAccount } from "viem/accounts";
import type { Chain } from "./chain.js";
import { MULTICALL } from "./networks.js";
import type { SignedTransfer } from "./schemas.js";

const abi = parseAbi([
  "function balanceOf(address) view returns (uint256)",
  "function mint(address, uint256)",
  "function burn(address, uint256)",
  "function setBlacklisted(address, bool)",
  "function transferWithAuthorization(address, address, uint256, uint256, uint256, bytes32, bytes)",
  "function cancelAuthorization(address, bytes32, bytes)",
  "event Transfer(address indexed from, address indexed to, uint256 value)",
]);

const multicallAbi = parseAbi([
  "function tryAggregate(bool, (address target, bytes callData)[]) returns ((bool, bytes)[])",
]);

/** What tests do to the token behind Styx's back. */
export class Usdc {
  private readonly contract: { address: Address; abi: typeof abi };

  constructor(private readonly chain: Chain) {
    this.contract = { address: chain.network.usdc, abi };
  }

  balance(holder: Address): Promise<bigint> {
    return this.chain.reader.readContract({ ...this.contract, functionName: "balanceOf", args: [holder] });
  }

  async mint(to: Address, value: bigint): Promise<void> {
    await this.chain.transact((operator) =>
      operator.writeContract({ ...this.contract, functionName: "mint", args: [to, value] }),
    );
  }

  /** Burns the whole balance unless given a value. */
  async burn(from: Address, value?: bigint): Promise<void> {
    await this.chain.transact(async (operator) => {
      const args = [from, value ?? (await this.balance(from))] as const;
      return operator.writeContract({ ...this.contract, functionName: "burn", args });
    });
  }

  async blacklist(account: Address, on: boolean): Promise<void> {
    await this.chain.transact((operator) =>
      operator.writeContract({ ...this.contract, functionName: "setBlacklisted", args: [account, on] }),
    );
  }

  /** Transfers between holders, oldest first. */
  async transfers(filter: { from?: Address; to?: Address }) {
    const logs = await this.chain.reader.getContractEvents({
      ...this.contract,
      eventName: "Transfer",
      args: filter,
      fromBlock: 0n,
      strict: true,
    });
    return logs
      .filter(({ args }) => args.from !== zeroAddress && args.to !== zeroAddress)
      .map(({ args, transactionHash }) => ({
        from: args.from.toLowerCase(),
        to: args.to.toLowerCase(),
        usdc: args.value.toString(),
        transaction: transactionHash,
      }));
  }

  /** Makes all of the transfers in one transaction, or none of them. */
  async submit(transfers: SignedTransfer[]): Promise<Hex> {
    if (transfers.length === 0) throw new Error("there are no payloads to submit");
    const calls = transfers.flatMap((transfer) => this.callsFor(transfer));
    const receipt = await this.chain.transact((operator) =>
      operator.writeContract({
        address: MULTICALL,
        abi: multicallAbi,
        functionName: "tryAggregate",
        args: [true, calls],
      }),
    );
    return receipt.transactionHash;
  }

  async cancel(key: Hex, nonce: Hex): Promise<Hex> {
    const { id, usdc, usdcName } = this.chain.network;
    const account = privateKeyToAccount(key);
    const signature = await account.signTypedData({
      domain: { name: usdcName, version: "2", chainId: id, verifyingContract: usdc },
      types: {
        CancelAuthorization: [
          { name: "authorizer", type: "address" },
          { name: "nonce", type: "bytes32" },
        ],
      },
      primaryType: "CancelAuthorization",
      message: { authorizer: account.address, nonce },
    });
    const args = [account.address, nonce, signature] as const;
    const receipt = await this.chain.transact((operator) =>
      operator.writeContract({ ...this.contract, functionName: "cancelAuthorization", args }),
    );
    return receipt.transactionHash;
  }

  /** The token knows nothing of ERC-6492, so a wrapped signature's wallet is deployed first. */
  private callsFor({ signature: wrapped, authorization }: SignedTransfer) {
    const { from, to, value, validAfter, validBefore, nonce } = authorization;
    const { address: factory, data: deployment, signature } = parseErc6492Signature(wrapped);
    const transfer = {
      target: this.contract.address,
      callData: encodeFunctionData({
        abi,
        functionName: "transferWithAuthorization",
        args: [from, to, value, validAfter, validBefore, nonce, signature],
      }),
    };
    return factory ? [{ target: factory, callData: deployment }, transfer] : [transfer];
  }
}
