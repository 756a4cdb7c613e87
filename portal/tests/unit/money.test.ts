import { checkWithdrawable, parseDestination } from "styx-client/internal/credit";
import { formatUsdc, parseUsdc } from "styx-client/internal/money";
import { expect, test } from "vitest";

test.each([
  ["4.02", 4_020_000n],
  ["4,02", 4_020_000n],
  [" $5 ", 5_000_000n],
  ["5 USDC", 5_000_000n],
  [".000001", 1n],
  ["0,001", 1_000n],
  ["999999999.999999", 999_999_999_999_999n],
])("%j is read exactly, and reads the same once written", (text, micros) => {
  expect(parseUsdc(text)).toBe(micros);
  expect(parseUsdc(formatUsdc(micros))).toBe(micros);
});

test.each([
  ["", "Write an amount"],
  ["-1", "Write an amount"],
  ["1e3", "Write an amount"],
  ["0x10", "Write an amount"],
  ["1,000.50", "Write an amount"],
  ["1,000", "could be either"],
  ["0.0000001", "six decimal places"],
  ["1000000000.01", "a billion"],
])("%j is refused", (text, why) => {
  expect(() => parseUsdc(text)).toThrow(why);
});

test("an amount has two decimal places, or as many as it takes", () => {
  expect([0n, 1_500_000n, 3_001n, -2_000n].map(formatUsdc)).toEqual(["0.00", "1.50", "0.003001", "−0.002"]);
});

test("a withdrawal is from 1 USDC to the whole credit", () => {
  expect(() => checkWithdrawable(1_000_000n, 1_000_000n)).not.toThrow();
  expect(() => checkWithdrawable(999_999n, 5_000_000n)).toThrow("The least");
  expect(() => checkWithdrawable(1_000_001n, 1_000_000n)).toThrow("only 1.00");
});

const ADDRESS = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed";
const info: any = { payments: "x402", network: "eip155:8453", pay_to: `0x${"ab".repeat(20)}` };

test("an address in one case needs no checksum", () => {
  for (const text of [` ${ADDRESS}\n`, ADDRESS.toLowerCase(), `0x${ADDRESS.slice(2).toUpperCase()}`])
    expect(parseDestination(text, info)).toBe(ADDRESS);
});

test.each([
  [ADDRESS.replace("6053", "6035"), "checksum"],
  [ADDRESS.slice(0, -1), "40 hex digits"],
  ["ada.eth", "40 hex digits"],
  [`0x${"0".repeat(40)}`, "would be lost"],
  ["0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", "would be lost"],
  [info.pay_to, "would be lost"],
])("%s is no destination", (text, why) => {
  expect(() => parseDestination(text, info)).toThrow(why);
});
