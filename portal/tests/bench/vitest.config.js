import { defineConfig } from "vitest/config";

import tests from "../../vitest.config.js";

export default defineConfig({
  ssr: tests.ssr,
  test: { include: ["tests/bench/*.bench.ts"], testTimeout: 1_800_000, disableConsoleIntercept: true },
});
