// A server and its golems in the folder `world`, under a clock that is set back.
// A golem is named "OWNER/GOLEM", which is also its home. Its owner's folder is "OWNER/owner".

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";

import { Stage, eventually } from "../support.js";
import { EMBEDDINGS_URL, startStandIns } from "./stand-ins.js";

export const DATABASES = ["sqlite", "postgres"];
export const postgres = process.env.STYX_TEST_POSTGRES_URL;

const PSQL = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"];
const SQLITE =
  "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2]); db.close()";

/** The environment of processes for which it is `time` now. */
function clockAt(time) {
  const library = execFileSync("faketime", ["-m", "-f", "+0", "printenv", "LD_PRELOAD"], {
    encoding: "utf8",
  });
  const seconds = Math.ceil((time - Date.now()) / 1000);
  return {
    LD_PRELOAD: library.trim(),
    FAKETIME: seconds < 0 ? `${seconds}` : `+${seconds}`,
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    NO_FAKE_STAT: "1",
  };
}

export class World extends Stage {
  /** An empty one. */
  static async at(test, database, time) {
    const world = new World(test);
    mkdirSync(world.path("world"));
    world.standIns = await startStandIns(test);
    Object.assign(world.env, clockAt(time), {
      HTTP_PROXY: world.standIns.url,
      NO_PROXY: "127.0.0.1",
      STYX_DATA_DIR: "world/server",
      STYX_LETHE_DELAY: "1s",
      STYX_LETHE_FEE: "0.001",
      STYX_MODEL: "words",
      STYX_EMBEDDINGS_URL: EMBEDDINGS_URL,
      GOLEM_MODEL: "words",
      GOLEM_EMBEDDINGS_URL: EMBEDDINGS_URL,
      GOLEM_CHAIN_URL: `${world.standIns.url}/chain`,
    });
    if (database === "postgres") {
      const name = `promises_${randomUUID().replaceAll("-", "")}`;
      const administer = (sql) => execFileSync("psql", [...PSQL, postgres, "--command", sql]);
      administer(`CREATE DATABASE ${name}`);
      test.after(() => administer(`DROP DATABASE ${name} WITH (FORCE)`));
      world.env.DATABASE_URL = Object.assign(new URL(postgres), { pathname: name }).href;
    }
    return world;
  }

  /** The one in an archive that `pack` made, with its server not yet started. */
  static async unpack(test, database, time, archive) {
    const world = await World.at(test, database, time);
    await world.tool("tar", "--extract", "--xz", "--no-same-owner", "--file", archive);
    if (database === "postgres") await world.#psql("--single-transaction", "--file", "world/postgres.sql");
    return world;
  }

  async pack(archive) {
    const url = this.env.DATABASE_URL;
    await this.#dropPaths();
    if (url) await this.tool("pg_dump", "--no-owner", "--no-privileges", "--file", "world/postgres.sql", url);
    const anonymous = ["--sort=name", "--owner=0", "--group=0", "--numeric-owner"];
    // The index of mental models is large, has the format of index.db, and is made again when it is missing.
    const small = ["--exclude=models.db", "--xz"];
    await this.tool("tar", "--create", ...anonymous, ...small, "--file", archive, "world");
  }

  /** A golem notes where its owner's key is. That path is made relative, and no file may have another. */
  async #dropPaths() {
    const folder = realpathSync(this.folder);
    const files = () => readdirSync(this.path("world"), { recursive: true }).map((name) => `world/${name}`);
    const hasPath = (file) =>
      statSync(this.path(file)).isFile() && readFileSync(this.path(file)).includes(folder);
    const sql = `UPDATE identity SET json = replace(json, '${folder}/', ''); VACUUM`;
    for (const file of files().filter((file) => /^world\/\w+\/\w+\/styx\.db$/.test(file))) {
      await this.tool("python3", "-c", SQLITE, file, sql);
    }
    assert.deepEqual(files().filter(hasPath), []);
  }

  envOf(golem) {
    if (!golem) return { PATH: process.env.PATH };
    const [GOLEM_HOME, STYX_OWNER_DIR] = [`world/${golem}`, `world/${dirname(golem)}/owner`];
    return { ...super.envOf("elsewhere"), GOLEM_HOME, STYX_OWNER_DIR };
  }

  /** Runs another program than ours, by the true clock. */
  tool(program, ...args) {
    return this.run(null, program, ...args);
  }

  operator(...args) {
    return this.run("operator", "styx-server", ...args);
  }

  #psql(...args) {
    return this.tool("psql", ...PSQL, this.env.DATABASE_URL, ...args);
  }

  /** Runs the statements that suit the server's database. */
  sql({ sqlite, postgres }) {
    if (this.env.DATABASE_URL) return this.#psql("--command", postgres);
    return this.tool("python3", "-c", SQLITE, "world/server/styx.db", sqlite);
  }

  async serve(settings) {
    this.server = await this.start("styx-server", ["serve", "--listen", "127.0.0.1:0"], settings);
    this.env.BARDO_STYX_URL = this.server.line.replace("Styx is listening on ", "");
  }

  async get(path) {
    const reply = await fetch(this.env.BARDO_STYX_URL + path);
    assert.equal(reply.status, 200, path);
    return reply.text();
  }

  async metric(name) {
    const lines = (await this.get("/metrics")).split("\n");
    return Number(lines.find((line) => line.startsWith(`styx_${name} `))?.split(" ")[1] ?? 0);
  }

  /** Waits until no payment is open and no job is late. */
  calm() {
    const isCalm = async () => (await this.metric("payments_open")) + (await this.metric("jobs_late")) === 0;
    return eventually("every payment was resolved", isCalm);
  }
}
