// Sealing Lethe's entries as the server does, under the keys that its registry hands to a golem.

import * as crypto from "node:crypto";

export const DOMAINS = ["dex-lp", "gas", "governance", "lending", "risk", "yield"];
const VERSION = Buffer.of(1);
const NONCE = Buffer.alloc(12);

const derive = (secret, salt, info) => Buffer.from(crypto.hkdfSync("sha256", secret, salt, info, 32));

function unwrap(privateKey, ours, { domain, epoch, wrapped }) {
  const bytes = Buffer.from(wrapped.replace(/^0x/, ""), "hex");
  const [theirs, sealed, tag] = [bytes.subarray(1, 33), bytes.subarray(33, 65), bytes.subarray(65)];
  const key = { kty: "OKP", crv: "X25519", x: theirs.toString("base64url") };
  const shared = crypto.diffieHellman({
    privateKey,
    publicKey: crypto.createPublicKey({ key, format: "jwk" }),
  });
  const number = Buffer.alloc(4);
  number.writeUInt32BE(epoch);
  const info = Buffer.concat([Buffer.from("styx/v1/lethe/domain"), number, Buffer.from(domain)]);
  const cipher = crypto.createDecipheriv(
    "aes-256-gcm",
    derive(shared, Buffer.concat([theirs, ours]), info),
    NONCE,
  );
  return Buffer.concat([cipher.setAuthTag(tag).update(sealed), cipher.final()]);
}

/** Gives a function from an entry's domain, id and text to its sealed bytes. */
export async function sealerOf(server, golem) {
  const { privateKey, publicKey } = crypto.generateKeyPairSync("x25519");
  const ours = Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url");
  const { reply } = await server.call(
    golem,
    "lethe/keys",
    { public_key: `0x${ours.toString("hex")}` },
    "PUT",
  );
  const keys = new Map(reply.keys.map((key) => [key.domain, unwrap(privateKey, ours, key)]));
  return (domain, id, text) => {
    const salt = crypto.randomBytes(16);
    const cipher = crypto.createCipheriv(
      "aes-256-gcm",
      derive(keys.get(domain), salt, "styx/v1/lethe/text"),
      NONCE,
    );
    cipher.setAAD(Buffer.from(id.replaceAll("-", ""), "hex"));
    return Buffer.concat([VERSION, salt, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  };
}
