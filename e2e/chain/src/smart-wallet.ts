import { encodeFunctionData, pad, parseAbi, serializeErc6492Signature, type Address, type Hex } from "viem";
import { privateKeyToAccount, type PrivateKeyAccount } from "viem/accounts";
import type { Chain } from "./chain.js";
import { WALLET_FACTORY } from "./networks.js";

/** The only length SmartWallet.sol accepts: its padding, then the owner's 65 bytes. */
const SIGNATURE_BYTES = 160 + 65;

const abi = parseAbi([
  "function walletOf(address) view returns (address)",
  "function deploy(address) returns (address)",
]);

/** A key's EIP-1271 wallet, deployed or not. */
export class SmartWallet {
  private constructor(
    private readonly chain: Chain,
    private readonly owner: PrivateKeyAccount,
    readonly address: Address,
  ) {}

  static async of(chain: Chain, key: Hex): Promise<SmartWallet> {
    const owner = privateKeyToAccount(key);
    const address = await chain.reader.readContract({
      address: WALLET_FACTORY,
      abi,
      functionName: "walletOf",
      args: [owner.address],
    });
    return new SmartWallet(chain, owner, address);
  }

  async deploy(): Promise<void> {
    await this.chain.transact((operator) =>
      operator.sendTransaction({ to: WALLET_FACTORY, data: this.deployment() }),
    );
  }

  /** Signs a digest, wrapping the signature by ERC-6492 until the wallet is deployed. */
  async sign(digest: Hex): Promise<Hex> {
    const signature = pad(await this.owner.sign({ hash: digest }), { size: SIGNATURE_BYTES });
    if (await this.chain.reader.getCode({ address: this.address })) return signature;
    return serializeErc6492Signature({ address: WALLET_FACTORY, data: this.deployment(), signature });
  }

  private deployment(): Hex {
    return encodeFunctionData({ abi, functionName: "deploy", args: [this.owner.address] });
  }
}
