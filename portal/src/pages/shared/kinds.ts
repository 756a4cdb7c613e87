import { formatWord } from "../../ui/format";

/** Those whose own word would not say what happened. */
const NAMES = new Map([
  ["purchase", "Market purchase"],
  ["sale", "Market sale"],
  ["refund", "Purchase refunded"],
  ["dispute", "Dispute fee"],
  ["dispute_refund", "Dispute fee returned"],
  ["dispute_fee", "Dispute fee kept"],
  ["bond", "Bond posted"],
  ["bond_return", "Bond returned"],
  ["slash", "Bond slashed"],
  ["recovery", "Reversed payment made good"],
  ["lethe_query", "Lethe search"],
  ["lethe_publish", "Lethe publishing fee"],
  ["lethe_income", "Lethe earnings"],
  ["lethe_commission", "Lethe commission"],
]);

/** What a kind of line in the ledger is called. */
export function kindName(kind: string): string {
  return NAMES.get(kind) ?? formatWord(kind);
}
