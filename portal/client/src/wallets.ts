// Browser wallets: finding them by EIP-6963, and asking them by EIP-1193.

import { toHex, utf8, type Hex } from "./bytes.js";
import { StyxError } from "./errors.js";
import { locked, type Signer } from "./signer.js";

export interface Provider {
  request(call: { method: string; params?: unknown[] }): Promise<unknown>;
  on?(event: string, listener: (value: unknown) => void): void;
  removeListener?(event: string, listener: (value: unknown) => void): void;
}

export interface Wallet {
  info: { uuid: string; name: string; icon: string };
  provider: Provider;
}

const USER_REFUSED = 4001;
const UNKNOWN_CHAIN = 4902;

/** Calls `found` with all the wallets so far, whenever one announces itself. Gives the way to stop. */
export function watchWallets(found: (wallets: Wallet[]) => void): () => void {
  const wallets = new Map<string, Wallet>();
  const listener = (event: Event) => {
    const { info, provider } = (event as CustomEvent<Partial<Wallet> | null>).detail ?? {};
    if (typeof info?.name !== "string" || !provider) return;
    found([...wallets.set(info.uuid, { info, provider }).values()]);
  };
  addEventListener("eip6963:announceProvider", listener);
  dispatchEvent(new Event("eip6963:requestProvider"));
  return () => removeEventListener("eip6963:announceProvider", listener);
}

async function ask({ info, provider }: Wallet, method: string, ...params: unknown[]): Promise<unknown> {
  try {
    return await provider.request({ method, params });
  } catch (error) {
    const { code, message } = (error ?? {}) as { code?: number; message?: string };
    if (code === USER_REFUSED) throw new StyxError("declined", `You declined in ${info.name}.`);
    if (code === UNKNOWN_CHAIN) {
      throw new StyxError("wallet", `${info.name} does not know this server's network. Add it there first.`);
    }
    throw new StyxError("wallet", `${info.name} says: ${message ?? "nothing"}`);
  }
}

function firstAddress(accounts: unknown): Hex | undefined {
  const first: unknown = Array.isArray(accounts) ? accounts[0] : undefined;
  return typeof first === "string" && /^0x[0-9a-f]{40}$/i.test(first)
    ? (first.toLowerCase() as Hex)
    : undefined;
}

/** Connects to a wallet's present account. `onLeave` is called if its user locks it or moves to another. */
export async function walletSigner(wallet: Wallet, onLeave: () => void): Promise<Signer> {
  const address = firstAddress(await ask(wallet, "eth_requestAccounts"));
  if (!address) throw new StyxError("wallet", `${wallet.info.name} has no account to offer.`);
  let forgotten = false;
  const changed = (accounts: unknown) => {
    if (firstAddress(accounts) !== address) onLeave();
  };
  wallet.provider.on?.("accountsChanged", changed);
  const sign = async (method: string, ...params: unknown[]) => {
    if (forgotten) throw locked();
    const signature = await ask(wallet, method, ...params);
    if (typeof signature === "string" && /^0x([0-9a-f]{2})+$/i.test(signature)) return signature;
    throw new StyxError("wallet", `${wallet.info.name} gave no signature.`);
  };
  return {
    address,
    signText: (text) => sign("personal_sign", toHex(utf8(text)), address),
    async signTyped(message) {
      // Wallets sign a message that names a chain only while they are on it.
      const chain = message.domain.chainId;
      if (chain !== undefined && Number(await ask(wallet, "eth_chainId")) !== chain) {
        await ask(wallet, "wallet_switchEthereumChain", { chainId: `0x${chain.toString(16)}` });
      }
      return sign("eth_signTypedData_v4", address, JSON.stringify(message));
    },
    forget() {
      forgotten = true;
      wallet.provider.removeListener?.("accountsChanged", changed);
    },
  };
}
