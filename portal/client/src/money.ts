// Amounts of USDC, as whole millionths. No float touches one on its way to a signature.

import { StyxError } from "./errors.js";

const MICROS = 1_000_000n;
const MAX = 1_000_000_000n * MICROS;

/** Reads an amount as a person types it, and refuses what would need rounding or guessing. */
export function parseUsdc(typed: string): bigint {
  const text = typed.trim().replace(/^\$\s*|\s*usdc$/gi, "");
  const refuse = (why: string) => new StyxError("invalid_amount", why);
  if (/^[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw refuse(`Write ${text.replace(",", "")} or ${text.replace(",", ".")}: ${text} could be either.`);
  }
  const [, whole = "", fraction = ""] = /^(\d*)(?:[.,](\d*))?$/.exec(text) ?? [];
  if (!whole && !fraction) throw refuse("Write an amount of USDC, such as 4.02.");
  if (fraction.length > 6) throw refuse("USDC has at most six decimal places.");
  const micros = BigInt(whole) * MICROS + BigInt(fraction.padEnd(6, "0"));
  if (micros > MAX) throw refuse("The most is a billion USDC.");
  return micros;
}

/** Millionths as USDC, with two decimal places or as many as it takes. */
export function formatUsdc(micros: bigint | string): string {
  const amount = BigInt(micros);
  if (amount < 0n) return `−${formatUsdc(-amount)}`;
  const fraction = (amount % MICROS).toString().padStart(6, "0");
  return `${amount / MICROS}.${fraction.replace(/0{1,4}$/, "")}`;
}
