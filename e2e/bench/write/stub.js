// A facilitator that checks no signature and settles at once, and at /rpc the chain that it settles on.

import { serveJson } from "../lib/serve.js";
import { methods, NETWORK, transfer } from "./chain.js";

const routes = {
  "/supported": () => ({
    kinds: [{ x402Version: 2, scheme: "exact", network: NETWORK }],
    extensions: [],
    signers: {},
  }),

  "/verify": ({ paymentPayload }) => ({ isValid: true, payer: paymentPayload.payload.authorization.from }),

  "/settle"({ paymentPayload }) {
    const { authorization } = paymentPayload.payload;
    const transaction = transfer(authorization);
    const outcome = transaction
      ? { success: true, transaction }
      : { success: false, transaction: "", errorReason: "nonce_already_used" };
    return { ...outcome, network: NETWORK, payer: authorization.from };
  },

  "/rpc": ({ id, method, params }) => ({ jsonrpc: "2.0", id, result: methods[method](...params) }),
};

serveJson((path, body) => routes[path](body));
