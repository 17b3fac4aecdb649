import { backOffDelay } from '../../../../sdk/internal.ts';

const BACK_OFF = { first: 1000, longest: 300_000, jitter: 0.2 };
const TRIED_FOR = 86_400_000;
/** So that what waited out a broker that was down still gets its tries. */
const LEAST_TRIES = 10;

/** The jitter comes from `seed`: the golden ratio spreads neighbouring seeds evenly. */
export const backOff = (tries: number, seed: number): number =>
  Math.round(backOffDelay(BACK_OFF, tries - 1, (seed * 0.618_033_988_75) % 1));

export const isHopeless = (tries: number, firstTry: number, now: number): boolean =>
  tries >= LEAST_TRIES && now - firstTry >= TRIED_FOR;
