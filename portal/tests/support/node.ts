// A stand-in for an Ethereum node, which a Sleepwalker can fall behind.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

const FIRST_HEAD = 100;

const hex = (number: number, digits = 0) => `0x${number.toString(16).padStart(digits, "0")}`;

function header(block: number) {
  const timestamp = hex(Math.floor(Date.now() / 1000));
  return { number: hex(block), hash: hex(block, 64), parentHash: hex(block - 1, 64), timestamp };
}

/** After the first look its head moves on by `lead` blocks, and it gives no block but the head. */
export async function startNode(lead: number) {
  let looks = 0;
  const server = createServer(async (from, to) => {
    const { id, method, params } = (await json(from)) as any;
    const isHead = params?.[0] === "latest";
    const result =
      method === "eth_chainId" ? hex(1) : isHead && header(FIRST_HEAD + (looks++ > 0 ? lead : 0));
    const answer = result ? { result } : { error: { code: -32_000, message: "unknown block" } };
    to.setHeader("content-type", "application/json").end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop: () => server.close() };
}
