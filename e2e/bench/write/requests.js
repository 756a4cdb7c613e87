// Whole HTTP requests for Vault writes, made before any clock starts.

import { randomBytes } from "node:crypto";

import { fields } from "../../../portal/client/src/signed.ts";

const PATH = "/v1/styx/entries?ttl=7d";
const CONTENT_BYTES = 1024;
/** In seconds: past the end of any run. */
const PAYMENT_LIFE = 3600;

async function newWrite(golem) {
  const headers = { ...golem.headers(), "content-type": "application/octet-stream" };
  return { headers, body: await golem.seal("file", CONTENT_BYTES) };
}

/** What the server at `url` asks for one write. */
export async function offerOf(url, golem) {
  const { headers, body } = await newWrite(golem);
  const reply = await fetch(url + PATH, {
    method: "POST",
    headers: { ...headers, "styx-max-charge": 0 },
    body,
  });
  if (reply.status !== 402) throw new Error(`An unpaid write got ${reply.status}: ${await reply.text()}`);
  return JSON.parse(atob(reply.headers.get("payment-required"))).accepts[0];
}

async function payment(wallet, offer) {
  const authorization = {
    from: wallet.address,
    to: offer.payTo,
    value: offer.amount,
    validAfter: "0",
    validBefore: String(Math.floor(Date.now() / 1000) + PAYMENT_LIFE),
    nonce: `0x${randomBytes(32).toString("hex")}`,
  };
  const { name, version } = offer.extra;
  const signature = await wallet.signTyped({
    domain: { name, version, chainId: Number(offer.network.split(":")[1]), verifyingContract: offer.asset },
    types: {
      TransferWithAuthorization: fields(
        "address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce",
      ),
    },
    primaryType: "TransferWithAuthorization",
    message: authorization,
  });
  return btoa(JSON.stringify({ x402Version: 2, accepted: offer, payload: { signature, authorization } }));
}

export async function newWrites(golem, count) {
  const writes = [];
  while (writes.length < count) writes.push(await newWrite(golem));
  return writes;
}

/** The same writes, each with a payment of its own. */
export async function paying(writes, wallet, offer) {
  const paid = [];
  for (const { headers, body } of writes) {
    paid.push({ headers: { ...headers, "payment-signature": await payment(wallet, offer) }, body });
  }
  return paid;
}

export function onTheWire(url, writes) {
  const { host } = new URL(url);
  return writes.map(({ headers, body }) => {
    const lines = Object.entries({ host, ...headers, "content-length": body.length }).map((pair) =>
      pair.join(": "),
    );
    return Buffer.concat([Buffer.from([`POST ${PATH} HTTP/1.1`, ...lines, "", ""].join("\r\n")), body]);
  });
}
