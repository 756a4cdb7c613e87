import { parseAbi, parseEventLogs, type Address } from "viem";
import type { Chain } from "./chain.js";

const abi = parseAbi([
  "function registerFor(address, string) returns (uint256)",
  "function forceTransfer(uint256, address)",
  "function ownerOf(uint256) view returns (address)",
  "function tokenURI(uint256) view returns (string)",
  "event Registered(uint256 indexed agentId, string agentURI, address indexed owner)",
  "error ERC721NonexistentToken(uint256)",
]);

const reputationAbi = parseAbi(["function giveFeedbackFor(address, uint256, int128)"]);

/** What tests do to the ERC-8004 identity and reputation registries. */
export class Registry {
  private readonly contract: { address: Address; abi: typeof abi };

  constructor(private readonly chain: Chain) {
    this.contract = { address: chain.network.registry, abi };
  }

  async register(owner: Address): Promise<bigint> {
    const { logs } = await this.chain.transact((operator) =>
      operator.writeContract({ ...this.contract, functionName: "registerFor", args: [owner, ""] }),
    );
    const [registered] = parseEventLogs({ abi, logs, eventName: "Registered" });
    if (!registered) throw new Error("the registry emitted no Registered event");
    return registered.args.agentId;
  }

  async sell(id: bigint, to: Address): Promise<void> {
    await this.chain.transact((operator) =>
      operator.writeContract({ ...this.contract, functionName: "forceTransfer", args: [id, to] }),
    );
  }

  async feedback(id: bigint, from: Address, points: number): Promise<void> {
    await this.chain.transact((operator) =>
      operator.writeContract({
        address: this.chain.network.reputation,
        abi: reputationAbi,
        functionName: "giveFeedbackFor",
        args: [from, id, BigInt(Math.round(points * 100))],
      }),
    );
  }

  async agent(id: bigint): Promise<{ owner: string; uri: string }> {
    const { reader } = this.chain;
    const owner = await reader.readContract({ ...this.contract, functionName: "ownerOf", args: [id] });
    const uri = await reader.readContract({ ...this.contract, functionName: "tokenURI", args: [id] });
    return { owner: owner.toLowerCase(), uri };
  }
}
