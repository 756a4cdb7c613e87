import type { Duplex } from "node:stream";
import { z } from "zod";
import type { Chain } from "./chain.js";
import { badGateway, reply, type Exchange, type Upgrade } from "./http.js";

/** EIP-1474's "limit exceeded". */
const LIMIT_EXCEEDED = -32005;

const logQuery = z.object({
  id: z.unknown(),
  method: z.literal("eth_getLogs"),
  params: z.tuple([z.object({ fromBlock: z.string().nullish(), toBlock: z.string().nullish() })]),
});

const named = z.object({ method: z.string() });
const subscription = z.object({ method: z.enum(["eth_subscribe", "eth_unsubscribe"]) });

/** Anvil as Styx and golems see it: a provider that can be down, throttle or limit log queries. */
export class RpcProxy {
  /** The most blocks one eth_getLogs may cover, counting both ends; 0 for no limit. */
  maxLogBlocks = 0;
  /** How many more HTTP requests get a 429. */
  throttle = 0;
  calls = 0;
  readonly methods = new Map<string, number>();
  private down = false;
  private readonly sockets = new Set<Duplex>();

  constructor(private readonly chain: Chain) {}

  setDown(down: boolean): void {
    this.down = down;
    if (down) for (const socket of this.sockets) socket.destroy();
  }

  async handle({ response, body }: Exchange): Promise<void> {
    this.count(body);
    if (this.down) {
      badGateway(response);
    } else if (this.throttle > 0) {
      this.throttle -= 1;
      response.writeHead(429, { "content-type": "text/plain", "retry-after": "1" }).end("Too Many Requests");
    } else {
      reply(response, 200, await this.answerAll(body));
    }
  }

  async upgrade(upgrade: Upgrade): Promise<void> {
    // Imported on first use, since most tests never need it.
    const { acceptSocket } = await import("./rpc-socket.js");
    const { socket } = upgrade;
    if (socket.destroyed) return;
    if (this.down) {
      socket.end("HTTP/1.1 502 Bad Gateway\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
      return;
    }
    this.sockets.add(socket);
    socket.on("close", () => this.sockets.delete(socket));
    acceptSocket(upgrade, this.chain.url, async (body) => {
      this.count(body);
      return subscription.safeParse(body).success ? undefined : this.answerAll(body);
    });
  }

  private count(body: unknown): void {
    for (const call of [body].flat()) {
      this.calls += 1;
      const method = named.safeParse(call).data?.method;
      if (method) this.methods.set(method, (this.methods.get(method) ?? 0) + 1);
    }
  }

  private answerAll(body: unknown): Promise<unknown> {
    return Array.isArray(body) ? Promise.all(body.map((call) => this.answer(call))) : this.answer(body);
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
