// As much of a chain as Styx reads: USDC's transfers, each in a transaction of its own.

const CHAIN_ID = 84532;
export const NETWORK = `eip155:${CHAIN_ID}`;
const USDC = "0x036cbd53842c5426634e7929541ec2318f3dcf7e";
const TRANSFER = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";
const AUTHORIZATION_USED = "0x98de503528ee59b575ef0c0a2576a82497bfc029a5685b209e9ec333479b10a5";
const BALANCE_OF = "0x70a08231";
const AUTHORIZATION_STATE = "0xe94a0102";

const quantity = (number) => `0x${number.toString(16)}`;
const word = (hex) => `0x${hex.slice(2).toLowerCase().padStart(64, "0")}`;
const now = () => Math.floor(Date.now() / 1000);

/** A block's number is its place here. The last is still open, and is mined when the newest is asked for. */
const blocks = [{ logs: [] }];
const receipts = new Map();
const spent = new Set();
const received = new Map();

/** Gives the transaction's hash, or `null` if the nonce is spent. */
export function transfer(authorization) {
  const [from, to, nonce] = [authorization.from, authorization.to, authorization.nonce].map(word);
  if (spent.has(from + nonce)) return null;
  spent.add(from + nonce);
  const value = BigInt(authorization.value);
  received.set(to, (received.get(to) ?? 0n) + value);
  const { logs: earlier } = blocks.at(-1);
  const place = {
    address: USDC,
    blockNumber: quantity(blocks.length - 1),
    transactionHash: word(quantity(spent.size)),
  };
  const logs = [
    { ...place, logIndex: quantity(earlier.length), topics: [AUTHORIZATION_USED, from, nonce], data: "0x" },
    {
      ...place,
      logIndex: quantity(earlier.length + 1),
      topics: [TRANSFER, from, to],
      data: word(quantity(value)),
    },
  ];
  earlier.push(...logs);
  receipts.set(place.transactionHash, { logs });
  return place.transactionHash;
}

export const methods = {
  eth_chainId: () => quantity(CHAIN_ID),

  eth_getBlockByNumber(tag) {
    if (tag !== "latest") return { number: tag, timestamp: quantity(blocks[Number(tag)].time) };
    blocks.at(-1).time = now();
    blocks.push({ logs: [] });
    return { number: quantity(blocks.length - 2), timestamp: quantity(now()) };
  },

  eth_getTransactionReceipt: (hash) => receipts.get(hash) ?? null,

  eth_getLogs({ fromBlock, toBlock, topics }) {
    const choices = topics.map((wanted) => wanted && new Set([wanted].flat()));
    const fits = (log) => choices.every((wanted, at) => !wanted || wanted.has(log.topics[at]));
    return blocks.slice(Number(fromBlock), Number(toBlock) + 1).flatMap(({ logs }) => logs.filter(fits));
  },

  eth_call({ data }) {
    const [selector, first, second] = [data.slice(0, 10), `0x${data.slice(10, 74)}`, `0x${data.slice(74)}`];
    if (selector === BALANCE_OF) return word(quantity(received.get(first) ?? 0n));
    if (selector === AUTHORIZATION_STATE) return word(quantity(Number(spent.has(first + second))));
    throw new Error(`The stub's USDC has no function ${selector}.`);
  },
};
