import { z } from "zod";
import type { Chain } from "./chain.js";
import { badGateway, reply, type Exchange } from "./http.js";

/** EIP-1474's "limit exceeded". */
const LIMIT_EXCEEDED = -32005;

const logQuery = z.object({
  id: z.unknown(),
  method: z.literal("eth_getLogs"),
  params: z.tuple([z.object({ fromBlock: z.string().nullish(), toBlock: z.string().nullish() })]),
});

/** Anvil as Styx sees it: a provider that can be down or limit log queries. */
export class RpcProxy {
  down = false;
  /** The most blocks one eth_getLogs may cover, counting both ends; 0 for no limit. */
  maxLogBlocks = 0;
  calls = 0;

  constructor(private readonly chain: Chain) {}

  async handle({ response, body }: Exchange): Promise<void> {
    const calls: unknown[] = Array.isArray(body) ? body : [body];
    this.calls += calls.length;
    if (this.down) {
      badGateway(response);
      return;
    }
    const answers = await Promise.all(calls.map((call) => this.answer(call)));
    reply(response, 200, Array.isArray(body) ? answers : answers[0]);
  }

  private async answer(call: unknown): Promise<unknown> {
    const query = logQuery.safeParse(call).data;
    if (query && this.maxLogBlocks > 0) {
      const [{ fromBlock, toBlock }] = query.params;
      const [from, to] = await Promise.all([this.height(fromBlock), this.height(toBlock)]);
      if (to - from + 1 > this.maxLogBlocks) {
        const message = `eth_getLogs is limited to a range of ${this.maxLogBlocks} blocks`;
        return { jsonrpc: "2.0", id: query.id, error: { code: LIMIT_EXCEEDED, message } };
      }
    }
    const answer = await fetch(this.chain.url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(call),
    });
    return answer.json();
  }

  private async height(block: string | null | undefined): Promise<number> {
    if (block?.startsWith("0x")) return Number(block);
    const blockTag = block === "earliest" || block === "safe" || block === "finalized" ? block : "latest";
    return Number((await this.chain.reader.getBlock({ blockTag })).number);
  }
}
