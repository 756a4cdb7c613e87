// The clients are imported on first use, so that tests which never call them start sooner.

import type { ClientEvmSigner } from "@x402/evm";
import { hashTypedData, publicActions, type HashTypedDataParameters } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import type { Signer } from "x402-fetch";
import { z } from "zod";
import type { Chain } from "./chain.js";
import { messageOf } from "./http.js";
import { bytes32 } from "./schemas.js";
import { SmartWallet } from "./smart-wallet.js";

/** 1 USDC, which is also the v2 client's own limit. */
const V1_MAX_MICRO_USDC = 1_000_000n;

export const payRequest = z.object({
  client: z.enum(["v1", "v2"]),
  key: bytes32,
  smart: z.boolean().default(false),
  url: z.string().regex(/^http:\/\/127\.0\.0\.1:\d+([/?]|$)/, "expected a URL on http://127.0.0.1:PORT"),
  method: z.string().default("POST"),
  headers: z.record(z.string()).default({}),
  body: z.string().optional(),
  body_base64: z.string().base64().optional(),
  payment_id: z.string().optional(),
});

type PayRequest = z.output<typeof payRequest>;

interface Client {
  fetch: (url: string, init: RequestInit) => Promise<Response>;
  receiptHeader: string;
  decodeReceipt: (header: string) => unknown;
}

/** Makes one request through an official client, which pays if it is asked to. */
export async function pay(chain: Chain, request: PayRequest): Promise<object> {
  let sent: Record<string, string> = {};
  const recordingFetch: typeof fetch = (input, init) => {
    const outgoing = new Request(input, init);
    sent = Object.fromEntries(outgoing.headers);
    return fetch(outgoing);
  };
  const client = await (request.client === "v1" ? v1Client : v2Client)(chain, request, recordingFetch);
  try {
    const response = await client.fetch(request.url, {
      method: request.method,
      headers: request.headers,
      body: request.body_base64 === undefined ? request.body : Buffer.from(request.body_base64, "base64"),
      // A redirect could lead off this machine.
      redirect: "manual",
    });
    const receipt = response.headers.get(client.receiptHeader);
    const body = Buffer.from(await response.arrayBuffer());
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: body.toString(),
      body_base64: body.toString("base64"),
      sent,
      receipt: receipt === null ? null : client.decodeReceipt(receipt),
    };
  } catch (error) {
    return { threw: messageOf(error) };
  }
}

async function v1Client(chain: Chain, request: PayRequest, send: typeof fetch): Promise<Client> {
  if (request.smart || request.payment_id !== undefined)
    throw new Error("smart and payment_id need client v2");
  const { wrapFetchWithPayment, decodeXPaymentResponse } = await import("x402-fetch");
  const signer = chain.wallet(request.key).extend(publicActions) as Signer;
  return {
    fetch: wrapFetchWithPayment(send, signer, V1_MAX_MICRO_USDC),
    receiptHeader: "x-payment-response",
    decodeReceipt: decodeXPaymentResponse,
  };
}

async function v2Client(chain: Chain, request: PayRequest, send: typeof fetch): Promise<Client> {
  const { wrapFetchWithPayment, decodePaymentResponseHeader, x402Client } = await import("@x402/fetch");
  const { ExactEvmScheme } = await import("@x402/evm/exact/client");
  const scheme = new ExactEvmScheme(await v2Signer(chain, request));
  const client = new x402Client().register(chain.network.caip2, scheme);
  if (request.payment_id !== undefined) {
    const { appendPaymentIdentifierToExtensions } = await import("@x402/extensions/payment-identifier");
    client.onBeforePaymentCreation(({ paymentRequired }) => {
      appendPaymentIdentifierToExtensions(paymentRequired.extensions ?? {}, request.payment_id);
      return Promise.resolve();
    });
  }
  return {
    fetch: wrapFetchWithPayment(send, client),
    receiptHeader: "payment-response",
    decodeReceipt: decodePaymentResponseHeader,
  };
}

async function v2Signer(chain: Chain, { key, smart }: PayRequest): Promise<ClientEvmSigner> {
  if (!smart) return privateKeyToAccount(key);
  const wallet = await SmartWallet.of(chain, key);
  return {
    address: wallet.address,
    signTypedData: (data) => wallet.sign(hashTypedData(data as HashTypedDataParameters)),
  };
}
