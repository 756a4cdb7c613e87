/** Gives numbers from 0 to 1, the same for the same seed. */
export function seeded(seed: number) {
  let state = seed;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}
