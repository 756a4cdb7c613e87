import { createRequire } from "node:module";
import { concat, maxUint256, pad, type Address, type Hex } from "viem";
import { z } from "zod";
import type { Chain } from "./chain.js";
import { address, decimal } from "./schemas.js";
import { artifact, call, creation, type Stage, type Transaction } from "./stage.js";

/** Owns the factories, the seeded V3 positions and, by default, whatever a test deploys. */
export const OWNER = "0x1000000000000000000000000000000000000000";
/** Token.sol names this address too. */
const ROUTER = "0x1000000000000000000000000000000000000001";
/** In dollars. Every other token is worth one. */
const WETH_PRICE = 2_000n;
/** Dollars on each side of a new pool or pair: a swap of 100,000 moves the price about 1%. */
const DEPTH = 20_000_000n;
const MAX_TICK = 887_272;
/** Router.sol's stand-in for the amount that the previous swap bought. */
const BACK = maxUint256;

const actor = { pool: address, from: address };
const tick = z.number().int();
const position = z.object({ ...actor, lower: tick, upper: tick, liquidity: decimal });

export const step = z.discriminatedUnion("do", [
  z
    .object({
      do: z.literal("swap"),
      ...actor,
      zero_for_one: z.boolean(),
      amount: z.union([z.literal("back").transform(() => BACK), decimal]),
    })
    .strict(),
  position.extend({ do: z.literal("mint") }).strict(),
  position
    .partial({ lower: true, upper: true, liquidity: true })
    .extend({ do: z.literal("burn"), percent: z.coerce.number().int().min(1).max(100).optional() })
    .strict(),
  z
    .object({
      do: z.literal("call"),
      from: address,
      to: address,
      signature: z.string(),
      args: z.array(z.unknown()).default([]),
    })
    .strict(),
]);

type Tokens = [Address, Address];
type Deployed = Record<"usd" | "weth" | "v3" | "v2", Address>;

/** Uniswap's own V2 and V3, and the router through which every actor trades on them. */
export class Market {
  /** Oldest first. A revert can undo the later ones. */
  private readonly markets: Deployed[] = [];

  constructor(
    private readonly chain: Chain,
    private readonly stage: Stage,
  ) {}

  async open() {
    const next = (skip: number) => this.stage.nextAddress(OWNER, skip);
    const [first, second, v3, v2] = await Promise.all([next(0), next(1), next(2), next(3)]);
    // The dollar takes the lower address, so that it is always token0, as USDC is on Ethereum.
    const [usd, weth] = sorted([first, second]);
    const token = (at: Address) => creation(OWNER, "Token", at === usd ? ["USDX", 6] : ["WETH", 18]);
    const v3Code = uniswap("v3-core/artifacts/contracts/UniswapV3Factory.sol/UniswapV3Factory.json");
    const v2Code = uniswap("v2-core/build/UniswapV2Factory.json");
    await this.stage.block([
      token(first),
      token(second),
      { from: OWNER, data: v3Code },
      { from: OWNER, data: concat([v2Code, pad(OWNER)]) },
    ]);
    this.markets.push({ usd, weth, v3, v2 });
    const pool = await this.pool(3000);
    const { pair } = await this.pair();
    return { usd, weth, v3_factory: v3, v2_factory: v2, owner: OWNER, router: ROUTER, ...pool, pair };
  }

  async pool(fee: number, tokens?: Tokens) {
    const { v3, token0, token1, amount0, amount1 } = await this.seed(tokens);
    const spacing = Number((await this.stage.read(v3, "feeAmountTickSpacing(uint24)", [fee]))[0]);
    if (spacing === 0) throw new Error(`the factory has no fee of ${fee}: use 500, 3000 or 10000`);
    const upper = MAX_TICK - (MAX_TICK % spacing);
    const liquidity = sqrt(amount0 * amount1);
    const args = [v3, token0, token1, fee, sqrt((amount1 << 192n) / amount0), upper, liquidity];
    const signature = "openPool(address,address,address,uint24,uint160,int24,uint128)";
    await this.stage.block([call(OWNER, ROUTER, signature, args)]);
    const pool = await this.address(v3, "getPool(address,address,uint24)", [token0, token1, fee]);
    const tick = Number((await this.stage.read(pool, "slot0() returns (uint160, int24)"))[1]);
    return { pool, token0, token1, tick, lower: -upper, upper, liquidity: String(liquidity) };
  }

