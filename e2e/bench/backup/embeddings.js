// An embeddings endpoint that answers at once. Its vectors are random bytes, which no compressor can shrink.

import { createHash } from "node:crypto";

import { serveJson } from "../lib/serve.js";

/** As the default model's. */
const DIMENSIONS = 384;

function vectorOf(text) {
  const bytes = createHash("shake256", { outputLength: DIMENSIONS }).update(text).digest();
  return Array.from(bytes, (byte) => (byte % 255) - 127);
}

serveJson((_, { input }) => ({ data: input.map((text, index) => ({ index, embedding: vectorOf(text) })) }));
