import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import {
  createPublicClient,
  createTestClient,
  createWalletClient,
  defineChain,
  http,
  parseEther,
  TransactionReceiptNotFoundError,
  type Address,
  type Chain as ViemChain,
  type Hex,
  type LocalAccount,
  type PublicClient,
  type TestClient,
  type TransactionReceipt,
  type Transport,
  type WalletClient,
} from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { MULTICALL, WALLET_FACTORY, type Network } from "./networks.js";

/** Anvil mines a few milliseconds after it accepts a transaction. */
const RECEIPT_POLL_MS = 5;
/** Far longer than a loaded machine needs, yet a lost transaction cannot block the queue for good. */
const RECEIPT_TIMEOUT_MS = 30_000;
/** Mining many thousands of blocks is one call. */
const RPC_TIMEOUT_MS = 120_000;

export type Wallet = WalletClient<Transport, ViemChain, LocalAccount>;
type ContractName = "TestUsdc" | "IdentityRegistry" | "ReputationRegistry" | "Multicall" | "WalletFactory";

/** Direct access to anvil, which the faults of the RPC proxy never touch. */
export class Chain {
  readonly reader: PublicClient;
  readonly anvil: TestClient<"anvil">;
  /** Pays the gas of control ops. */
  readonly operator: Wallet;
  /** Pays the gas of the facilitator. */
  readonly relayer: Wallet;
  private readonly connection: { chain: ViemChain; transport: Transport; ccipRead: false; cacheTime: 0 };
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly network: Network,
    readonly url: string,
  ) {
    // viem's own definitions of these chains name public RPCs, and CCIP-Read would fetch any URL.
    this.connection = {
      chain: defineChain({
        id: network.id,
        name: network.v1Name,
        nativeCurrency: { name: "Ether", symbol: "ETH", decimals: 18 },
        rpcUrls: { default: { http: [url] } },
      }),
      transport: http(url, { retryCount: 0, timeout: RPC_TIMEOUT_MS }),
      ccipRead: false,
      cacheTime: 0,
    };
    this.reader = createPublicClient(this.connection);
    this.anvil = createTestClient({ ...this.connection, mode: "anvil" });
    this.operator = this.wallet(generatePrivateKey());
    this.relayer = this.wallet(generatePrivateKey());
  }

  wallet(key: Hex): Wallet {
    return createWalletClient({ ...this.connection, account: privateKeyToAccount(key) });
  }

  /** Puts the contracts at their addresses and gives the harness's own accounts gas. */
  async install(): Promise<void> {
    const compiled = await readFile(new URL("contracts.json", import.meta.url), "utf8");
    const code = JSON.parse(compiled) as Record<ContractName, Hex>;
    await Promise.all([
      this.anvil.setCode({ address: this.network.usdc, bytecode: code.TestUsdc }),
      this.anvil.setCode({ address: this.network.registry, bytecode: code.IdentityRegistry }),
      this.anvil.setCode({ address: this.network.reputation, bytecode: code.ReputationRegistry }),
      this.anvil.setCode({ address: MULTICALL, bytecode: code.Multicall }),
      this.anvil.setCode({ address: WALLET_FACTORY, bytecode: code.WalletFactory }),
      this.giveEther(this.operator.account.address, "1000"),
      this.giveEther(this.relayer.account.address, "1000"),
    ]);
    // Code that is set belongs to no block until one is mined.
    await this.mine(1, 0);
  }

  async giveEther(address: Address, ether: string): Promise<void> {
    const held = await this.reader.getBalance({ address });
    await this.anvil.setBalance({ address, value: held + parseEther(ether) });
  }

  async mine(blocks: number, seconds: number): Promise<void> {
    if (seconds > 0) await this.anvil.increaseTime({ seconds });
    if (blocks > 0) await this.anvil.mine({ blocks, interval: 0 });
  }

  /** Sends once every earlier transaction is mined, so nonces never clash and gas estimates hold. */
  enqueue(send: () => Promise<Hex>): Promise<TransactionReceipt> {
    return this.exclusive(async () => this.receipt(await send()));
  }

  /** Runs after all earlier work in the queue, and holds back all later work. */
  exclusive<T>(work: () => Promise<T>): Promise<T> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => undefined);
    return done;
  }

  /** Sends as the operator, and throws unless the transaction succeeds. */
  async transact(send: (operator: Wallet) => Promise<Hex>): Promise<TransactionReceipt> {
    const receipt = await this.enqueue(() => send(this.operator));
    if (receipt.status !== "success") throw new Error(`transaction ${receipt.transactionHash} reverted`);
    return receipt;
  }

  async receipt(hash: Hex): Promise<TransactionReceipt> {
    const deadline = Date.now() + RECEIPT_TIMEOUT_MS;
    for (;;) {
      try {
        return await this.reader.getTransactionReceipt({ hash });
      } catch (error) {
        if (!(error instanceof TransactionReceiptNotFoundError) || Date.now() > deadline) throw error;
      }
      await sleep(RECEIPT_POLL_MS);
    }
  }
}
