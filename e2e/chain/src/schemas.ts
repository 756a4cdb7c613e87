import { getAddress, type Hex } from "viem";
import { z } from "zod";

const hexMatching = (pattern: RegExp, expected: string) =>
  z.custom<Hex>((value) => typeof value === "string" && pattern.test(value), `expected ${expected}`);

export const bytes = hexMatching(/^0x([0-9a-f]{2})*$/i, "0x and hex bytes");
export const bytes32 = hexMatching(/^0x[0-9a-f]{64}$/i, "0x and 32 hex bytes");
export const address = hexMatching(/^0x[0-9a-f]{40}$/i, "an address").transform((hex) => getAddress(hex));
export const decimal = z.string().regex(/^\d+$/, "expected a decimal string").transform(BigInt);
export const count = z.number().int().nonnegative();

/** The `payload` of an exact EVM payment, which is the same in x402 v1 and v2. */
export const signedTransfer = z.object({
  signature: bytes,
  authorization: z.object({
    from: address,
    to: address,
    value: decimal,
    validAfter: decimal,
    validBefore: decimal,
    nonce: bytes32,
  }),
});

export type SignedTransfer = z.output<typeof signedTransfer>;
