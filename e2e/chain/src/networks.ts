/** Where the real chains keep their contracts: stock x402 clients pay only in assets they know. */
const NETWORKS = [
  {
    id: 84532,
    caip2: "eip155:84532",
    v1Name: "base-sepolia",
    usdc: "0x036CbD53842c5426634e7929541eC2318f3dCF7e",
    usdcName: "USDC",
    registry: "0x8004A818BFB912233c491871b3d84c89A494BD9e",
    reputation: "0x8004B663056A597Dffe9eCcC1965A193B7388713",
  },
  {
    id: 8453,
    caip2: "eip155:8453",
    v1Name: "base",
    usdc: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
    usdcName: "USD Coin",
    registry: "0x8004A169FB4a3325136EB29fA0ceB6D2e539a432",
    reputation: "0x8004BAa17C55a88189AE136b182e5fdA19dE9b63",
  },
] as const;

export type Network = (typeof NETWORKS)[number];

export const MULTICALL = "0xcA11bde05977b3631167028862bE2a173976CA11";
export const WALLET_FACTORY = "0x0000000000000000000000000000000000006492";

export function networkById(id: string): Network {
  const network = NETWORKS.find((known) => String(known.id) === id);
  if (!network) throw new Error(`unknown chain id ${id}: use 84532 or 8453`);
  return network;
}
