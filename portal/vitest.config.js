import { defaultServerConditions } from "vite";
import { defineConfig } from "vitest/config";

export default defineConfig({
  ssr: { resolve: { conditions: ["styx-source", ...defaultServerConditions] } },
  test: {
    include: ["tests/**/*.test.ts"],
    // These only end a test that would hang.
    testTimeout: 240_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 30_000 } },
    maxWorkers: 2,
    allowOnly: false,
  },
});
