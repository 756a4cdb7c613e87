// The real server and the real golem, as processes in a folder of their own.

import { execFile, execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

import { Relay } from "./relay";

/** Where `cargo test --no-run` leaves them, unless scripts/test says otherwise. */
const programs = process.env.STYX_TEST_PROGRAMS ?? join(import.meta.dirname, "../../../target/debug");

export class Styx {
  /** The browser reaches the server through it. Golems do not. */
  relay!: Relay;
  private url = "";
  private server?: ChildProcess;
  private readonly folder = mkdtempSync(join(tmpdir(), "styx-portal-"));

  private constructor(private readonly env: Record<string, string>) {}

  static async start(settings: Record<string, string> = {}) {
    const styx = new Styx({ STYX_MODEL: "none", ...settings });
    const server = spawn(
      join(programs, "e2e-server"),
      ["serve", "--listen", "127.0.0.1:0", "--data-dir", "data"],
      {
        cwd: styx.folder,
        env: styx.env,
        stdio: ["ignore", "pipe", openSync(styx.path("server.log"), "a")],
      },
    );
    styx.server = server;
    const [line] = await Promise.race([once(createInterface(server.stdout!), "line"), once(server, "exit")]);
    if (typeof line !== "string") throw new Error(styx.read("server.log"));
    styx.url = line.replace("Styx is listening on ", "");
    styx.relay = await Relay.start(styx.url);
    return styx;
  }

  path(name: string) {
    return join(this.folder, name);
  }

  read(name: string) {
    return readFileSync(this.path(name), "utf8").trim();
  }

  /** Runs `golem` in the home `name`. If it fails, the error has what it said. The promise has its `child`. */
  run(name: string, ...args: string[]) {
    const env = { BARDO_STYX_URL: this.url, GOLEM_HOME: name, STYX_OWNER_DIR: "owner", GOLEM_MODEL: "none" };
    const options = { cwd: this.folder, env, maxBuffer: 1 << 28 };
    return promisify(execFile)(join(programs, "e2e-golem"), args, options);
  }

  /** The same with `--json`, for a command that prints one value. */
  async golem(name: string, ...args: string[]): Promise<any> {
    return JSON.parse((await this.run(name, ...args, "--json")).stdout);
  }

  /** Makes a golem of the owner whose key is in `owner.key`, and that owner if need be. */
  init(name: string, ...args: string[]) {
    return this.golem(name, "init", "--owner-key", "owner.key", "--name", name, ...args);
  }

  /** Runs `golem owner`. */
  owner(...args: string[]) {
    return this.golem("nobody", "owner", "--owner-key", "owner.key", ...args);
  }

  get ownerKey() {
    return this.read("owner.key");
  }

  /** What a wallet has in the sandbox, in millionths. */
  async playMoney(address: string) {
    const reply = await fetch(`${this.relay.url}/v1/styx/sandbox/wallets/${address}`);
    return BigInt((await reply.json()).balance);
  }

  /** Runs `styx-server` with these arguments on the same data, and gives what it prints. */
  admin(...args: string[]) {
    const options = { cwd: this.folder, env: this.env, encoding: "utf8" } as const;
    return execFileSync(join(programs, "e2e-server"), [...args, "--data-dir", "data"], options);
  }

  /** Changes the server's database behind its back, as time or a fault would. */
  sql(statement: string) {
    const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=60).executescript(sys.argv[2])";
    execFileSync("python3", ["-c", script, this.path("data/styx.db"), statement]);
  }

  async stop() {
    this.relay.stop();
    if (this.server?.kill("SIGKILL")) await once(this.server, "exit");
    rmSync(this.folder, { recursive: true, force: true });
  }
}
