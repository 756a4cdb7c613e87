// The real programs, under their own names, in a folder that ends with the test.

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export const repository = join(import.meta.dirname, "../..");
/** Where `cargo test --no-run` leaves them, unless scripts/test says otherwise. */
export const programs = process.env.STYX_TEST_PROGRAMS ?? join(repository, "target/debug");

/** Waits for something that another process does. The limit only ends a test that would hang. */
export async function eventually(what, isSo) {
  const deadline = Date.now() + 60_000;
  while (!(await isSo())) {
    assert.ok(Date.now() < deadline, `it never came to be that ${what}`);
    await sleep(50);
  }
}

export class Stage {
  folder = mkdtempSync(join(tmpdir(), "styx-clients-"));
  #endings = [];

  constructor(test) {
    mkdirSync(this.path("bin"));
    symlinkSync(join(programs, "e2e-golem"), this.path("bin/golem"));
    symlinkSync(join(programs, "e2e-server"), this.path("bin/styx-server"));
    this.env = { PATH: `${this.path("bin")}:${process.env.PATH}`, GOLEM_MODEL: "none", STYX_MODEL: "none" };
    test.after(async () => {
      for (const end of this.#endings.reverse()) await end();
      rmSync(this.folder, { recursive: true, force: true });
    });
  }

  /** With a server. */
  static async open(test, settings = {}) {
    const stage = new Stage(test);
    const args = ["serve", "--listen", "127.0.0.1:0", "--data-dir", "data"];
    stage.server = await stage.start("styx-server", args, settings);
    stage.env.BARDO_STYX_URL = stage.server.line.replace("Styx is listening on ", "");
    return stage;
  }

  path(name) {
    return join(this.folder, name);
  }

  read(name) {
    return readFileSync(this.path(name), "utf8").trim();
  }

  /** A machine with a home folder of its own. */
  envOf(machine) {
    return { ...this.env, HOME: this.path(machine) };
  }

  /** Starts a program, and waits for the first line that it prints. */
  async start(program, args, env) {
    const child = spawn(program, args, { cwd: this.folder, env: { ...this.env, ...env } });
    const [ended, running] = [once(child, "exit"), { said: "" }];
    child.stderr.on("data", (text) => (running.said += text));
    running.signal = (name) => child.kill(name);
    running.stop = (name = "SIGTERM") => (child.kill(name), ended.then(([code]) => code));
    this.#endings.push(() => running.stop("SIGKILL"));
    [running.line] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
    assert.equal(typeof running.line, "string", running.said);
    return running;
  }

  run(machine, program, ...args) {
    return promisify(execFile)(program, args, { cwd: this.folder, env: this.envOf(machine) });
  }

  async golem(machine, ...args) {
    return JSON.parse((await this.run(machine, "golem", ...args, "--json")).stdout);
  }

  /** The official client, talking to `golem mcp`. `use` gives a tool's result, and throws its error. */
  async mcp(machine, { command = "golem", args = ["mcp"], mode = "auto" } = {}) {
    const transport = new StdioClientTransport({ command, args, env: this.envOf(machine), stderr: "ignore" });
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    this.#endings.push(() => client.close());
    await client.connect(transport);
    client.kill = () => process.kill(transport.pid, "SIGKILL");
    client.use = async (name, args = {}) => {
      const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
      if (isError) throw new Error(content[0].text);
      assert.deepEqual(JSON.parse(content[0].text), structuredContent);
      return structuredContent;
    };
    return client;
  }
}
