// Between JSON and the ABI, for functions that tests name by their Solidity signature.

import {
  encodeFunctionData,
  isAddress,
  parseAbiItem,
  type AbiFunction,
  type AbiParameter,
  type Hex,
} from "viem";
import { z } from "zod";
import { address, bytes } from "./schemas.js";

const integer = z
  .union([z.string().regex(/^-?\d+$/, "expected a decimal string"), z.number().int().safe()])
  .transform(BigInt);

export function parseFunction(signature: string): AbiFunction {
  const declaration: string = `function ${signature.replace(/^function /, "")}`;
  return parseAbiItem(declaration) as AbiFunction;
}

export function calldata(signature: string, args: unknown[]): Hex {
  const item = parseFunction(signature);
  return encodeFunctionData({ abi: [item], args: fromJson(item.inputs, args) });
}

export function fromJson(parameters: readonly AbiParameter[], values: unknown[]): unknown[] {
  if (values.length !== parameters.length) {
    throw new Error(`expected the args (${parameters.map(({ type }) => type).join(", ")})`);
  }
  return parameters.map((parameter, index) => valueOf(parameter, values[index]));
}

function valueOf(parameter: AbiParameter, value: unknown): unknown {
  const items = () => z.array(z.unknown()).parse(value);
  const element = /^(.+)\[\d*\]$/.exec(parameter.type)?.[1];
  if (element) return items().map((item) => valueOf({ ...parameter, type: element }, item));
  if ("components" in parameter) return fromJson(parameter.components, items());
  if (/^u?int/.test(parameter.type)) return typeof value === "bigint" ? value : integer.parse(value);
  if (parameter.type.startsWith("bytes")) return bytes.parse(value);
  return parameter.type === "address" ? address.parse(value) : value;
}

/** Numbers become decimal strings, addresses lower case and tuples arrays. */
export function toJson(value: unknown): unknown {
  if (typeof value === "bigint" || typeof value === "number") return String(value);
  if (typeof value === "string" && isAddress(value)) return value.toLowerCase();
  return typeof value === "object" && value !== null ? Object.values(value).map(toJson) : value;
}
