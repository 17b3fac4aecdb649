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
  /** A header, else a field of the body; null when there is neither. */
  field(name: string): Value;
}

/** An event in the place of the `<event>` node with that index. */
export interface ReadablePlace {
  readonly node: number;
  readonly event: ReadableEvent;
}

/** Bare names read `event`. Aliases and aggregates read `places`, which are in order of time. */
export type Evaluate = (event: ReadableEvent | undefined, places?: readonly ReadablePlace[]) => Value;
export type Test = (event: ReadableEvent | undefined, places?: readonly ReadablePlace[]) => boolean;

/** The tables that `lookup` reads. */
export interface LookupTables {
  lookup(table: string, key: string, column: string): Value;
  /** Undefined if there is no such table. */
  columnsOf(table: string): readonly string[] | undefined;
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
