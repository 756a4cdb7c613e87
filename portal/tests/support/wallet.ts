// A stand-in for a wallet extension. It announces itself by EIP-6963, and signs with viem's own code.

import { secp256k1 } from "@noble/curves/secp256k1.js";
import type { Page } from "playwright-core";
import { bytesToHex, hashMessage, hexToBytes, type Hex } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";

export class TestWallet {
  /** Each signature of the key message that it gave. */
  readonly keySignatures: string[] = [];
  /** The primary type of each EIP-712 message that it signed. */
  readonly signed: string[] = [];
  /** Methods that its user declines. */
  declines: string[] = [];
  /** It never signs a text the same way twice. */
  randomises = false;
  private chain = 1;
  readonly key: Hex;
  private readonly account;

  constructor(key: string = generatePrivateKey()) {
    this.key = `0x${key.replace(/^0x/, "")}`;
    this.account = privateKeyToAccount(this.key);
  }

  get address() {
    return this.account.address.toLowerCase();
  }

  /** Before the page is loaded. `walletEvent(name, value)` in the page then calls its listeners. */
  async install(page: Page) {
    await page.exposeFunction("askWallet", (method: string, params: any[]) => this.answer(method, params));
    await page.addInitScript(() => {
      const host = window as any;
      const listeners = new Map<string, (value: unknown) => void>();
      host.walletEvent = (name: string, value: unknown) => listeners.get(name)?.(value);
      const provider = {
        on: (name: string, listener: (value: unknown) => void) => listeners.set(name, listener),
        removeListener: (name: string) => listeners.delete(name),
        async request({ method, params }: any) {
          const { result, error } = await host.askWallet(method, params);
          if (error) throw error;
          return result;
        },
      };
      const icon = `data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1" fill="orange"/></svg>`;
      const detail = { info: { uuid: "1", name: "Test Wallet", icon, rdns: "test.wallet" }, provider };
      addEventListener("eip6963:requestProvider", () =>
        dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail })),
      );
    });
  }

  private async answer(method: string, params: any[]) {
    if (this.declines.includes(method))
      return { error: { code: 4001, message: "User rejected the request." } };
    switch (method) {
      case "eth_requestAccounts":
        return { result: [this.account.address] };
      case "eth_chainId":
        return { result: `0x${this.chain.toString(16)}` };
      case "wallet_switchEthereumChain":
        this.chain = Number(params[0].chainId);
        return { result: null };
      case "personal_sign":
        this.keySignatures.push(await this.signText(params[0]));
        return { result: this.keySignatures.at(-1) };
      case "eth_signTypedData_v4": {
        const typed = JSON.parse(params[1]);
        if ((typed.domain.chainId ?? this.chain) !== this.chain) {
          return { error: { code: -32603, message: "The chainId must match the active one." } };
        }
        this.signed.push(typed.primaryType);
        return { result: await this.account.signTypedData(typed) };
      }
      default:
        return { error: { code: 4200, message: `${method} is not supported.` } };
    }
  }

  private async signText(raw: Hex) {
    if (!this.randomises) return this.account.signMessage({ message: { raw } });
    const options = { prehash: false, format: "recovered", extraEntropy: true } as const;
    const signature = secp256k1.sign(hexToBytes(hashMessage({ raw })), hexToBytes(this.key), options);
    return bytesToHex(Uint8Array.of(...signature.subarray(1), 27 + signature[0]));
  }
}
