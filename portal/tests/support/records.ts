// Records that are made up, and read as a golem's would be.

import { BatchReader } from "../../src/records/batch";

export const [ADA, BO, CY] = ["a", "b", "c"].map((digit) => `0x${digit.repeat(40)}`);
export const id = (number: number) => `00000000-0000-7000-8000-${String(number).padStart(12, "0")}`;
export const stamp = (clock: number) =>
  `${String(clock).padStart(16, "0")}-${"0".repeat(16)}-${"0".repeat(12)}`;
export const ancestor = (golem: string, generation: number) => ({
  golem,
  name: "a",
  generation,
  born_at: "2026-01-01T00:00:00Z",
});

export function entry(number: number, fields: object, more: object = {}) {
  return {
    type: "entry",
    id: id(number),
    stamp: stamp(1),
    origin: { golem: ADA, source: "self" },
    fields,
    ...more,
  };
}

export function batch(records: unknown[], manifest: object = {}, keep?: number) {
  const first = {
    type: "manifest",
    format: 1,
    records: records.length,
    lineage: [ancestor(BO, 1), ancestor(ADA, 3)],
  };
  const lines = [{ ...first, ...manifest }, ...records].map((one) =>
    typeof one === "string" ? one : JSON.stringify(one),
  );
  const [reader, bytes] = [new BatchReader(ADA, keep), Buffer.from(`${lines.join("\n")}\n`)];
  // Small pieces cut lines, and characters, in two.
  const piece = bytes.length > 10_000 ? 1 << 17 : 7;
  for (let at = 0; at < bytes.length; at += piece) reader.push(bytes.subarray(at, at + piece));
  return reader.end();
}
