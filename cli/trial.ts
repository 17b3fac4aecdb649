import { InputError, type SkippedEvents, type SubscriptionCounters } from '../sdk/api/index.ts';
import { Backtest, type BacktestOptions } from '../broker/kernel/backtest.ts';
import type { TimedEvent } from '../formats/files/parcel.ts';
import { stringifyJson } from '../engine/language/index.ts';
import { builtIn } from '../meta-services/index.ts';
import { UsageError } from './output.ts';

export const MAX_UNPRINTED = 256;
/** In characters of matches. */
const MAX_HELD = 64 * 2 ** 20;

/** What it takes to open the same trial again, here or on another thread. */
export interface Plan {
  options: Omit<BacktestOptions, 'loaders'>;
  subscriptions: { text: string; fallbackId: string }[];
}

export interface Result {
  /** Those that are not yet printed, many lines to a string. */
  matches: string[];
  counters: SubscriptionCounters;
  skipped: SkippedEvents[];
}

/** Matches events that come in order of time, and holds the matches back. */
export interface Matcher {
  /** False once too much is held, after which it is of no more use. */
  take(batch: TimedEvent[]): boolean | Promise<boolean>;
  /** Undefined if too much was held. */
  finish(until: number | undefined): Promise<Result | undefined>;
  dispose(): unknown;
}

/** One backtest, and the matches that it has made but that are not yet printed. */
export class Trial implements Matcher {
  private readonly held: string[] = [];
  private heldLength = 0;

  private constructor(
    readonly backtest: Backtest,
    readonly matches: string[],
  ) {}

  static async open({ options, subscriptions }: Plan): Promise<Trial> {
    const matches: string[] = [];
    const backtest = await Backtest.open({
      ...options,
      loaders: [builtIn],
      onMatch: (match) => matches.push(stringifyJson(match)),
    }).catch((error: unknown) => {
      throw error instanceof InputError ? new UsageError(error.message) : error;
    });
    for (const { text, fallbackId } of subscriptions) backtest.add(text, { fallbackId });
    return new Trial(backtest, matches);
  }

  take(batch: TimedEvent[]): boolean {
    for (const event of batch) {
      this.backtest.feed(event);
      if (!this.hold()) return false;
    }
    return true;
  }

  /** Sets the new matches aside. False once too much is held. */
  hold(): boolean {
    const { matches, held } = this;
    if (matches.length >= MAX_UNPRINTED) {
      held.push(matches.splice(0).join('\n'));
      this.heldLength += held.at(-1)!.length;
    }
    return this.heldLength <= MAX_HELD;
  }

  async finish(until: number | undefined): Promise<Result> {
    const counters = await this.backtest.finish(until);
    const { held, matches } = this;
    return { matches: matches.length ? [...held, matches.join('\n')] : held, counters, skipped: this.backtest.skipped };
  }

  dispose(): Promise<unknown> {
    return this.backtest.finish();
  }
}
