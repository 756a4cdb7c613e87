import { WebSocket, WebSocketServer } from "ws";
import { parseJson, type Upgrade } from "./http.js";

const server = new WebSocketServer({ noServer: true, clientTracking: false });

/**
 * Serves JSON-RPC on a WebSocket. Each client has its own socket to anvil, so its subscriptions end with it.
 * What `answer` leaves undefined is sent there.
 */
export function acceptSocket(
  { request, socket, head }: Upgrade,
  anvilUrl: string,
  answer: (body: unknown) => Promise<unknown>,
): void {
  const anvil = new WebSocket(anvilUrl.replace("http", "ws"));
  const drop = () => {
    socket.destroy();
    anvil.terminate();
  };
  socket.on("close", drop);
  anvil.on("close", drop).on("error", drop);
  anvil.on("open", () => {
    server.handleUpgrade(request, socket, head, (client) => {
      anvil.on("message", (data) => {
        client.send(data, { binary: false });
      });
      client.on("error", drop).on("message", (data: Buffer) => {
        answer(parseJson(data.toString()))
          .then((answered) => {
            if (answered === undefined) anvil.send(data, { binary: false });
            else client.send(JSON.stringify(answered));
          })
          .catch(drop);
      });
    });
  });
}
