// Buying credit and withdrawing it, so that a retry never moves money twice.

import { getAddress } from "viem/utils";

import type { Api } from "./api.js";
import { hasCode, StyxError } from "./errors.js";
import { body } from "./http.js";
import { formatUsdc } from "./money.js";
import { isSpent, Purchase, tokenOf } from "./pay.js";
import { addressing, serverInfo, type Session } from "./session.js";
import * as signed from "./signed.js";

/** The server's limits, in millionths. They are checked here to spare a wallet's prompt. */
const MIN_TOP_UP = 1_000n;
export const MIN_WITHDRAWAL = 1_000_000n;

export interface Transfer {
  amount: bigint;
  to: string;
}

/** Reads the address that a withdrawal is to go to, and gives it with its EIP-55 checksum. */
export function parseDestination(typed: string, info: Api["ServerInfo"]): string {
  const text = typed.trim();
  const refuse = (why: string) => new StyxError("invalid_address", why);
  if (!/^0x[0-9a-fA-F]{40}$/.test(text)) throw refuse("An address is 0x and 40 hex digits.");
  const address = getAddress(text.toLowerCase());
  if (/[a-f]/.test(text) && /[A-F]/.test(text) && text !== address) {
    throw refuse("This address fails its checksum, so it may have a typo. Copy it again.");
  }
  const sinks = [`0x${"0".repeat(40)}`, tokenOf(info)?.address, info.pay_to];
  if (sinks.some((sink) => sink?.toLowerCase() === address.toLowerCase())) {
    throw refuse("Money sent to the zero address, to USDC's contract or to the treasury would be lost.");
  }
  return address;
}

export function checkWithdrawable(amount: bigint, credit: bigint): void {
  const refuse = (why: string) => new StyxError("invalid_amount", why);
  if (amount < MIN_WITHDRAWAL) throw refuse(`The least withdrawal is ${formatUsdc(MIN_WITHDRAWAL)} USDC.`);
  if (amount > credit) throw refuse(`Your credit is only ${formatUsdc(credit)} USDC.`);
}

export function isOpen({ state }: Api["Payout"]): boolean {
  return state !== "paid" && state !== "cancelled";
}

const cashiers = new WeakMap<Session, Cashier>();

/** Keeps each attempt until its outcome is known. It lasts as long as its session, whatever is closed meanwhile. */
export class Cashier {
  private readonly topUps = new Map<bigint, Purchase<unknown>>();
  private readonly withdrawals = new Map<string, Api["Signed_Withdrawal"]>();

  private constructor(private readonly session: Session) {}

  static of(session: Session): Cashier {
    const cashier = cashiers.get(session) ?? new Cashier(session);
    cashiers.set(session, cashier);
    return cashier;
  }

  /** The amounts of the top-ups that were signed, and got no answer. */
  get unansweredTopUps(): bigint[] {
    return [...this.topUps].filter(([, purchase]) => purchase.isSigned).map(([amount]) => amount);
  }

  isUnanswered(transfer: Transfer): boolean {
    return this.withdrawals.has(nameOf(transfer));
  }

  async topUp(amount: bigint): Promise<void> {
    if (amount < MIN_TOP_UP) {
      throw new StyxError("invalid_amount", `The least top-up is ${formatUsdc(MIN_TOP_UP)} USDC.`);
    }
    const request = (headers: Record<string, string>) =>
      this.session.http.POST("/v1/styx/credit", { headers, body: { amount: amount.toString() } });
    const purchase = this.topUps.get(amount) ?? new Purchase(this.session, amount, request);
    this.topUps.set(amount, purchase);
    try {
      await purchase.make("wallet");
      this.topUps.delete(amount);
    } catch (error) {
      if (isSpent(error)) this.topUps.delete(amount);
      throw error;
    }
  }

  async withdraw(transfer: Transfer): Promise<Api["Payout"]> {
    const name = nameOf(transfer);
    const request = this.withdrawals.get(name) ?? (await this.sign(transfer));
    this.withdrawals.set(name, request);
    try {
      const payout = await body(this.session.http.POST("/v1/styx/withdrawals", { body: request }));
      this.withdrawals.delete(name);
      return payout;
    } catch (error) {
      // The server gives these only for a message that it has not taken. Other errors say nothing of an earlier try.
      if (hasCode(error, "invalid_request", "insufficient_credit", "withdrawal_conflict"))
        this.withdrawals.delete(name);
      throw error;
    }
  }

  private async sign({ amount, to }: Transfer): Promise<Api["Signed_Withdrawal"]> {
    const { wallet, owner, url } = this.session;
    if (!wallet) throw new StyxError("forbidden", "Only your wallet can withdraw.");
    const terms = { owner, to: to.toLowerCase(), amount: amount.toString() };
    const message = { ...terms, ...addressing(url, await serverInfo(url)) };
    return { message, signature: await wallet.signTyped(signed.withdrawal(message)) };
  }
}

function nameOf({ amount, to }: Transfer): string {
  return `${amount} to ${to.toLowerCase()}`;
}
