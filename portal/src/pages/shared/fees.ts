// Sums of fees, in millionths.

import type { Api } from "styx-client/internal/api";

import type { Series } from "../../ui/Chart";

export type Fee = Api["SpendDay"];

/** Stands for the payer of a fee that names no golem. */
export const OWNER = "owner";

/** The last colour is kept for the rest. */
const COLOURS = [1, 2, 3, 4, 5];
const OTHERS_COLOUR = 6;

export function payerOf({ golem }: { golem?: string | null }): string {
  return golem ?? OWNER;
}

export function sum(fees: Fee[]): bigint {
  return fees.reduce((all, { amount }) => all + BigInt(amount), 0n);
}

export function sumsBy(fees: Fee[], keyOf: (fee: Fee) => string): Map<string, bigint> {
  const sums = new Map<string, bigint>();
  for (const fee of fees) sums.set(keyOf(fee), (sums.get(keyOf(fee)) ?? 0n) + BigInt(fee.amount));
  return sums;
}

/** Each key and its sum, largest first. */
export function ranked(fees: Fee[], keyOf: (fee: Fee) => string): [string, bigint][] {
  return [...sumsBy(fees, keyOf)].sort(
    ([a, first], [b, second]) => Number(second - first) || a.localeCompare(b),
  );
}

/** A colour for each of the five largest. One that has a colour in `beside` keeps it. */
export function leaders(
  fees: Fee[],
  keyOf: (fee: Fee) => string,
  beside = new Map<string, number>(),
): Map<string, number> {
  const keys = ranked(fees, keyOf)
    .slice(0, COLOURS.length)
    .map(([key]) => key);
  const free = COLOURS.filter((colour) => !keys.some((key) => beside.get(key) === colour));
  return new Map(keys.map((key) => [key, beside.get(key) ?? free.shift() ?? OTHERS_COLOUR]));
}

interface Split {
  keyOf: (fee: Fee) => string;
  nameOf: (key: string) => string;
  colours: Map<string, number>;
}

/** A series for each key that has a colour, and one for any others. `spans` are all days or all months. */
export function seriesOf(fees: Fee[], spans: string[], { keyOf, nameOf, colours }: Split): Series[] {
  const valuesOf = (some: Fee[]) => {
    const sums = sumsBy(some, ({ day }) => day.slice(0, spans[0]?.length));
    return spans.map((span) => sums.get(span) ?? 0n);
  };
  const named = [...colours].map(([key, colour]) => ({
    name: nameOf(key),
    colour,
    values: valuesOf(fees.filter((fee) => keyOf(fee) === key)),
  }));
  const rest = fees.filter((fee) => !colours.has(keyOf(fee)));
  return rest.length > 0
    ? [...named, { name: "Others", colour: OTHERS_COLOUR, values: valuesOf(rest) }]
    : named;
}
