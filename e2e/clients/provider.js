// A stand-in for OpenAI's and Anthropic's APIs, which keeps each request.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export async function startProvider(test) {
  const provider = { asked: [], release: () => {} };
  const server = createServer(async (request, reply) => {
    const raw = await text(request);
    const body = raw ? JSON.parse(raw) : {};
    provider.asked.push({ path: request.url, headers: request.headers, raw, body });
    const send = (status, value, headers) =>
      reply.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    const chunk = (content) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`;

    if (body.model === "busy") return send(429, { error: { message: "Slow down" } }, { "retry-after": "7" });
    if (request.url === "/v1/models") return send(200, { object: "list", data: [{ id: "large" }] });
    if (request.url === "/v1/messages") return send(200, { content: [{ type: "text", text: "At dawn" }] });
    if (request.url === "/v1/responses") return send(200, { object: "response", output: [] });
    const message = { role: "assistant", content: "At dawn" };
    if (!body.stream) return send(200, { choices: [{ message }] }, { "x-actual-cost": "0.01" });

    // The rest comes only once the client has the start, so a gateway that held the reply back would hang.
    reply.writeHead(200, { "content-type": "text/event-stream" }).write(chunk("At "));
    const pings = setInterval(() => reply.write(": still thinking\n\n"), 50);
    provider.left = once(reply, "close").then(() => clearInterval(pings));
    await new Promise((resolve) => (provider.release = resolve));
    clearInterval(pings);
    if (body.model === "brittle") reply.destroy();
    else reply.end(`${chunk("dawn")}data: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  provider.url = `http://127.0.0.1:${server.address().port}`;
  return provider;
}
