// Requests to Styx, with their times and every failure counted. Nothing is tried twice.

import { Agent, request } from "node:http";
import { buffer } from "node:stream/consumers";

/** Longer than a held read of the log, and shorter than the server keeps an idle connection. */
const SILENCE_MS = 60_000;
const agent = new Agent({ keepAlive: true, timeout: SILENCE_MS });

/** `body` is JSON, unless it is bytes. Gives the reply, as either, and the ms until its last byte. */
export async function call(golem, url, { body, signal, method = body ? "POST" : "GET" } = {}) {
  const isSealed = body instanceof Uint8Array;
  const bytes = isSealed ? body : body && Buffer.from(JSON.stringify(body));
  const type = isSealed ? "application/octet-stream" : "application/json";
  const headers = { ...golem.headers(), ...(bytes && { "content-type": type }) };
  const began = performance.now();
  const response = await new Promise((resolve, reject) => {
    const sent = request(url, { method, headers, agent, signal }, resolve);
    sent.on("timeout", () => sent.destroy(new Error("no answer")));
    sent.on("error", reject).end(bytes);
  });
  const content = await buffer(response);
  const ms = performance.now() - began;
  const reply = response.headers["content-type"]?.includes("json") ? JSON.parse(content) : content;
  if (response.statusCode >= 300) throw new Error(`${response.statusCode} ${reply.code}: ${reply.detail}`);
  return { reply, ms };
}

export class Tally {
  /** By the kind of work. */
  times = new Map();
  /** How often each happened. */
  errors = new Map();

  time(name, ms) {
    if (!this.times.has(name)) this.times.set(name, []);
    this.times.get(name).push(ms);
  }

  fail(name, error) {
    const what = `${name}: ${error.message}`;
    this.errors.set(what, (this.errors.get(what) ?? 0) + 1);
  }
}
