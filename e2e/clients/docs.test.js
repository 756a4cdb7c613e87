// The commands in the docs. Those in a block that is marked `sh run` are run, and all others are parsed.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { Stage, programs, repository } from "./support.js";

const names = ["README.md", ...readdirSync(join(repository, "docs")).map((name) => `docs/${name}`)];
const read = (name) => readFileSync(join(repository, name), "utf8");
const pages = names.filter((name) => name.endsWith(".md"));
const blocks = (page, mark) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${mark}\\n([^]*?)^\`\`\``, "gm"))].map((found) => found[1]);

/** What each page's commands must have printed. */
const RESULTS = {
  "README.md": [/04:00 UTC[^]*predecessor|predecessor[^]*04:00 UTC/],
  "docs/quickstart.md": [/nimbus/, /When to pay for gas/],
  "docs/import.md": [/It would import 2 entries/, /Imported 2 entries/],
  "docs/local-api.md": [/Recalled: Swaps slip/, /Reported episode/],
};

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

// A reader is slower than a script, so what is started in the background is waited for.
const PRELUDE = `set -euo pipefail
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
await() { for _ in {1..600}; do "$@" >/dev/null 2>&1 && return; sleep 0.1; done; return 1; }
`;
const paced = (script) =>
  script
    .replace(/^styx-server serve.*&.*$/gm, '$&\nawait curl -fs "$BARDO_STYX_URL/readyz"')
    .replace(/^golem run.*&.*$/gm, '$&\nawait test -e "${GOLEM_HOME:-$HOME/.golem}/api.url"')
    .replaceAll("http://127.0.0.1:8402", "$BARDO_STYX_URL");

for (const page of pages.filter((page) => blocks(page, "sh run").length > 0)) {
  test(`the commands of ${page} run`, async (t) => {
    let script = blocks(page, "sh run").join("");
    if (!script.includes("golem init")) script = `golem init\n${script}`;
    if (!script.includes("styx-server serve")) script = `styx-server serve &\n${script}`;
    const [stage, address] = [new Stage(t), `127.0.0.1:${await freePort()}`];
    Object.assign(stage.env, { STYX_LISTEN: address, BARDO_STYX_URL: `http://${address}` });
    mkdirSync(stage.path("reader"));
    symlinkSync(join(repository, "golem-agent"), stage.path("golem-agent"));
    symlinkSync(join(repository, "e2e/chain/node_modules"), stage.path("node_modules"));
    writeFileSync(stage.path("buy.mjs"), blocks("docs/marketplace.md", "js")[0]);
    const { stdout } = await stage.run("reader", "bash", "-c", PRELUDE + paced(script));
    for (const result of RESULTS[page] ?? []) assert.match(stdout, result);
  });
}

test("every other command has the name and the options that the docs give it", async (t) => {
  const stage = new Stage(t);
  const lines = pages.flatMap((page) => blocks(page, "sh")).flatMap((block) => block.split("\n"));
  const commands = lines.flatMap(
    (line) => /^(?:\w+=\S+ )*((?:golem|styx-server) [^#&|<>[]*)/.exec(line)?.[1] ?? [],
  );
  assert.ok(commands.length > 20);
  for (const command of commands) {
    // A placeholder is no id or address, but it is in the right place if that is all that is wrong with it.
    const said = await stage.run("reader", "bash", "-c", `${command} --help 2>&1 || true`);
    assert.match(said.stdout, /^(?!error)|^error: invalid value '([A-Z]+|.*…)'/, command);
  }
});

test("every link in the docs leads somewhere", () => {
  const anchor = (title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of pages) {
    for (const [link, path, part] of read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(join(repository, target)), `${page}: ${link}`);
      const titles = () => [...read(target).matchAll(/^#+ (.*)$/gm)].map((found) => anchor(found[1]));
      assert.ok(!part || titles().includes(part), `${page}: ${link}`);
    }
  }
});

test("the Rust examples run", async (t) => {
  const stage = await Stage.open(t);
  const said = async (name) => (await stage.run("reader", join(programs, "examples", name))).stdout;
  assert.match(await said("siblings"), /bo has it from clade: .*\ncy has it from predecessor: .*Sundays/);
  assert.match(await said("trade"), /^For 0.25 USDC: Gas on Base/);
});
