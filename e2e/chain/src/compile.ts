// Build step: compiles contracts/ into dist/contracts.json, so that no test waits for solc.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

interface Solc {
  compile(input: string, callbacks: { import(path: string): { contents: string } }): string;
}

interface Output {
  errors?: { formattedMessage: string; severity: string }[];
  contracts: Record<string, Record<string, { evm: { deployedBytecode: { object: string } } }>>;
}

const require = createRequire(import.meta.url);
const solc = require("solc") as Solc;
const folder = new URL("../contracts/", import.meta.url);
const files = readdirSync(folder);

const input = {
  language: "Solidity",
  sources: Object.fromEntries(
    files.map((file) => [file, { content: readFileSync(new URL(file, folder), "utf8") }]),
  ),
  settings: {
    evmVersion: "cancun",
    optimizer: { enabled: true },
    outputSelection: Object.fromEntries(
      files.map((file) => [file, { "*": ["evm.deployedBytecode.object"] }]),
    ),
  },
};
const output = JSON.parse(
  solc.compile(JSON.stringify(input), {
    import: (path) => ({ contents: readFileSync(require.resolve(path), "utf8") }),
  }),
) as Output;

const errors = (output.errors ?? []).filter(({ severity }) => severity === "error");
if (errors.length > 0) throw new Error(errors.map((error) => error.formattedMessage).join("\n"));

const code = Object.values(output.contracts)
  .flatMap((contracts) => Object.entries(contracts))
  .map(([name, { evm }]) => [name, `0x${evm.deployedBytecode.object}`]);
writeFileSync(new URL("contracts.json", import.meta.url), JSON.stringify(Object.fromEntries(code)));
