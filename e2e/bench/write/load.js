// A load generator that costs little, since it shares the cores with what it measures.

import { connect } from "node:net";

const CONNECTIONS = 16;
const SILENCE_MS = 60_000;

/** Sends each request once, on whichever connection is free, and gives their times in ms. Any reply but 201 fails. */
export async function load(url, requests) {
  const { hostname: host, port } = new URL(url);
  const times = [];
  let next = 0;

  const work = (resolve, reject) => {
    let [reply, sentAt] = ["", 0];
    const send = () => {
      if (next === requests.length) {
        resolve();
        socket.destroy();
        return;
      }
      [reply, sentAt] = ["", performance.now()];
      socket.write(requests[next++]);
    };
    const callback = (length, buffer) => {
      reply += buffer.latin1Slice(0, length);
      const headEnd = reply.indexOf("\r\n\r\n");
      if (headEnd < 0) return;
      const size = /^content-length: (\d+)/im.exec(reply)?.[1];
      if (reply.length < headEnd + 4 + Number(size)) return;
      if (!size || !reply.startsWith("HTTP/1.1 201")) {
        socket.destroy(new Error(`${url} answered ${reply}`));
        return;
      }
      times.push(performance.now() - sentAt);
      send();
    };
    const onread = { buffer: Buffer.alloc(16 << 10), callback };
    const socket = connect({ host, port, noDelay: true, timeout: SILENCE_MS, onread }, send);
    socket.on("timeout", () => socket.destroy(new Error(`${url} does not answer.`)));
    socket.on("error", reject).on("close", () => reject(new Error(`${url} closed a connection.`)));
  };

  await Promise.all(Array.from({ length: CONNECTIONS }, () => new Promise(work)));
  return times;
}
