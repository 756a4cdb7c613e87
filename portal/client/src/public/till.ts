// Paying for a program's calls, with nobody to show a price to.

import { StyxError } from "../errors.js";
import { formatUsdc } from "../money.js";
import { place, unansweredOrder, type Order } from "../orders.js";
import type { Session } from "../session.js";

/** In millionths. At a server's default prices it pays for a query, or for keeping 38 MB for 90 days. */
const DEFAULT_MAX_SPEND = 10_000n;

/** A number or a string could mean USDC or millionths, and one is a million times the other. */
export function checkAmount(maxSpend: unknown): void {
  if (typeof maxSpend === "bigint" && maxSpend >= 0n) return;
  throw new StyxError(
    "invalid_amount",
    'Give maxSpend as a bigint of millionths, such as parseUsdc("0.50").',
  );
}

export class Till {
  private readonly running = new Map<string, Promise<unknown>>();

  constructor(private readonly session: Session) {}

  /** Like calls at one time are one order. So is a call and its repeat, if its reply was lost. */
  async pay<T>(order: Order<T>, maxSpend = DEFAULT_MAX_SPEND): Promise<T> {
    checkAmount(maxSpend);
    const { price } = unansweredOrder(this.session, order.name) ?? order;
    if (price > maxSpend) {
      const why = `This costs ${formatUsdc(price)} USDC, and maxSpend is ${formatUsdc(maxSpend)}.`;
      throw new StyxError("over_max_spend", why);
    }
    const placed =
      (this.running.get(order.name) as Promise<T> | undefined) ??
      place(this.session, order, "either").finally(() => this.running.delete(order.name));
    this.running.set(order.name, placed);
    return placed;
  }
}
