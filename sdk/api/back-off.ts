/** In milliseconds: the first delay, which doubles with each retry up to the longest. */
export interface BackOff {
  first: number;
  longest: number;
  /** The largest share of a delay that may come off it, so that what failed together does not retry together. */
  jitter?: number;
}

/**
 * The delay before the next attempt, after this many earlier retries.
 * @param random From 0 to 1: how much of the jitter comes off.
 */
export function backOffDelay({ first, longest, jitter = 0 }: BackOff, retries: number, random = Math.random()): number {
  return Math.min(first * 2 ** retries, longest) * (1 - jitter * random);
}
