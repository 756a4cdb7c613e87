import { z } from "zod";
import { toJson } from "./abi.js";
import { cdpGuard, tokenGuard } from "./auth.js";
import type { Chain } from "./chain.js";
import { fault, type Facilitator } from "./facilitator.js";
import { reply, type Exchange } from "./http.js";
import { Market, OWNER, step } from "./market.js";
import { pay, payRequest } from "./pay.js";
import type { Registry } from "./registry.js";
import type { RpcProxy } from "./rpc-proxy.js";
import { address, bytes32, count, decimal, signedTransfer } from "./schemas.js";
import { SmartWallet } from "./smart-wallet.js";
import { call, creation, Stage, type Transaction } from "./stage.js";
import type { Usdc } from "./usdc.js";

interface Parts {
  chain: Chain;
  usdc: Usdc;
  registry: Registry;
  rpc: RpcProxy;
  facilitator: Facilitator;
}

type Op = (args: unknown) => unknown;

/** Unknown fields are refused, so that a misspelt option cannot make a test pass by doing nothing. */
function op<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (args: z.output<z.ZodObject<Shape>>) => unknown,
): Op {
  return (args) => run(z.object(shape).strict().parse(args));
}

/** The handler of the control server, through which tests arrange and inspect the world. */
export function control(parts: Parts): (exchange: Exchange) => Promise<void> {
  const ops = new Map(
    Object.entries({ ...moneyOps(parts), ...serviceOps(parts), ...identityOps(parts), ...defiOps(parts) }),
  );
  return async ({ response, body }) => {
    const { op: name, ...fields } = z.object({ op: z.string() }).passthrough().parse(body);
    const run = ops.get(name);
    if (!run) throw new Error(`unknown op "${name}": use one of ${[...ops.keys()].join(", ")}`);
    reply(response, 200, (await run(withoutNulls(fields))) ?? {});
  };
}

/** Rust sends None as null. */
function withoutNulls(fields: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
}

function moneyOps({ chain, usdc }: Parts): Record<string, Op> {
  return {
    fund: op({ address, usdc: decimal }, (args) => usdc.mint(args.address, args.usdc)),
    gas: op({ address }, (args) => chain.giveEther(args.address, "1")),
    burn: op({ address, usdc: decimal.optional() }, (args) => usdc.burn(args.address, args.usdc)),
    blacklist: op({ address, on: z.boolean() }, (args) => usdc.blacklist(args.address, args.on)),
    balance: op({ address }, async (args) => ({ usdc: String(await usdc.balance(args.address)) })),
    transfers: op({ from: address.optional(), to: address.optional() }, async (filter) => ({
      items: await usdc.transfers(filter),
    })),
    submit: op({ payloads: z.array(signedTransfer) }, async ({ payloads }) => ({
      transaction: await usdc.submit(payloads),
    })),
    cancel: op({ key: bytes32, nonce: bytes32 }, async ({ key, nonce }) => ({
      transaction: await usdc.cancel(key, nonce),
    })),
    pay: op(payRequest.shape, (request) => pay(chain, request)),
  };
}

function serviceOps({ chain, rpc, facilitator }: Parts): Record<string, Op> {
  return {
    mine: op({ blocks: count.default(1), seconds: count.default(0) }, ({ blocks, seconds }) =>
      chain.mine(blocks, seconds),
    ),
    snapshot: op({}, async () => ({ id: await chain.anvil.snapshot() })),
    revert: op({ id: z.string().transform((id) => id as `0x${string}`) }, ({ id }) =>
      chain.anvil.revert({ id }),
    ),
    rpc: op(
      { down: z.boolean().optional(), max_log_blocks: count.optional(), throttle: count.optional() },
      (args) => {
        if (args.down !== undefined) rpc.setDown(args.down);
        rpc.throttle = args.throttle ?? rpc.throttle;
        rpc.maxLogBlocks = args.max_log_blocks ?? rpc.maxLogBlocks;
      },
    ),
    facilitator: op({ down: z.boolean() }, ({ down }) => {
      facilitator.down = down;
    }),
    auth: op({ token: z.string().optional(), cdp: z.enum(["ed25519", "es256"]).optional() }, (args) => {
      if (args.cdp) {
        const { guard, ...key } = cdpGuard(args.cdp);
        facilitator.guard = guard;
        return key;
      }
      facilitator.guard = args.token === undefined ? undefined : tokenGuard(args.token);
      return {};
    }),
    fault: op({ kind: fault }, ({ kind }) => {
      facilitator.faults.push(kind);
    }),
    release: op({}, async () => ({ transaction: await facilitator.release() })),
    seen: op({}, async () => ({
      ...(await facilitator.seen()),
      rpc: rpc.calls,
      methods: Object.fromEntries(rpc.methods),
    })),
  };
}

