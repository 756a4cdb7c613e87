// Build step: compiles contracts/ into dist/, so that no test waits for solc.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

interface Solc {
  compile(input: string, callbacks: { import(path: string): { contents: string } }): string;
}

interface Contract {
  abi: unknown;
  evm: Record<"bytecode" | "deployedBytecode", { object: string }>;
}

interface Output {
  errors?: { formattedMessage: string; severity: string }[];
  contracts: Record<string, Record<string, Contract>>;
}

const require = createRequire(import.meta.url);
const solc = require("solc") as Solc;

function compile(path: string, optimize: boolean): [string, Contract][] {
  const folder = new URL(path, import.meta.url);
  const files = readdirSync(folder).filter((file) => file.endsWith(".sol"));
  const wanted = ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"];
  const input = {
    language: "Solidity",
    sources: Object.fromEntries(
      files.map((file) => [file, { content: readFileSync(new URL(file, folder), "utf8") }]),
    ),
    settings: {
      evmVersion: "cancun",
      optimizer: { enabled: optimize },
      outputSelection: Object.fromEntries(files.map((file) => [file, { "*": wanted }])),
    },
  };
  const output = JSON.parse(
    solc.compile(JSON.stringify(input), {
      import: (path) => ({ contents: readFileSync(require.resolve(path), "utf8") }),
    }),
  ) as Output;

  const errors = (output.errors ?? []).filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new Error(errors.map((error) => error.formattedMessage).join("\n"));
  return Object.values(output.contracts).flatMap((contracts) => Object.entries(contracts));
}

function save(file: string, contracts: [string, Contract][], keep: (contract: Contract) => unknown): void {
  const entries = contracts.map(([name, contract]) => [name, keep(contract)]);
  writeFileSync(new URL(file, import.meta.url), JSON.stringify(Object.fromEntries(entries)));
}

save("contracts.json", compile("../contracts/", true), ({ evm }) => `0x${evm.deployedBytecode.object}`);
// A file of their own, which start-up does not read. Unoptimized, they compile faster.
save("defi.json", compile("../contracts/defi/", false), ({ abi, evm }) => ({
  abi,
  bytecode: `0x${evm.bytecode.object}`,
  runtime: `0x${evm.deployedBytecode.object}`,
}));
