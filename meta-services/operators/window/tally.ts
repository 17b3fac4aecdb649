import {
  asNumber,
  asTruth,
  mapOperands,
  readsOtherEvents,
  readsTables,
  reduce,
  withFields,
  type Aggregate,
  type Evaluate,
  type Expression,
  type Occurrence,
  type RuleSetup,
  type Value,
} from '../../../sdk/internal.ts';
import { Queue } from './queue.ts';
import { runningFor, type Running } from './running.ts';

/** Begins the names under which the aggregates' results pass for fields. XML has no way to write it. */
const RESULT = '\0';

const NUMERIC = ['sum', 'avg', 'min', 'max', 'percentile'];

/** Up to here a sum is added up from the oldest, as a `<field>` adds it, so that the two agree to the last digit. */
const FEW_VALUES = 256;

/** One aggregate over one window: the values that count, oldest first, each with the event that it came from. */
class Column {
  private readonly owners = new Queue<Occurrence>();
  private readonly values = new Queue<Value>();
  private readonly running: Running | undefined;
  private readonly isSum: boolean;

  constructor(
    private readonly aggregate: Aggregate,
    private readonly read: Evaluate,
  ) {
    this.running = runningFor(aggregate, this.values);
    this.isSum = aggregate.name === 'sum' || aggregate.name === 'avg';
  }

  get result(): Value {
    const kept = this.isSum && this.values.length <= FEW_VALUES ? undefined : this.running?.result();
    return kept === undefined ? reduce(this.aggregate, this.values.all()) : kept;
  }

  enter(occurrence: Occurrence): void {
    const read = this.read(occurrence.places[0]!.event);
    // Read as a number once, here, where that is all that will be asked of it.
    const value = NUMERIC.includes(this.aggregate.name) ? (asNumber(read) ?? (this.isSum ? null : read)) : read;
    if (value === null) return;
    this.owners.push(occurrence);
    this.values.push(value);
    this.running?.enter(value);
  }

  leave(occurrence: Occurrence): void {
    if (this.owners.first !== occurrence) return;
    this.owners.shift();
    const value = this.values.shift();
    this.running?.leave(value);
  }
}

/** What an aggregate reads of an event must not depend on the other events. */
const isFixed = ({ of, where }: Aggregate): boolean => [of, where].every((part) => !part || !readsOtherEvents(part));

/**
 * A window's test that reads each event once, where the plain one reads all of them at every event. What it keeps is
 * only a cache of the window's list, made again after a restart, a swap or a change to a table. Undefined if the test cannot be made so.
 */
export function compileTally(
  when: Expression,
  setup: RuleSetup,
): ((events: readonly Occurrence[], from: number) => boolean) | undefined {
  const aggregates: Aggregate[] = [];
  const replace = (part: Expression): Expression =>
    part.kind === 'aggregate'
      ? { kind: 'field', path: [`${RESULT}${aggregates.push(part) - 1}`] }
      : mapOperands(part, replace);
  const test = setup.compile(replace(when));
  if (!aggregates.every(isFixed)) return undefined;
  const readers = aggregates.map(({ of, where }): Evaluate => {
    const [value, wanted] = [of, where].map((part) => part && setup.compile(part));
    return (event) => (wanted && asTruth(wanted(event)) !== true ? null : value ? value(event) : true);
  });
  const usesTables = aggregates.some(readsTables);
  const caches = new WeakMap<readonly Occurrence[], { tables: number; seen: Queue<Occurrence>; columns: Column[] }>();

  return (events, from) => {
    const tables = usesTables ? setup.tablesRevision() : 0;
    let cache = caches.get(events);
    if (cache?.tables !== tables) {
      const columns = aggregates.map((each, index) => new Column(each, readers[index]!));
      caches.set(events, (cache = { tables, seen: new Queue(), columns }));
    }
    const { seen, columns } = cache;
    // The window only ever loses its oldest and gains a newest.
    while (seen.length && seen.first !== events[from]) {
      const gone = seen.shift();
      for (const column of columns) column.leave(gone);
    }
    while (from + seen.length < events.length) {
      const next = events[from + seen.length]!;
      seen.push(next);
      for (const column of columns) column.enter(next);
    }
    const { places } = events.at(-1)!;
    const { event } = places[0]!;
    const field = (name: string): Value =>
      name.startsWith(RESULT) ? columns[Number(name.slice(1))]!.result : event.field(name);
    return asTruth(test(withFields(event, field), places)) === true;
  };
}
