// Entry point: starts everything, prints one line of JSON, and runs until stdin closes.

import { Console } from "node:console";
import { parseArgs } from "node:util";
import { startAnvil } from "./anvil.js";
import { Chain } from "./chain.js";
import { control } from "./control.js";
import { Facilitator } from "./facilitator.js";
import { serve } from "./http.js";
import { networkById } from "./networks.js";
import { officialFacilitator } from "./official.js";
import { Registry } from "./registry.js";
import { RpcProxy } from "./rpc-proxy.js";
import { Usdc } from "./usdc.js";

// The caller parses stdout, so whatever a library logs goes to stderr.
globalThis.console = new Console(process.stderr);

const stop = () => process.exit(0);
process.on("SIGTERM", stop).on("SIGINT", stop).on("SIGHUP", stop);
process.stdin.on("end", stop).on("error", stop).resume();

const { values } = parseArgs({ options: { "chain-id": { type: "string", default: "84532" } } });
const network = networkById(values["chain-id"]);

const chain = new Chain(network, await startAnvil(network.id));
await chain.install();

const usdc = new Usdc(chain);
const rpc = new RpcProxy(chain);
const facilitator = new Facilitator(officialFacilitator(chain), usdc);

const endpoints = {
  rpc: await serve(
    (exchange) => rpc.handle(exchange),
    (upgrade) => rpc.upgrade(upgrade),
  ),
  facilitator: await serve((exchange) => facilitator.handle(exchange)),
  control: await serve(control({ chain, usdc, registry: new Registry(chain), rpc, facilitator })),
  usdc: network.usdc,
  registry: network.registry,
  reputation: network.reputation,
};
process.stdout.write(`${JSON.stringify(endpoints)}\n`);
