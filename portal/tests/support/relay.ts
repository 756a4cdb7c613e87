// Stands between the browser and the server: it keeps every request, and can change a reply.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { buffer } from "node:stream/consumers";

/** A folder that `vite build` made, to serve in place of the portal that the server was built with. */
const bundle = process.env.STYX_TEST_PORTAL;
const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

export interface Asked {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export class Relay {
  readonly asked: Asked[] = [];
  /** Gives the reply that the browser gets, or null to cut the connection. */
  meddle: (asked: Asked, answer: Answer) => Answer | null | Promise<Answer | null> = (_, answer) => answer;
  url = "";

  private readonly server = createServer(async (from, to) => {
    try {
      const asked = { method: from.method!, url: from.url!, headers: from.headers, body: await buffer(from) };
      this.asked.push(asked);
      const answer = await this.meddle(asked, await this.answer(asked));
      if (!answer) return to.destroy();
      delete answer.headers["transfer-encoding"];
      // With no connection to reuse, the browser repeats no request by itself.
      to.writeHead(answer.status, {
        ...answer.headers,
        "content-length": answer.body.length,
        connection: "close",
      });
      to.end(answer.body);
    } catch {
      to.destroy();
    }
  });

  private constructor(private readonly upstream: string) {}

  static async start(upstream: string) {
    const relay = new Relay(upstream);
    await once(relay.server.listen(0, "127.0.0.1"), "listening");
    relay.url = `http://127.0.0.1:${(relay.server.address() as AddressInfo).port}`;
    return relay;
  }

  private async answer(asked: Asked): Promise<Answer> {
    const file = asked.url === "/" ? "index.html" : /^\/(assets\/[\w.-]+)$/.exec(asked.url)?.[1];
    if (!bundle || !file) return this.forward(asked);
    const { headers } = await this.forward({ ...asked, url: "/" });
    const type = TYPES[extname(file)] ?? "text/plain";
    return {
      status: 200,
      headers: { ...headers, "content-type": type },
      body: readFileSync(join(bundle, file)),
    };
  }

  private async forward({ method, url, headers, body }: Asked): Promise<Answer> {
    const sent = request(this.upstream + url, { method, headers, agent: false }).end(body);
    const [reply] = (await once(sent, "response")) as [IncomingMessage];
    return { status: reply.statusCode!, headers: reply.headers, body: await buffer(reply) };
  }

  /** Has `change` edit the JSON of each reply to a GET of `path`. */
  rewrite(path: string, change: (json: any) => unknown) {
    this.meddle = (asked, answer) => {
      if (asked.method !== "GET" || asked.url.split("?")[0] !== path) return answer;
      const json = JSON.parse(answer.body.toString());
      return { ...answer, body: Buffer.from(JSON.stringify(change(json) ?? json)) };
    };
  }

  behave() {
    this.meddle = (_, answer) => answer;
  }

  stop() {
    this.server.closeAllConnections();
    this.server.close();
  }
}
