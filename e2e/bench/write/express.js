// The peer: the official x402 middleware, as its README sets it up, before a handler that stores nothing.
//
//   node express.js FACILITATOR_URL

import { HTTPFacilitatorClient } from "@x402/core/server";
import { ExactEvmScheme } from "@x402/evm/exact/server";
import { paymentMiddleware, x402ResourceServer } from "@x402/express";
import express from "express";

import { serve } from "../lib/serve.js";
import { NETWORK } from "./chain.js";

const facilitator = new HTTPFacilitatorClient({ url: process.argv[2] });
const accepts = { scheme: "exact", price: "$0.001", network: NETWORK, payTo: `0x${"22".repeat(20)}` };

const app = express();
app.use(
  paymentMiddleware(
    { "POST /v1/styx/entries": { accepts } },
    new x402ResourceServer(facilitator).register(NETWORK, new ExactEvmScheme()),
  ),
);
app.post("/v1/styx/entries", express.raw(), (request, response) => {
  response.status(201).json({ size: request.body.length });
});
serve(app);
