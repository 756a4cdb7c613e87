import { generateKeyPairSync, randomUUID, type KeyObject } from "node:crypto";
import type { IncomingMessage } from "node:http";

/** Throws, with the reason, unless the request may use the facilitator. */
export type Guard = (request: IncomingMessage) => Promise<void> | void;

export function tokenGuard(token: string): Guard {
  return (request) => {
    if (bearer(request) !== token) throw new Error("wrong bearer token");
  };
}

/** Makes an API key in the form Coinbase's CDP issues, and a guard that wants JWTs signed with it. */
export function cdpGuard(kind: "ed25519" | "es256"): { id: string; secret: string; guard: Guard } {
  const id = randomUUID();
  const { algorithm, publicKey, secret } = kind === "ed25519" ? ed25519Key() : es256Key();
  const guard: Guard = async (request) => {
    // Imported on first use, since most tests never need it.
    const { jwtVerify } = await import("jose");
    const { payload, protectedHeader } = await jwtVerify(bearer(request), publicKey, {
      algorithms: [algorithm],
      typ: "JWT",
      issuer: "cdp",
      subject: id,
      requiredClaims: ["nbf", "exp"],
    });
    if (protectedHeader.kid !== id) throw new Error("the JWT's kid is not the key's id");
    const { nonce } = protectedHeader;
    if (typeof nonce !== "string" || nonce === "") throw new Error("the JWT's header has no nonce");
    const uri = `${request.method ?? ""} 127.0.0.1:${request.socket.localPort ?? ""}${request.url ?? ""}`;
    if (!Array.isArray(payload.uris) || !payload.uris.includes(uri)) {
      throw new Error(`the JWT's uris do not include "${uri}"`);
    }
  };
  return { id, secret, guard };
}

interface ApiKey {
  algorithm: string;
  publicKey: KeyObject;
  secret: string;
}

function ed25519Key(): ApiKey {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  // Both DER forms end with the raw 32 bytes.
  const seed = privateKey.export({ format: "der", type: "pkcs8" }).subarray(-32);
  const point = publicKey.export({ format: "der", type: "spki" }).subarray(-32);
  return { algorithm: "EdDSA", publicKey, secret: Buffer.concat([seed, point]).toString("base64") };
}

function es256Key(): ApiKey {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const secret = privateKey.export({ format: "pem", type: "pkcs8" }).toString();
  return { algorithm: "ES256", publicKey, secret };
}

function bearer(request: IncomingMessage): string {
  const token = /^Bearer (.+)$/.exec(request.headers.authorization ?? "")?.[1];
  if (!token) throw new Error("no bearer token");
  return token;
}
