// Owners and golems, made through the TypeScript client.

import { randomBytes } from "node:crypto";

import { Cashier } from "../../../portal/client/src/credit.ts";
import { publicKeyOfSecret } from "../../../portal/client/src/ecdsa.ts";
import { enterBySigner } from "../../../portal/client/src/enter.ts";
import { body, httpFor } from "../../../portal/client/src/http.ts";
import { seal } from "../../../portal/client/src/sealed/seal.ts";
import { addressing, serverInfo } from "../../../portal/client/src/session.ts";
import { signIn } from "../../../portal/client/src/signed.ts";
import { keySigner } from "../../../portal/client/src/signer.ts";
import { makeRoot, openAccount } from "../../../portal/client/src/unlock.ts";

/** In millionths of a USDC: more than any run spends. */
const ALLOWANCE = 1_000_000_000_000n;
const NO_STORE = { getItem: () => null, setItem() {}, removeItem() {} };

export async function newOwner(url) {
  const wallet = keySigner(randomBytes(32));
  const { session, memory } = await enterBySigner(url, wallet, NO_STORE);
  const account = await openAccount(session, await makeRoot(session, memory), memory);
  return { wallet, session, account, buyCredit: (amount) => Cashier.of(session).topUp(amount) };
}

/** The body of a request for a session. */
export async function signedSignIn(url, owner, signer) {
  const message = { owner, ...addressing(url, await serverInfo(url)) };
  return { message, signature: await signer.signTyped(signIn(message)) };
}

/** Signs in, and gives what makes the headers for one request. */
export async function headersOf(url, owner, signer) {
  const signed = await signedSignIn(url, owner, signer);
  const { token } = await body(httpFor(url).POST("/v1/styx/sessions", { body: signed }));
  return () => ({ authorization: `Bearer ${token}`, "idempotency-key": randomBytes(16).toString("hex") });
}

/** Enrols a golem, and signs it in. */
export async function newGolem(url, { wallet, account }, name) {
  const secret = randomBytes(32);
  const [publicKey, signer] = [publicKeyOfSecret(secret), keySigner(secret)];
  await account.enrol({ name, publicKey, golem: signer.address }, { allowance: ALLOWANCE });
  let sequence = 0;
  return {
    headers: await headersOf(url, wallet.address, signer),
    /** An object of that type, whose content is that many random bytes. */
    seal(type, bytes) {
      const about = { type, sequence: ++sequence, previous: null, sealed_at: Date.now() };
      return seal(randomBytes(bytes), about, account.keys, signer);
    },
  };
}
