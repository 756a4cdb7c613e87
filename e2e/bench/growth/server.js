// A Styx server that keeps its address when it restarts, and its commands.

import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

import { keySigner } from "../../../portal/client/src/signer.ts";
import { call } from "../scale/client.js";

export class Server {
  operator = keySigner(randomBytes(32));
  #child;

  constructor(port, folder) {
    this.url = `http://127.0.0.1:${port}`;
    this.folder = folder;
    this.env = {
      ...process.env,
      STYX_LISTEN: `127.0.0.1:${port}`,
      STYX_DATA_DIR: folder,
      STYX_OPERATORS: this.operator.address,
      STYX_LETHE_DELAY: "0s",
      STYX_LETHE_QUOTA: "1000",
    };
    process.on("exit", () => this.#child?.kill());
  }

  get pid() {
    return this.#child.pid;
  }

  /** Gives the ms until it listens. */
  async start() {
    const began = performance.now();
    this.#child = spawn("styx-server", ["serve"], { env: this.env, stdio: ["ignore", "pipe", "inherit"] });
    for await (const line of createInterface(this.#child.stdout)) {
      if (line.includes("listening on")) return performance.now() - began;
    }
    throw new Error("The server did not start.");
  }

  async stop() {
    this.#child.kill("SIGINT");
    await once(this.#child, "exit");
  }

  /** Fails if the command does. */
  async command(...words) {
    const began = performance.now();
    const run = promisify(execFile)("time", ["-f", "%M", "styx-server", ...words], { env: this.env });
    const { stderr } = await run;
    return { ms: performance.now() - began, peak: (stderr.trim().split("\n").at(-1) * 1024) / 1e6 };
  }

  call(caller, path, body, method) {
    return call(caller, `${this.url}/v1/styx/${path}`, { body, method });
  }
}
