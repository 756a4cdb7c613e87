// Servers on a free loopback port, which say where they are and end at SIGINT.

import { createServer } from "node:http";

export function serve(handler) {
  // Longer than any client's idle time, so that no request meets a connection as it closes.
  const server = createServer({ keepAliveTimeout: 600_000 }, handler);
  server.listen(0, "127.0.0.1", () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
  process.on("SIGINT", () => process.exit());
}

/** `answer` takes the path and the parsed body, and gives the reply. */
export function serveJson(answer) {
  serve((request, response) => {
    const parts = [];
    request.on("data", (part) => parts.push(part));
    request.on("end", () => {
      const body = parts.length > 0 ? JSON.parse(Buffer.concat(parts).toString()) : undefined;
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify(answer(request.url, body)));
    });
  });
}
