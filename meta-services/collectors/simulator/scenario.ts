import type { Data } from '../../../sdk/internal.ts';
import type { Random } from './random.ts';

export interface Simulated {
  /** Below `simulated/SCENARIO/`. */
  topic: string;
  data: Data;
}

/** Gives a function that makes the events of each next second. */
export type Scenario = (random: Random) => () => Simulated[];

type Range = readonly [least: number, most: number];

/**
 * Something that goes wrong now and then. Gives a function to call each second, which says how many seconds of the
 * current incident are left (1 in its last), or 0. The first comes early, so that a new user sees it.
 */
export function incidents(random: Random, seconds: { first: Range; apart: Range; lasting: Range }): () => number {
  let calm = random.between(...seconds.first);
  let left = 0;
  return () => {
    if (left === 0 && --calm === 0)
      [left, calm] = [random.between(...seconds.lasting), random.between(...seconds.apart)];
    return left > 0 ? left-- : 0;
  };
}
