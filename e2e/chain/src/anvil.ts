import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

/** Blocks whose state stays readable. Without a limit, anvil spills old states into the home folder. */
const HISTORY_BLOCKS = 256;
/** Later forks write every block's hash into the state, which makes long runs of blocks 30 times slower. */
const HARDFORK = "cancun";

/** The binary itself: killing the package's Node launcher would leave anvil running. */
function binary(): string {
  const arch = process.arch === "x64" ? "amd64" : process.arch;
  return createRequire(import.meta.url).resolve(`@foundry-rs/anvil-${process.platform}-${arch}/bin/anvil`);
}

/** Starts an anvil that lives exactly as long as this process, and gives its URL. */
export function startAnvil(chainId: number): Promise<string> {
  const flags = [
    "--host=127.0.0.1",
    "--port=0",
    "--accounts=0",
    "--order=fifo",
    `--chain-id=${chainId}`,
    `--hardfork=${HARDFORK}`,
    `--prune-history=${HISTORY_BLOCKS}`,
  ];
  const anvil = spawn(binary(), flags, { stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => anvil.kill("SIGKILL"));
  anvil.on("exit", (code, signal) => {
    console.error(`anvil stopped (${String(signal ?? code)})`);
    process.exit(1);
  });
  return new Promise((resolve, reject) => {
    anvil.on("error", reject);
    // Reading goes on after the match, or anvil's log would fill the pipe and block it.
    createInterface({ input: anvil.stdout }).on("line", (line) => {
      const address = /^Listening on (127\.0\.0\.1:\d+)/.exec(line)?.[1];
      if (address) resolve(`http://${address}`);
    });
  });
}
