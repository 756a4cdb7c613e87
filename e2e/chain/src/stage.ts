import { readFileSync } from "node:fs";
import {
  decodeAbiParameters,
  encodeDeployData,
  getContractAddress,
  numberToHex,
  parseEther,
  type Abi,
  type Address,
  type Hex,
  type TransactionReceipt,
} from "viem";
import { calldata, fromJson, parseFunction } from "./abi.js";
import type { Chain } from "./chain.js";

/** Enough to deploy the V3 factory. Gas cannot be estimated, since a step may depend on the one before. */
const GAS = 8_000_000n;
/** Far more than the gas of a full block costs. */
const GAS_MONEY = parseEther("1");

export interface Transaction {
  from: Address;
  to?: Address;
  data: Hex;
}

interface Artifact {
  abi: Abi;
  bytecode: Hex;
  runtime: Hex;
}

let artifacts: Record<string, Artifact | undefined> | undefined;

export function artifact(name: string): Artifact {
  artifacts ??= JSON.parse(readFileSync(new URL("defi.json", import.meta.url), "utf8")) as typeof artifacts;
  const found = artifacts?.[name];
  if (!found) throw new Error(`contracts/defi has no contract ${name}`);
  return found;
}

export function creation(from: Address, contract: string, args: unknown[]): Transaction {
  const { abi, bytecode } = artifact(contract);
  const inputs = abi.find((item) => item.type === "constructor")?.inputs ?? [];
  return { from, data: encodeDeployData({ abi, bytecode, args: fromJson(inputs, args) }) };
}

export function call(from: Address, to: Address, signature: string, args: unknown[]): Transaction {
  return { from, to, data: calldata(signature, args) };
}

/** Builds blocks of chosen transactions from any senders. Use it inside `Chain.exclusive`. */
export class Stage {
  constructor(private readonly chain: Chain) {}

  /** Mines the transactions in one block, in order, and throws unless all succeed. */
  async block(transactions: Transaction[], seconds = 0): Promise<TransactionReceipt[]> {
    const { anvil } = this.chain;
    const senders = [...new Set(transactions.map(({ from }) => from))];
    const hashes: Hex[] = [];
    await anvil.setAutomine(false);
    try {
      await Promise.all(senders.map((sender) => this.impersonate(sender)));
      for (const transaction of transactions) hashes.push(await this.send(transaction));
      await this.chain.mine(1, seconds);
      return await this.receipts(hashes);
    } catch (error) {
      // Whatever is still pending would otherwise turn up in a later block.
      for (const hash of hashes) await anvil.dropTransaction({ hash });
      throw error;
    } finally {
      await Promise.all(senders.map((address) => anvil.stopImpersonatingAccount({ address })));
      await anvil.setAutomine(true);
    }
  }

  /** Where `from` will create a contract, after sending `skip` other transactions. */
  async nextAddress(from: Address, skip = 0): Promise<Address> {
    const nonce = await this.chain.reader.getTransactionCount({ address: from });
    return getContractAddress({ from, nonce: BigInt(nonce + skip) });
  }

  async hasCode(address: Address): Promise<boolean> {
    return (await this.chain.reader.getCode({ address })) !== undefined;
  }

  /** What a function returns. If the signature has no `returns`, each word is read as a uint256. */
  async read(to: Address, signature: string, args: unknown[] = []): Promise<readonly unknown[]> {
    const { data } = await this.chain.reader.call({ to, data: calldata(signature, args) });
    if (!data) throw new Error(`${signature} at ${to} returned nothing`);
    const { outputs } = parseFunction(signature);
    if (outputs.length > 0) return decodeAbiParameters(outputs, data);
    return (data.slice(2).match(/.{64}/g) ?? []).map((word) => BigInt(`0x${word}`));
  }

  private async impersonate(address: Address): Promise<void> {
    await this.chain.anvil.impersonateAccount({ address });
    if ((await this.chain.reader.getBalance({ address })) < GAS_MONEY)
      await this.chain.giveEther(address, "10");
  }

  private send(transaction: Transaction): Promise<Hex> {
    return this.chain.operator.request({
      method: "eth_sendTransaction",
      params: [{ ...transaction, gas: numberToHex(GAS) }],
    });
  }

  private async receipts(hashes: Hex[]): Promise<TransactionReceipt[]> {
    const { transactions } = await this.chain.reader.getBlock();
    if (transactions.filter((hash) => hashes.includes(hash)).join() !== hashes.join()) {
      throw new Error(`the block does not hold all ${hashes.length} steps in order: use fewer in one block`);
    }
    const receipts = await Promise.all(hashes.map((hash) => this.chain.receipt(hash)));
    for (const [index, { status, transactionHash, blockNumber }] of receipts.entries()) {
      if (status === "success") continue;
      const reason = await this.revertReason(transactionHash);
      throw new Error(`steps[${index}] reverted in block ${String(blockNumber)}: ${reason}`);
    }
    return receipts;
  }

  private async revertReason(hash: Hex): Promise<string> {
    const trace = await this.chain.reader.request<{
      Parameters: [Hex, { tracer: string }];
      ReturnType: { revertReason?: string; output?: Hex; error?: string };
    }>({ method: "debug_traceTransaction", params: [hash, { tracer: "callTracer" }] });
    return trace.revertReason ?? trace.output ?? trace.error ?? "no reason given";
  }
}
