// Percentiles, and what Linux says of a process.

import { readFileSync } from "node:fs";

/** USER_HZ, which is the same on every Linux that Node runs on. */
const TICK_MS = 10;

export function percentiles(times) {
  const sorted = Float64Array.from(times).sort();
  const at = (share) => sorted[Math.ceil(sorted.length * share) - 1];
  return { p50: at(0.5), p95: at(0.95), p99: at(0.99) };
}

/** Of all its threads, in user and kernel mode. */
export function cpuMs(pid) {
  const [user, kernel] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ").slice(11);
  return (Number(user) + Number(kernel)) * TICK_MS;
}

export function peakMb(pid) {
  return (/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] * 1024) / 1e6;
}
