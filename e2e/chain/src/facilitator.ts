import { randomBytes } from "node:crypto";
import type { x402Facilitator } from "@x402/core/facilitator";
import type { PaymentPayload, PaymentRequirements, SettleResponse } from "@x402/core/types";
import { toHex, type Hex } from "viem";
import { z } from "zod";
import type { Guard } from "./auth.js";
import { badGateway, messageOf, reply, type Exchange } from "./http.js";
import { signedTransfer, type SignedTransfer } from "./schemas.js";
import type { Usdc } from "./usdc.js";

export const fault = z.enum([
  "lose_reply",
  "lose_request",
  "hang",
  "pending",
  "lie",
  "empty_wallet",
  "front_run",
  "withhold",
]);

/** Only the envelope is checked here: judging the payment is the official code's job. */
const isObject = (value: unknown) => typeof value === "object" && value !== null;
const envelope = z.object({
  paymentPayload: z.custom<PaymentPayload>(isObject),
  paymentRequirements: z.custom<PaymentRequirements>(isObject),
});

type Payment = z.output<typeof envelope>;

/** The official facilitator behind HTTP, with the ways in which a hosted one goes wrong. */
export class Facilitator {
  down = false;
  guard: Guard | undefined;
  /** Each /settle that is let in takes the oldest. */
  readonly faults: z.output<typeof fault>[] = [];
  private readonly requests: { route: string; body: unknown }[] = [];
  private readonly withheld: SignedTransfer[] = [];

  constructor(
    private readonly official: x402Facilitator,
    private readonly usdc: Usdc,
  ) {}

  async handle({ request, response, body }: Exchange): Promise<void> {
    const route = `${request.method ?? ""} ${request.url ?? ""}`;
    const takesPayment = route === "POST /verify" || route === "POST /settle";
    if (takesPayment) this.requests.push({ route, body });
    if (this.down) {
      badGateway(response);
      return;
    }
    try {
      await this.guard?.(request);
    } catch (error) {
      reply(response, 401, { error: messageOf(error) });
      return;
    }

    const payment = envelope.safeParse(body).data;
    if (route === "GET /supported") {
      reply(response, 200, this.official.getSupported());
    } else if (!takesPayment) {
      reply(response, 404, { error: `no route ${route}` });
    } else if (!payment) {
      reply(response, 400, { error: "expected JSON with paymentPayload and paymentRequirements" });
    } else if (route === "POST /verify") {
      reply(response, 200, await this.official.verify(payment.paymentPayload, payment.paymentRequirements));
    } else {
      const outcome = await this.settle(payment);
      if (outcome === "disconnect") response.destroy();
      else if (outcome !== "silence") reply(response, 200, outcome);
    }
  }

  /** Submits every withheld payment in one transaction. */
  release(): Promise<Hex> {
    return this.usdc.submit(this.withheld.splice(0));
  }

  async seen() {
    // Imported on first use, since its schema validator is slow to load.
    const { extractDiscoveryInfo } = await import("@x402/extensions/bazaar");
    const settles = this.requests.filter(({ route }) => route === "POST /settle");
    return {
      verify: this.requests.length - settles.length,
      settle: settles.length,
      bodies: this.requests.map(({ body }) => body).filter((body) => body !== undefined),
      discovered: settles.flatMap(({ body }) => {
        try {
          const { paymentPayload, paymentRequirements } = envelope.parse(body);
          return extractDiscoveryInfo(paymentPayload, paymentRequirements, true) ?? [];
        } catch (error) {
          console.warn(`discovery failed: ${messageOf(error)}`);
          return [];
        }
      }),
    };
  }

  private async settle(payment: Payment): Promise<SettleResponse | "disconnect" | "silence"> {
    const settle = () => this.official.settle(payment.paymentPayload, payment.paymentRequirements);
    const transfer = () => signedTransfer.parse(payment.paymentPayload.payload);
    switch (this.faults.shift()) {
      case undefined:
        return settle();
      case "lose_reply":
        await settle();
        return "disconnect";
      case "lose_request":
        return "disconnect";
      case "hang":
        await settle();
        return "silence";
      case "pending":
        return { ...(await settle()), success: false, errorReason: "settlement_pending" };
      case "lie":
        return {
          success: true,
          transaction: toHex(randomBytes(32)),
          network: payment.paymentRequirements.network,
          payer: transfer().authorization.from,
        };
      case "empty_wallet":
        await this.usdc.burn(transfer().authorization.from);
        return settle();
      case "front_run":
        await this.usdc.submit([transfer()]);
        return settle();
      case "withhold":
        this.withheld.push(transfer());
        return "disconnect";
    }
  }
}
