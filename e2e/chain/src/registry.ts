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

/** What tests do to the ERC-8004 identity registry. */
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

  async agent(id: bigint): Promise<{ owner: string; uri: string }> {
    const { reader } = this.chain;
    const owner = await reader.readContract({ ...this.contract, functionName: "ownerOf", args: [id] });
    const uri = await reader.readContract({ ...this.contract, functionName: "tokenURI", args: [id] });
    return { owner: owner.toLowerCase(), uri };
  }
}
