import {
  compileCondition,
  type LookupTables,
  type Match,
  type Provenance,
  type Reader,
  type Test,
} from '../../../../sdk/internal.ts';
import type { Collection } from '../../../kernel/store/collection.ts';
import type { Mute } from '../api/index.ts';
import { MatchReader, readWhen } from './match-reader.ts';
import { periodOf, type Period } from './weekly.ts';

/** The `from` of a mute that has no beginning. */
export const ALWAYS = new Date(0).toISOString();

interface Compiled extends Period {
  test: Test | undefined;
  /** Of a weekly one: the period that was last worked out, and when. */
  known?: { at: number; period: Period | undefined };
}

/** `provenance` is that of its subscription when it was made, since the id may later be another's. */
export type StoredMute = Mute & { provenance?: Provenance | undefined };

/** What a business does not want to hear of for a while. */
export class Mutes {
  private readonly compiled = new WeakMap<Mute, Compiled>();

  constructor(
    readonly stored: Collection<StoredMute>,
    private readonly tables: LookupTables,
    private readonly readerOf: (account: string) => Reader,
  ) {}

  add(mute: StoredMute): void {
    this.compile(mute);
    this.stored.put(mute.id, mute);
  }

  /** Those that hold now for this match, and whose authors may read it. One with a recipient spares only that one. */
  on(match: Match, provenance: Provenance, now: number): Mute[] {
    return [...this.stored.values()].filter(
      (mute) => (this.periodOf(mute, now)?.from ?? Infinity) <= now && this.fits(mute, match, provenance),
    );
  }

  /** Whatever the time. */
  fits(mute: Mute, match: Match, provenance: Provenance): boolean {
    const { subscription = match.subscription, key = match.key } = mute;
    if (subscription !== match.subscription || key !== match.key || !this.readerOf(mute.by).covers(provenance))
      return false;
    const { test } = this.compile(mute);
    return !test || test(new MatchReader(match));
  }

  /** When it holds: now, or else next. Undefined if it never will again. */
  periodOf(mute: Mute, now: number): Period | undefined {
    const compiled = this.compile(mute);
    const { from, until, known } = compiled;
    if (now >= until) return undefined;
    if (!mute.weekly) return compiled;
    // Every match asks, and a zone is slow to answer. The clock may have been set back since.
    if (known && known.at <= now && now < (known.period?.until ?? until)) return known.period;
    const week = periodOf(mute.weekly, Math.max(now, from));
    const period =
      week.from < until ? { from: Math.max(from, week.from), until: Math.min(until, week.until) } : undefined;
    compiled.known = { at: now, period };
    return period;
  }

  /** For one that holds now: when it stops holding. */
  endOf(mute: Mute, now: number): number {
    return this.periodOf(mute, now)!.until;
  }

  sweep(now: number): void {
    for (const mute of this.stored.values()) if (!this.periodOf(mute, now)) this.stored.delete(mute.id);
  }

  private compile(mute: Mute): Compiled {
    if (!this.compiled.has(mute)) {
      const test = mute.when ? compileCondition(readWhen(mute.when), { tables: this.tables }) : undefined;
      const until = mute.until === undefined ? Infinity : Date.parse(mute.until);
      this.compiled.set(mute, { from: Date.parse(mute.from), until, test });
    }
    return this.compiled.get(mute)!;
  }
}

export const mutesAll = ({ recipient }: Mute): boolean => recipient === undefined;

export const describeMute = ({ by, until, weekly }: Mute): string =>
  weekly ? `Muted by ${by} from ${weekly.from} to ${weekly.to} in ${weekly.zone}.` : `Muted by ${by} until ${until}.`;
