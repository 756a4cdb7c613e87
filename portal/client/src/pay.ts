// Priced requests: from the owner's credit, or by x402 from its wallet.

import { base64 } from "@scure/base";
import { getAddress } from "viem/utils";

import type { Api } from "./api.js";
import { randomBytes, toHex, utf8 } from "./bytes.js";
import { hasCode, StyxError } from "./errors.js";
import { Refusal } from "./http.js";
import { formatUsdc } from "./money.js";
import type { Session } from "./session.js";
import { fields } from "./signed.js";
import type { Signer } from "./signer.js";

export interface Token {
  /** The network, as people name it. */
  label: string;
  chainId: number;
  address: string;
  /** Of its EIP-712 domain, whose version is 2. */
  name: string;
  isTest: boolean;
}

/** The only tokens that are signed for, whatever a server offers. */
const TOKENS: Token[] = [
  {
    label: "Base",
    chainId: 8453,
    address: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
    name: "USD Coin",
    isTest: false,
  },
  {
    label: "Base Sepolia",
    chainId: 84532,
    address: "0x036CbD53842c5426634e7929541eC2318f3dCF7e",
    name: "USDC",
    isTest: true,
  },
];

/** The slowest upload that a server waits for takes under three hours. */
const MAX_OFFER_SECONDS = 86_400;
/** How often, and at most how long each time, to wait for a payment whose outcome is not known yet. */
const WAITS = 12;
const MAX_WAIT_SECONDS = 10;

interface Offer {
  scheme: string;
  network: string;
  amount: string;
  asset: string;
  payTo: string;
  maxTimeoutSeconds: number;
}

/** `null` for a server that is free, on a network that we do not know, or calling real money play. */
export function tokenOf({ network, payments }: Api["ServerInfo"]): Token | null {
  const token = TOKENS.find(({ chainId }) => network === `eip155:${chainId}`);
  return token && (token.isTest || payments === "x402") ? token : null;
}

function findOffer(unpaid: Response, suits: (offer: Offer) => boolean): Offer | undefined {
  try {
    const header = base64.decode(unpaid.headers.get("payment-required") ?? "");
    return (JSON.parse(new TextDecoder().decode(header)) as { accepts: Offer[] }).accepts.find(suits);
  } catch {
    // A challenge that cannot be read offers nothing.
    return undefined;
  }
}

function offerIn(unpaid: Response, info: Api["ServerInfo"], token: Token, price: bigint): Offer {
  const offer = findOffer(
    unpaid,
    (offer) =>
      offer.scheme === "exact" &&
      offer.network === info.network &&
      offer.asset.toLowerCase() === token.address.toLowerCase() &&
      offer.amount === price.toString() &&
      offer.payTo.toLowerCase() === info.pay_to &&
      offer.maxTimeoutSeconds <= MAX_OFFER_SECONDS,
  );
  if (offer) return offer;
  const why = `Styx's offer is not ${formatUsdc(price)} USDC on ${token.label} to its treasury. Nothing was paid.`;
  throw new StyxError("untrusted", why);
}

/** Whether a purchase's payment is used up, so that only a new purchase can go on. */
export function isSpent(error: unknown): boolean {
  return hasCode(error, "payment_used", "payment_credited");
}

/** `either` is credit if that suffices, and else the wallet. */
export type Means = "credit" | "wallet" | "either";

/** A session, or a wallet that pays without one. */
export type Payer = Pick<Session, "info" | "wallet" | "now">;

/** One request at a price that its user has seen. However often it is made, it is paid for at most once. */
export class Purchase<T> {
  private readonly key = toHex(randomBytes(32));
  private readonly nonce = toHex(randomBytes(32));
  private payment: string | undefined;

  /** `request` makes the call, with the headers that it is given. */
  constructor(
    private readonly payer: Payer,
    readonly price: bigint,
    private readonly request: (headers: Record<string, string>) => Promise<T>,
  ) {}

  /** A payment has been sent and not refused, so the money may have moved. */
  get isSigned(): boolean {
    return this.payment !== undefined;
  }

  /** How the last try was to be paid, if nobody knows what came of it. The next one finishes it, by those means. */
  unanswered: Means | null = null;

  async make(chosen: Means): Promise<T> {
    const means = this.unanswered ?? chosen;
    try {
      return await this.attempt(means);
    } catch (error) {
      const isUnknown =
        hasCode(error, "unreachable") || (error instanceof Refusal && error.response.status >= 500);
      // A try that was turned away at the door says nothing of the one before.
      const isUnheard = this.unanswered !== null && hasCode(error, "rate_limited");
      this.unanswered = isUnknown || isUnheard || (this.isSigned && !isSpent(error)) ? means : null;
      throw error;
    }
  }

  private async attempt(means: Means): Promise<T> {
    try {
      return await this.send(means === "wallet" || this.isSigned ? 0n : this.price);
    } catch (error) {
      const { wallet } = this.payer;
      if (!(error instanceof Refusal) || error.response.status !== 402) throw error;
      if (means === "credit" || !wallet) {
        throw new StyxError("insufficient_credit", `Your credit cannot pay ${formatUsdc(this.price)} USDC.`);
      }
      this.payment = await this.sign(wallet, error.response);
      return this.send(0n);
    }
  }

  private async send(fromCredit: bigint): Promise<T> {
    const headers = {
      "Idempotency-Key": this.key,
      "Styx-Max-Charge": fromCredit.toString(),
      ...(this.payment && { "PAYMENT-SIGNATURE": this.payment }),
    };
    for (let waits = 0; ; waits++) {
      try {
        return await this.request(headers);
      } catch (error) {
        if (hasCode(error, "payment_refused")) this.payment = undefined;
        if (!(error instanceof Refusal) || error.code !== "payment_pending" || waits === WAITS) throw error;
        const seconds = Math.min(Number(error.response.headers.get("retry-after")) || 1, MAX_WAIT_SECONDS);
        await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
      }
    }
  }

  private async sign(wallet: Signer, unpaid: Response): Promise<string> {
    const token = tokenOf(this.payer.info);
    if (!token)
      throw new StyxError("untrusted", "Styx asks to be paid on a network that this client does not trust.");
    const offer = offerIn(unpaid, this.payer.info, token, this.price);
    const authorization = {
      from: getAddress(wallet.address),
      to: getAddress(offer.payTo),
      value: offer.amount,
      validAfter: "0",
      validBefore: String(Math.floor(this.payer.now() / 1000) + offer.maxTimeoutSeconds),
      nonce: this.nonce,
    };
    const signature = await wallet.signTyped({
      domain: { name: token.name, version: "2", chainId: token.chainId, verifyingContract: token.address },
      types: {
        EIP712Domain: fields("string name,string version,uint256 chainId,address verifyingContract"),
        TransferWithAuthorization: fields(
          "address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce",
        ),
      },
      primaryType: "TransferWithAuthorization",
      message: authorization,
    });
    return base64.encode(
      utf8(JSON.stringify({ x402Version: 2, accepted: offer, payload: { signature, authorization } })),
    );
  }
}
