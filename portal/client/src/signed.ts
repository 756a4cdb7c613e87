// The EIP-712 messages that owners and golems sign.

import type { TypedDataDefinition } from "viem";
import { hashTypedData } from "viem/utils";

import type { Api } from "./api.js";
import { fromHex, type Hex } from "./bytes.js";
import { recover } from "./ecdsa.js";

/** A message in the form that `eth_signTypedData_v4` takes. Integers that may be large are strings. */
export interface Typed {
  domain: Record<string, string | number>;
  types: Record<string, { name: string; type: string }[]>;
  primaryType: string;
  message: Record<string, unknown>;
}

const NOBODY = `0x${"0".repeat(40)}`;

/** Reads `"address owner,string name"`. */
export function fields(list: string): Typed["types"][string] {
  return list.split(",").map((field) => {
    const [type = "", name = ""] = field.split(" ");
    return { name, type };
  });
}

function typed(name: string, list: string, message: Typed["message"], more: Typed["types"] = {}): Typed {
  return {
    domain: { name: "Styx", version: "1" },
    types: { EIP712Domain: fields("string name,string version"), [name]: fields(list), ...more },
    primaryType: name,
    message,
  };
}

function seconds(time: string): number {
  return Math.floor(Date.parse(time) / 1000);
}

export function signIn({ owner, audience, nonce, expiry }: Api["SignIn"]): Typed {
  const message = { owner: owner ?? NOBODY, audience, nonce, expiry: seconds(expiry) };
  return typed("SignIn", "address owner,string audience,bytes32 nonce,uint64 expiry", message);
}

export function charter({ owner, root_signer, root_generation }: Api["Signed_Charter"]["message"]): Typed {
  const message = { owner, rootSigner: root_signer, rootGeneration: root_generation };
  return typed("Charter", "address owner,address rootSigner,uint32 rootGeneration", message);
}

export function grant({ owner, name, public_key, agent }: Api["Grant"]): Typed {
  const [list, message] = [
    "address owner,string name,bytes publicKey",
    { owner, name, publicKey: public_key },
  ];
  if (!agent) return typed("Grant", list, message);
  const [, chain, registry] = agent.registry.split(":");
  const id = { chainId: Number(chain), registry, agentId: agent.id };
  return typed("AgentGrant", `${list},uint64 chainId,address registry,uint256 agentId`, {
    ...message,
    ...id,
  });
}

export function succession(step: Api["Signed_Succession"]["message"]): Typed {
  const { owner, wallet, root_signer, root_generation } = step;
  const message = { owner, wallet, rootSigner: root_signer, rootGeneration: root_generation };
  return typed(
    "Succession",
    "address owner,address wallet,address rootSigner,uint32 rootGeneration",
    message,
  );
}

export function withdrawal({ owner, to, amount, audience, nonce, expiry }: Api["Withdrawal"]): Typed {
  const list = "address owner,address to,uint256 amount,string audience,bytes32 nonce,uint64 expiry";
  return typed("Withdrawal", list, { owner, to, amount, audience, nonce, expiry: seconds(expiry) });
}

export function roster({ owner, version, fingerprints, members }: Api["Signed_Roster"]["message"]): Typed {
  const listed = members.map(({ golem, name, public_key, revoked_in }) => ({
    golem,
    name,
    publicKey: public_key,
    revokedIn: revoked_in,
  }));
  return typed(
    "Roster",
    "address owner,uint64 version,bytes32[] fingerprints,Member[] members",
    { owner, version, fingerprints, members: listed },
    { Member: fields("address golem,string name,bytes publicKey,uint32 revokedIn") },
  );
}

export function sealedObject(sha256: Hex): Typed {
  return typed("SealedObject", "bytes32 sha256", { sha256 });
}

export function digestOf(message: Typed): Hex {
  return hashTypedData(message as unknown as TypedDataDefinition);
}

/** The key that signed, or `null` if the signature is malformed or a smart wallet's. */
export function signerOf(message: Typed, signature: string): Hex | null {
  return recover(digestOf(message), fromHex(signature));
}
