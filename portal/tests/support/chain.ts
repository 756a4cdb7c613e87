// The local chain, with the official facilitator. `e2e/chain/README.md` lists its operations.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { TestWallet } from "./wallet";

export async function startChain(chainId: number) {
  const stack = join(import.meta.dirname, "../../../e2e/chain/dist/stack.js");
  const child = spawn(process.execPath, [stack, "--chain-id", `${chainId}`], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), once(child, "exit")]);
  if (typeof line !== "string") throw new Error("The chain did not start. Run scripts/test portal.");
  const [urls, treasury] = [JSON.parse(line), new TestWallet()];
  return {
    treasury,
    /** For a server that is paid here. */
    settings: {
      STYX_PAYMENTS: "x402",
      FACILITATOR_URL: urls.facilitator,
      STYX_RPC_URL: urls.rpc,
      BARDO_OWNER_ADDRESS: treasury.address,
      STYX_TREASURY_KEY: treasury.key,
      STYX_IDENTITY_REGISTRY: urls.registry,
    },
    async op(op: string, fields: object = {}): Promise<any> {
      const reply = await fetch(urls.control, { method: "POST", body: JSON.stringify({ op, ...fields }) });
      if (!reply.ok) throw new Error(await reply.text());
      return reply.json();
    },
    async stop() {
      child.stdin.end();
      await once(child, "exit");
    },
  };
}
