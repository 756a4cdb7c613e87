import type { Hex } from "../bytes.js";
import { parseSecret } from "../codes.js";
import { enterBySecret, enterBySigner, type Entrance } from "../enter.js";
import { StyxError } from "../errors.js";
import { body } from "../http.js";
import { searchOrder } from "../lethe.js";
import type { Store } from "../memory.js";
import type { Signer } from "../signer.js";
import { walletSigner } from "../wallets.js";
import { bytesOf, Keeper } from "./keeper.js";
import { marketOf } from "./market.js";
import { Till } from "./till.js";
import type { Credential, SignInOptions, Styx } from "./types.js";
import { vaultOf } from "./vault.js";

const NO_STORAGE: Store = { getItem: () => null, setItem: () => undefined, removeItem: () => undefined };

/** As a sign-in names it: with no slash at its end. */
function serverAt(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url && /^https?:$/.test(url.protocol)) return url.origin + url.pathname.replace(/\/+$/, "");
  throw new StyxError("invalid_request", "Give the server's URL, such as http://127.0.0.1:8402.");
}

function accountSigner(account: Extract<Credential, { address: string }>): Signer {
  return {
    address: account.address.toLowerCase() as Hex,
    signText: (message) => account.signMessage({ message }),
    signTyped: (typed) => account.signTypedData(typed as never),
    forget: () => undefined,
  };
}

async function enter(url: string, credential: Credential, store: Store): Promise<Entrance> {
  if (typeof credential === "string") return enterBySecret(url, parseSecret(credential), store);
  // From JavaScript it may be anything, such as a variable that is not set.
  const given = Object(credential) as typeof credential;
  if ("signTypedData" in given && "address" in given) return enterBySigner(url, accountSigner(given), store);
  if (!("request" in given) || "signTypedData" in given) {
    const why =
      "Sign in with a private key or a recovery code as text, a viem account, or an EIP-1193 provider.";
    throw new StyxError("invalid_key", why);
  }
  let entrance: Entrance | null = null;
  const wallet = { info: { uuid: "", name: "Wallet", icon: "" }, provider: given };
  entrance = await enterBySigner(url, await walletSigner(wallet, () => entrance?.session.close()), store);
  return entrance;
}

/** Signs in as an owner. The session is renewed when it ends, until `close`. */
export async function signIn(
  url: string,
  credential: Credential,
  options: SignInOptions = {},
): Promise<Styx> {
  const entrance = await enter(serverAt(url), credential, options.storage ?? NO_STORAGE);
  const { session } = entrance;
  const [keeper, till] = [new Keeper(entrance), new Till(session)];
  return {
    owner: session.owner,
    vault: vaultOf(session, keeper, till),
    market: marketOf(session, keeper, till),
    createAccount: ({ invitation } = {}) => keeper.createAccount(invitation),
    enrol: (name, key) => keeper.enrol(name, key),
    seal: async (content, { author }) => keeper.seal(bytesOf(content), author),
    open: async (sealed) => keeper.open(bytesOf(sealed)),

    async query(q, { maxSpend, ...filters } = {}) {
      const [query, price] = [{ ...filters, q }, BigInt(session.info.recall_prices.query)];
      const request = (headers: Record<string, string>) =>
        body(session.http.GET("/v1/styx/query", { params: { query }, headers, cache: "no-store" }));
      return till.pay({ name: `query ${JSON.stringify(query)}`, price, request }, maxSpend);
    },

    async queryLethe(q, { maxSpend, ...filters } = {}) {
      const { query_price } = await body(session.http.GET("/v1/styx/lethe"));
      return till.pay(searchOrder(session.http, { ...filters, q }, BigInt(query_price)), maxSpend);
    },

    close: () => session.close(),
  };
}
