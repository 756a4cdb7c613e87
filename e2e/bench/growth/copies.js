// Multiplies real rows in SQL. A copy has its tag in place of the first eight digits of every address, hash and
// id, so its rows refer to one another as the originals do, and its books balance as theirs do.

import { createHash } from "node:crypto";
import { linkSync } from "node:fs";

import { psql, select } from "./database.js";

const NAMES = String.raw`(0x|market/|\m(?=[0-9a-f]{8}-))[0-9a-fA-F]{8}`;
const BLANK = "@tag@";
/** What belongs to the whole server. */
const SHARED = ["_sqlx_migrations", "meta", "lethe_domains"];
/** Columns that take no tag: the hash of the same bytes, and the one treasury. */
const KEPT = ["sha256", "payee"];
/** Other tables refer to these. */
const FIRST = ["owners", "golems"];

let copies = 0;
const newTags = (count) =>
  Array.from({ length: count }, () => createHash("sha256").update(`${copies++}`).digest("hex").slice(0, 8));
const tagsIn = (tags) => `unnest('{${tags}}'::text[]) tag`;
const nextPosition = (namespace) =>
  `(SELECT counter FROM namespaces WHERE name = '${namespace}') + row_number() OVER ()`;
const catchUp = (namespace, rows) =>
  `UPDATE namespaces SET counter = (SELECT MAX(position) FROM ${rows}) WHERE name = '${namespace}';`;

export class Copier {
  /** By table. */
  #columns = new Map();

  /** Takes all that the database has now as the seed. */
  static async ofSeed() {
    const copier = new Copier();
    const tables = await select(`SELECT table_name,
      json_agg(json_build_object('name', column_name, 'isText', data_type = 'text')) AS columns
      FROM information_schema.columns WHERE table_schema = 'public' AND is_identity = 'NO' AND is_generated = 'NEVER'
      AND table_name <> ALL ('{${SHARED}}') GROUP BY 1 ORDER BY array_position('{${FIRST}}', table_name::text), 1`);
    const blanked = ({ name, isText }) =>
      isText && !KEPT.includes(name)
        ? `regexp_replace("${name}", '${NAMES}', '\\1${BLANK}', 'g') AS "${name}"`
        : `"${name}"`;
    let script = "CREATE SCHEMA seed;";
    for (const { table_name: table, columns } of tables) {
      copier.#columns.set(table, columns);
      script += `CREATE TABLE seed.${table} AS SELECT ${columns.map(blanked)} FROM ${table};`;
    }
    await psql(script);
    copier.notes = await select("SELECT id, domain FROM lethe_entries");
    copier.artifacts = await select("SELECT blob_key FROM listings");
    return copier;
  }

  /** `from` has the originals as `o`, and `tag`. `changed` has the SQL of the columns that need more than a tag. */
  #insert(table, from, changed = {}) {
    const columns = this.#columns.get(table);
    const value = ({ name, isText }) =>
      changed[name] ?? (isText ? `replace(o."${name}", '${BLANK}', tag)` : `o."${name}"`);
    // A row that names nobody, such as a counter of the whole server's, is there already.
    return `INSERT INTO ${table} (${columns.map(({ name }) => `"${name}"`)}) SELECT ${columns.map(value)}
      FROM ${from} ON CONFLICT DO NOTHING;`;
  }

  /** A Lethe entry is sealed under its id, so each copy gets a text of its own from `sealNote`. */
  async copySeed(count, blobs, sealNote) {
    const [tags, notes] = [newTags(count), []];
    for (const tag of tags) {
      for (const { id, domain } of this.notes) {
        const sealed = sealNote(domain, tag + id.slice(8)).toString("hex");
        notes.push(`${tag}\t${BLANK}${id.slice(8)}\t\\\\x${sealed}\n`);
      }
      for (const { blob_key: key } of this.artifacts) {
        linkSync(`${blobs}/${key}`, `${blobs}/${key.replace(/\/.{8}/, `/${tag}`)}`);
      }
    }
    const inserts = [...this.#columns.keys()].map((table) => {
      if (table === "lethe_entries") {
        const changed = { sealed: "notes.sealed", position: nextPosition("lethe") };
        return this.#insert(table, "notes JOIN seed.lethe_entries o USING (id)", changed);
      }
      const changed = table === "listings" ? { position: nextPosition("market") } : {};
      return this.#insert(table, `seed.${table} o, ${tagsIn(tags)}`, changed);
    });
    await psql(`CREATE TEMPORARY TABLE notes (tag TEXT, id TEXT, sealed BYTEA);
      COPY notes FROM STDIN;\n${notes.join("")}\\.
      ${inserts.join("\n")}
      ${catchUp("market", "listings")} ${catchUp("lethe", "lethe_entries")}
      UPDATE sandbox_wallets SET amount = amount + ${count} * (SELECT SUM(amount) FROM seed.sandbox_transfers)
        WHERE address IN (SELECT payee FROM seed.sandbox_transfers);
      UPDATE lethe_domains SET position = (SELECT MAX(position) FROM lethe_entries WHERE domain = name);`);
  }

  /** Copies an owner's first `originals` Vault entries, and its first fee for one, which its credit pays. */
  async copyOwn(owner, { originals, entries, fees }) {
    const [own, account] = [`WHERE owner = '${owner}'`, `WHERE account = 'credit:${owner}'`];
    const firstEntries = `(SELECT * FROM vault_entries ${own} ORDER BY position LIMIT ${originals}) o`;
    const fee = `(SELECT * FROM ledger ${own} AND from_account = 'credit:${owner}' ORDER BY id LIMIT 1) o`;
    await psql(`
      ${this.#insert(
        "vault_entries",
        `${firstEntries}, ${tagsIn(newTags(Math.round(entries / originals)))}`,
        {
          id: "tag || substr(o.id, 9)",
          position: nextPosition(`vault:${owner}`),
        },
      )}
      ${catchUp(`vault:${owner}`, `vault_entries ${own}`)}
      UPDATE usage SET stored = (SELECT SUM(size) FROM vault_entries ${own}) ${own};
      ${this.#insert("ledger", `${fee}, generate_series(1, ${fees}) place, ${tagsIn(newTags(1))}`, {
        reference: "gen_random_uuid()",
        balance: `(SELECT amount FROM balances ${account}) - o.amount * place`,
      })}
      UPDATE balances SET amount = (SELECT balance FROM ledger ${own} ORDER BY id DESC LIMIT 1) ${account};`);
  }
}
