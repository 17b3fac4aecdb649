import { Queue } from '../../collections/queue.ts';
import { identityOf } from '../value-text.ts';
import { asNumber, type Value } from '../value.ts';
import { AGGREGATES, type AggregateKind, type AggregateName } from './kinds.ts';
import type { Running, Series } from './running.ts';

/** An aggregate, apart from where its values come from. */
export interface Reduction {
  name: AggregateName;
  distinct: boolean;
  /** The second argument of `percentile` and `top`. */
  argument?: number;
}

/** Lets a value through to `inner` when the first of its like enters, and when the last leaves. */
function onceEach(inner: Running): Running {
  const counts = new Map<string, number>();
  return {
    enter(value, time) {
      const identity = identityOf(value);
      const before = counts.get(identity) ?? 0;
      counts.set(identity, before + 1);
      if (!before) inner.enter(value, time);
    },
    leave(value, time) {
      const identity = identityOf(value);
      const left = counts.get(identity)! - 1;
      if (left) return void counts.set(identity, left);
      counts.delete(identity);
      inner.leave(value, time);
    },
    result: () => inner.result(),
  };
}

/** Works the result out anew each time, from the first of each like. */
function firstOfEach(reduction: Reduction, { values, times }: Series): Running {
  return {
    enter: () => undefined,
    leave: () => undefined,
    result() {
      const [tally, seen] = [new Tally({ ...reduction, distinct: false }), new Set<string>()];
      for (const [at, value] of values.all().entries())
        if (seen.size < seen.add(identityOf(value)).size) tally.enter(value, times.at(at));
      return tally.result();
    },
  };
}

/** One aggregate over values that enter at one end and leave at the other. */
export class Tally implements Series {
  readonly values = new Queue<Value>();
  readonly times = new Queue<number>();
  /** The row of a window that the first value came from. Nearly always each of the others came from the next. */
  private firstRow = 0;
  /** Beside `values`, once that is not so. */
  private rows: Queue<number> | undefined = undefined;
  private readonly kind: AggregateKind;
  private readonly running: Running;

  constructor(reduction: Reduction) {
    const { name, distinct, argument = 0 } = reduction;
    this.kind = AGGREGATES[name];
    const plain = this.kind.begin(this as unknown as Series<never>, argument) as Running;
    if (!distinct || name === 'min' || name === 'max') this.running = plain;
    else this.running = this.kind.isUnordered ? onceEach(plain) : firstOfEach(reduction, this);
  }

  enter(given: Value, time = 0, row = 0): void {
    const value = this.kind.onlyNumbers ? (asNumber(given) ?? null) : given;
    if (value === null) return;
    const { length } = this.values;
    if (!length) this.firstRow = row;
    else if (!this.rows && row !== this.firstRow + length) {
      this.rows = new Queue();
      for (let at = 0; at < length; at++) this.rows.push(this.firstRow + at);
    }
    this.values.push(value);
    this.rows?.push(row);
    if (this.kind.readsTimes) this.times.push(time);
    this.running.enter(value, time);
  }

  leaveBefore(row: number): void {
    const { rows, values } = this;
    while (values.length && (rows ? rows.first! : this.firstRow) < row) {
      if (rows) rows.shift();
      else this.firstRow++;
      this.running.leave(this.values.shift(), this.kind.readsTimes ? this.times.shift() : 0);
    }
  }

  result(): Value {
    return this.running.result();
  }
}
