import react from "@vitejs/plugin-react";
import { defaultClientConditions, defineConfig } from "vite";

const server = process.env.BARDO_STYX_URL ?? "http://127.0.0.1:8402";

export default defineConfig({
  // So that the server can stand under a path.
  base: "./",
  plugins: [react()],
  // The client is built from its sources, with the pages.
  resolve: { conditions: ["styx-source", ...defaultClientConditions] },
  worker: { format: "es" },
  build: {
    // The content security policy allows no inline script, style or font.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    modulePreload: { polyfill: false },
    license: { fileName: "assets/licences.txt" },
  },
  server: { host: "127.0.0.1", proxy: { "/v1": server, "/openapi.json": server } },
});