function identityOps({ chain, registry }: Parts): Record<string, Op> {
  return {
    register: op({ owner: address }, async ({ owner }) => ({ id: String(await registry.register(owner)) })),
    sell: op({ id: decimal, to: address }, ({ id, to }) => registry.sell(id, to)),
    agent: op({ id: decimal }, ({ id }) => registry.agent(id)),
    feedback: op({ id: decimal, from: address, points: z.number() }, ({ id, from, points }) =>
      registry.feedback(id, from, points),
    ),
    wallet: op({ key: bytes32, deployed: z.boolean().default(false) }, async ({ key, deployed }) => {
      const wallet = await SmartWallet.of(chain, key);
      if (deployed) await wallet.deploy();
      return { address: wallet.address.toLowerCase() };
    }),
    sign: op({ key: bytes32, digest: bytes32 }, async ({ key, digest }) => {
      const wallet = await SmartWallet.of(chain, key);
      return { signature: await wallet.sign(digest) };
    }),
  };
}

function defiOps({ chain }: Parts): Record<string, Op> {
  const stage = new Stage(chain);
  const market = new Market(chain, stage);
  const tokens = z.tuple([address, address]).optional();
  const args = z.array(z.unknown()).default([]);
  const steps = z.array(z.record(z.unknown()).transform(withoutNulls).pipe(step));
  const contract = z.enum([
    "Token",
    "Honeypot",
    "Proxy",
    "Logic",
    "Vault",
    "Drainer",
    "Governor",
    "PoolManager",
  ]);
  /** Has the chain to itself, and gives addresses in lower case. */
  const staged = (work: () => Promise<Record<string, unknown>>) =>
    chain.exclusive(async () => {
      const fields = Object.entries(await work());
      return Object.fromEntries(
        fields.map(([key, value]) => [key, typeof value === "number" ? value : toJson(value)]),
      );
    });
  const mine = async (transactions: Transaction[], seconds = 0) => {
    const receipts = await stage.block(transactions, seconds);
    return {
      block: Number(receipts[0]?.blockNumber ?? (await chain.reader.getBlockNumber())),
      transactions: receipts.map(({ transactionHash }) => transactionHash),
    };
  };
  return {
    market: op({}, () => staged(() => market.open())),
    pool: op({ fee: count, tokens }, ({ fee, tokens }) => staged(() => market.pool(fee, tokens))),
    pair: op({ tokens }, ({ tokens }) => staged(() => market.pair(tokens))),
    block: op({ steps, seconds: count.default(0) }, ({ steps, seconds }) =>
      staged(async () => mine(await Promise.all(steps.map((step) => market.transaction(step))), seconds)),
    ),
    deploy: op({ contract, args, from: address.default(OWNER) }, ({ contract, args, from }) =>
      staged(async () => {
        const address = await stage.nextAddress(from);
        await stage.block([creation(from, contract, args)]);
        return { address };
      }),
    ),
    upgrade: op({ proxy: address }, ({ proxy }) =>
      staged(async () => {
        const owner = address.parse((await stage.read(proxy, "owner() returns (address)"))[0]);
        const [version] = await stage.read(proxy, "version()");
        const implementation = await stage.nextAddress(owner);
        const mined = await mine([
          creation(owner, "Logic", [Number(version) + 1]),
          call(owner, proxy, "upgradeToAndCall(address,bytes)", [implementation, "0x"]),
        ]);
        return { implementation, ...mined };
      }),
    ),
    read: op({ to: address, signature: z.string(), args }, async ({ to, signature, args }) => {
      const values = await stage.read(to, signature, args);
      return { result: toJson(values.length === 1 ? values[0] : values) };
    }),
    quote: op(
      { pool: address, zero_for_one: z.boolean(), amount: decimal, exact_out: z.boolean().default(false) },
      ({ pool, zero_for_one, amount, exact_out }) =>
        market.quote(pool, zero_for_one, exact_out ? -amount : amount),
    ),
  };
}
