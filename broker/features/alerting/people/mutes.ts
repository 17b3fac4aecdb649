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

/** `provenance` is that of its subscription when it was made, since the id may later be another's. */
export type StoredMute = Mute & { provenance?: Provenance | undefined };

/** What a business does not want to hear of for a while. */
export class Mutes {
  private readonly compiled = new WeakMap<Mute, { from: number; until: number; test: Test | undefined }>();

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
    return [...this.stored.values()].filter((mute) => {
      const { subscription = match.subscription, key = match.key } = mute;
      if (subscription !== match.subscription || key !== match.key || !this.readerOf(mute.by).covers(provenance))
        return false;
      const { from, until, test } = this.compile(mute);
      return from <= now && now < until && (!test || test(new MatchReader(match)));
    });
  }

  /** For one that holds now: when it stops holding. */
  endOf(mute: Mute, _now: number): number {
    return this.compile(mute).until;
  }

  sweep(now: number): void {
    for (const mute of this.stored.values()) if (this.compile(mute).until <= now) this.stored.delete(mute.id);
  }

  private compile(mute: Mute): { from: number; until: number; test: Test | undefined } {
    if (!this.compiled.has(mute)) {
      const test = mute.when ? compileCondition(readWhen(mute.when), { tables: this.tables }) : undefined;
      this.compiled.set(mute, { from: Date.parse(mute.from), until: Date.parse(mute.until), test });
    }
    return this.compiled.get(mute)!;
  }
}

export const mutesAll = ({ recipient }: Mute): boolean => recipient === undefined;

export const describeMute = ({ by, until }: Mute): string => `Muted by ${by} until ${until}.`;
