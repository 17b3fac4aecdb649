import type { Tally } from '../aggregates/tally.ts';
import type { Value } from '../value.ts';
import type { Expression } from './expression.ts';

/** What an expression can read of an event. */
export interface ReadableEvent {
  readonly id: string;
  readonly topic: string;
  readonly source: string;
  readonly time: number;
  /** What `$id` and `$time` read, where the body may give them. */
  readonly ownId?: string;
  readonly ownTime?: number;
  readonly priority: number;
  readonly retained: boolean;
  /** The whole body. */
  readonly data: Value;
  /** A header, else a field of the body; null when there is neither. */
  field(name: string): Value;
  /** Only on a row of a window, which has kept what aggregates read, each under its printed name. */
  sampled?(name: string): Value;
}

/** An aggregate as a window keeps it up. What it reads of one event does not depend on the others. */
export interface Tallier {
  /** Equal for two that give the same. */
  readonly name: string;
  /** The `<event>` nodes that it reads. Undefined for all. */
  readonly nodes: readonly number[] | undefined;
  /** Differs when a table that it reads has changed. */
  revision(): number;
  begin(): Tally;
  enter(tally: Tally, event: ReadableEvent, time: number, row: number): void;
}

/** The events of a window, as the values that aggregates read of them. */
export interface ReadableSamples {
  /** The window's `<event>` nodes. */
  readonly nodes: readonly number[];
  resultOf(tallier: Tallier): Value;
  places(): ReadablePlace[];
}

/** An event in the place of the `<event>` node with that index. */
export interface ReadablePlace {
  readonly node: number;
  readonly event: ReadableEvent;
  /** Its time on the subscription's clock, and its place in the order of events. */
  readonly arrival?: { readonly time: number; readonly step: number };
  /** It is the newest event of this window. */
  readonly samples?: ReadableSamples;
  /** A newer event has taken its place in a `<state>`, so only `latest` reads it. */
  readonly isSuperseded?: boolean;
  /** It is the row of a run that is being tested. */
  rowBefore?(back: number): ReadableEvent | undefined;
}

/** Bare names read `event`. Aliases and aggregates read `places`, which are in order of time. */
export type Evaluate = (event: ReadableEvent | undefined, places?: readonly ReadablePlace[]) => Value;
export type Test = (event: ReadableEvent | undefined, places?: readonly ReadablePlace[]) => boolean;

/** The tables that `lookup` reads. */
export interface LookupTables {
  lookup(table: string, key: string, column: string): Value;
  /** Undefined if there is no such table. */
  columnsOf(table: string): readonly string[] | undefined;
  keysOf?(table: string): readonly string[];
  /** Differs after each change to any table. */
  readonly revision?: number;
}

export interface Environment {
  /** The indexes of the `<event>` nodes that each alias stands for. */
  aliases?: ReadonlyMap<string, readonly number[]>;
  tables?: LookupTables;
  /** Ordering values of unlike types gives NULL, not false. */
  unknowns?: boolean;
  /** Told when a call gives NULL because an argument that came from an event or a table is unusable. */
  onGiveUp?: (call: Expression, cause: string) => void;
}
