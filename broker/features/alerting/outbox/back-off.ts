const FIRST_WAIT = 1000;
const LONGEST_WAIT = 300_000;
const TRIED_FOR = 86_400_000;
/** So that what waited out a broker that was down still gets its tries. */
const LEAST_TRIES = 10;

/** Doubles with each try. Up to a fifth comes off by `seed`, so that what failed together does not come back together. */
export function backOff(tries: number, seed: number): number {
  const spread = ((seed * 0.618_033_988_75) % 1) / 5;
  return Math.round(Math.min(FIRST_WAIT * 2 ** (tries - 1), LONGEST_WAIT) * (1 - spread));
}

export const isHopeless = (tries: number, firstTry: number, now: number): boolean =>
  tries >= LEAST_TRIES && now - firstTry >= TRIED_FOR;
