// What a frozen world calls besides Styx: an embeddings endpoint, a chain's node and a webhook.
// Frozen vectors and checkpoints were made from these answers, so none of them may change.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { crc32 } from "node:zlib";

/** When the first world's story begins, and every other's. */
export const BEGINNING = Date.parse("2026-01-05T09:10:00Z");
/** The pair in scripts/lib/pool-logs.sh, and its last block there. */
export const [PAIR, LAST_BLOCK] = ["0x000000000000000000000000000000000000d3a0", 240];

/** A model's vectors are kept under its URL, so that cannot have a port that changes. The stand-ins are its proxy. */
export const EMBEDDINGS_URL = "http://embeddings.invalid/v1";

const hex = (number, digits = 1) => `0x${number.toString(16).padStart(digits, "0")}`;
const words = (...numbers) => `0x${numbers.map((number) => hex(number, 64).slice(2)).join("")}`;
const hashOf = (block) => words(0xb10c0000 + block);
const timeOf = (block) => hex(BEGINNING / 1000 + (block - LAST_BLOCK) * 60);

function embed(text) {
  const vector = Array(32).fill(0.01);
  for (const word of text.toLowerCase().match(/[a-z]{4,}/g) ?? []) vector[crc32(word) % vector.length] += 1;
  return vector;
}

/** By selector: token0, token1, getReserves and decimals. */
const VIEWS = {
  "0x0dfe1681": words(0x6e3),
  "0xd21220a7": words(0x05d),
  "0x0902f1ac": words(2e9, 2e9, 0),
  "0x313ce567": words(3),
};

function answer({ head, logs }, method, [first]) {
  const numberOf = (tag) => (tag.startsWith("0x") ? Number(tag) : head);
  switch (method) {
    case "eth_chainId":
      return hex(31337);
    case "eth_blockNumber":
      return hex(head);
    case "eth_getCode":
      return "0x00";
    case "eth_getStorageAt":
      return words(0);
    case "eth_call":
      return VIEWS[(first.data ?? first.input).slice(0, 10)];
    case "eth_getBlockByNumber": {
      const block = numberOf(first);
      const links = { number: hex(block), hash: hashOf(block), parentHash: hashOf(block - 1) };
      return block > head ? null : { ...links, timestamp: timeOf(block), logsBloom: `0x${"f".repeat(512)}` };
    }
    case "eth_getLogs": {
      const isAsked = (block) =>
        first.blockHash
          ? hashOf(block) === first.blockHash
          : block >= numberOf(first.fromBlock) && block <= numberOf(first.toBlock);
      return logs
        .filter((log) => isAsked(log.blockNumber))
        .map(({ blockNumber: block, logIndex, ...log }) => ({
          ...log,
          blockNumber: hex(block),
          blockHash: hashOf(block),
          blockTimestamp: timeOf(block),
          logIndex: hex(logIndex),
        }));
    }
  }
}

export async function startStandIns(test) {
  const standIns = { embedded: [], head: LAST_BLOCK, logs: [] };
  const call = ({ id, method, params }) => {
    const result = answer(standIns, method, params ?? []);
    const error = { code: 3, message: "execution reverted" };
    return { jsonrpc: "2.0", id, ...(result === undefined ? { error } : { result }) };
  };
  const routes = {
    "/v1/embeddings": ({ input }) => {
      standIns.embedded.push(...input);
      return { data: input.map((text, index) => ({ index, embedding: embed(text) })) };
    },
    "/chain": (body) => (Array.isArray(body) ? body.map(call) : call(body)),
    "/pulse": () => ({}),
  };
  const server = createServer(async (request, reply) => {
    // A golem that is killed leaves its request unfinished.
    const body = await json(request).catch(() => undefined);
    if (!body) return reply.destroy();
    reply
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify(routes[request.url](body)));
  });
  server.on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  standIns.url = `http://127.0.0.1:${server.address().port}`;
  return standIns;
}