  async pair(tokens?: Tokens) {
    const { v2, token0, token1, amount0, amount1 } = await this.seed(tokens);
    const args = [v2, token0, token1, amount0, amount1];
    await this.stage.block([call(OWNER, ROUTER, "openPair(address,address,address,uint256,uint256)", args)]);
    return { pair: await this.address(v2, "getPair(address,address)", [token0, token1]), token0, token1 };
  }

  /** A negative amount is an exact output. */
  async quote(pool: Address, zeroForOne: boolean, amount: bigint) {
    if (await this.isPair(pool)) throw new Error(`${pool} is a V2 pair: only V3 pools are quoted`);
    const [paid, got] = await this.stage.read(ROUTER, "quote(address,bool,int256)", [
      pool,
      zeroForOne,
      amount,
    ]);
    return { amount_in: String(paid), amount_out: String(got) };
  }

  async transaction(action: z.output<typeof step>): Promise<Transaction> {
    if (action.do === "call") {
      // A call to an address without code would succeed and do nothing.
      if (!(await this.stage.hasCode(action.to))) throw new Error(`there is no contract at ${action.to}`);
      return call(action.from, action.to, action.signature, action.args);
    }
    const { from, pool } = action;
    const v2 = await this.isPair(pool);
    if (action.do === "swap") {
      const args = [pool, action.zero_for_one, action.amount];
      return call(from, ROUTER, `swap${v2 ? "V2" : "V3"}(address,bool,uint256)`, args);
    }
    const range = [action.lower, action.upper, action.liquidity];
    if (action.do === "mint") {
      if (v2) throw new Error(`${pool} is a V2 pair: only V3 pools take a mint`);
      return call(from, ROUTER, "mint(address,int24,int24,uint128)", [pool, ...range]);
    }
    if (v2 && action.percent !== undefined && range.every((field) => field === undefined)) {
      return call(from, ROUTER, "burnV2(address,uint256)", [pool, action.percent]);
    }
    if (!v2 && action.percent === undefined && !range.includes(undefined)) {
      return call(from, pool, "burn(int24,int24,uint128)", range);
    }
    throw new Error("a burn takes percent for a V2 pair, and lower, upper and liquidity for a V3 pool");
  }

  /** The tokens in Uniswap's order, with equal values of each. */
  private async seed(tokens?: Tokens) {
    const market = await this.current();
    const amount = async (token: Address) => {
      const [decimals] = await this.stage.read(token, "decimals()");
      return (DEPTH * 10n ** (decimals as bigint)) / (token === market.weth ? WETH_PRICE : 1n);
    };
    const [token0, token1] = sorted(tokens ?? [market.usd, market.weth]);
    await this.chain.anvil.setCode({ address: ROUTER, bytecode: artifact("Router").runtime });
    return { ...market, token0, token1, amount0: await amount(token0), amount1: await amount(token1) };
  }

  private async current(): Promise<Deployed> {
    for (const market of this.markets.toReversed()) {
      if (await this.stage.hasCode(market.v3)) return market;
    }
    throw new Error("there is no market: use the market op first");
  }

  private async isPair(pool: Address): Promise<boolean> {
    const factory = await this.address(pool, "factory()", []);
    return this.markets.some(({ v2 }) => v2 === factory);
  }

  private async address(to: Address, signature: string, args: unknown[]): Promise<Address> {
    return address.parse((await this.stage.read(to, `${signature} returns (address)`, args))[0]);
  }
}

/** The creation code in one of Uniswap's published artifacts. V2's has no 0x. */
function uniswap(path: string): Hex {
  const { bytecode } = createRequire(import.meta.url)(`@uniswap/${path}`) as { bytecode: string };
  return `0x${bytecode.replace(/^0x/, "")}`;
}

function sorted([a, b]: Tokens): Tokens {
  return BigInt(a) < BigInt(b) ? [a, b] : [b, a];
}

/** Rounds down. */
function sqrt(value: bigint): bigint {
  let root = value;
  for (let next = (value + 1n) / 2n; next < root; next = (value / next + next) / 2n) root = next;
  return root;
}
