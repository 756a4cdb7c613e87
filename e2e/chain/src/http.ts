import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** The parsed request body, or undefined if it is not JSON. */
  body: unknown;
}

/** A request to change to the WebSocket protocol. */
export interface Upgrade {
  request: IncomingMessage;
  socket: Duplex;
  head: Buffer;
}

/** Serves on a free loopback port and gives the URL. A handler that throws answers 500. */
export async function serve(
  handle: (exchange: Exchange) => Promise<void>,
  upgrade?: (upgrade: Upgrade) => Promise<void>,
): Promise<string> {
  const server = createServer((request, response) => {
    text(request)
      .then((body) => handle({ request, response, body: parseJson(body) }))
      .catch((error: unknown) => {
        reply(response, 500, { error: messageOf(error) });
      });
  });
  if (upgrade) {
    server.on("upgrade", (request, socket, head) => {
      const drop = () => socket.destroy();
      socket.on("error", drop);
      upgrade({ request, socket, head }).catch(drop);
    });
  }
  // Closing an idle connection races with a client reusing it: a fault that no test asked for.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export function reply(response: ServerResponse, status: number, body: unknown): void {
  const json = JSON.stringify(body);
  response.writeHead(status, { "content-type": "application/json" }).end(json);
}

/** An outage as a gateway reports it, which is not in JSON. */
export function badGateway(response: ServerResponse): void {
  response.writeHead(502, { "content-type": "text/plain" }).end("Bad Gateway");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}
