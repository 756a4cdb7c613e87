// Whether the money is real, and where it goes.

import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { tokenOf } from "styx-client/internal/pay";
import { getAddress } from "viem";

import { Notice } from "../../ui/states";

export function networkName(info: Api["ServerInfo"]): string {
  const token = tokenOf(info);
  if (!token) return "Unknown";
  if (info.payments === "sandbox") return `Play money, signed for as on ${token.label}`;
  return `${token.label} (${token.isTest ? "test USDC" : "real USDC"})`;
}

/** In full, since a look-alike matches at its ends. */
export function WholeAddress({ value }: { value: string }): ReactNode {
  return <code translate="no">{getAddress(value)}</code>;
}

export function Terms({ info }: { info: Api["ServerInfo"] }): ReactNode {
  const token = tokenOf(info);
  if (!token) {
    return (
      <Notice tone="bad" title="This page does not trust the server's network">
        It asks for payment on {info.network}, so no top-up or withdrawal is signed here.
      </Notice>
    );
  }
  if (info.payments === "sandbox") {
    return (
      <Notice tone="warn" title="This is play money">
        The server is a sandbox. It gives each wallet 100 USDC that are worth nothing.
      </Notice>
    );
  }
  if (!token.isTest) return null;
  return (
    <Notice tone="warn" title="This is a test network">
      The server takes test USDC on {token.label}, which is worth nothing.
    </Notice>
  );
}
