// Amounts, addresses and text to copy.

import { Check, Copy } from "lucide-react";
import { useState, type ReactNode } from "react";
import { formatUsdc } from "styx-client/internal/money";

import { shorten } from "./format";
import { toast } from "./toast";

/** An amount in millionths. */
export function Money({ amount }: { amount: bigint | string }): ReactNode {
  return (
    <span className="figure">
      {formatUsdc(amount)} <span className="unit">USDC</span>
    </span>
  );
}

export function CopyButton({ text, what }: { text: string; what: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 2_000);
    } catch {
      toast("The browser does not let this page copy. Select the text instead.");
    }
  };
  return (
    <button
      type="button"
      className="quiet small"
      aria-label={copied ? "Copied" : `Copy ${what}`}
      onClick={() => void copy()}
    >
      {copied ? <Check aria-hidden /> : <Copy aria-hidden />}
    </button>
  );
}

/** An address or a hash, shortened. */
export function Address({ value, what = "the address" }: { value: string; what?: string }): ReactNode {
  return (
    <span className="address">
      <code title={value}>{shorten(value)}</code>
      <CopyButton text={value} what={what} />
    </span>
  );
}

/** A command or a code, whole. */
export function Snippet({ text, what }: { text: string; what: string }): ReactNode {
  return (
    <div className="snippet">
      <pre tabIndex={0} role="group" aria-label={what} translate="no">
        {text}
      </pre>
      <CopyButton text={text} what={what} />
    </div>
  );
}

/** What somebody wrote, as they wrote it. */
export function Written({ children }: { children: string }): ReactNode {
  return (
    <p className="written" dir="auto">
      {children}
    </p>
  );
}
