import {
  asNumber,
  asTruth,
  identityOf,
  mapOperands,
  readsOtherEvents,
  readsTables,
  reduce,
  type Aggregate,
  type Evaluate,
  type Expression,
  type Occurrence,
  type ReadableEvent,
  type RuleSetup,
  type Value,
} from '../../../broker/sdk/index.ts';

/** Begins the names under which the aggregates' results pass for fields. XML has no way to write it. */
const RESULT = '\0';

const NUMERIC = ['sum', 'avg', 'min', 'max', 'percentile'];

/** One aggregate over one window: the values that count, oldest first, each with the event that it came from. */
class Column {
  private readonly owners: Occurrence[] = [];
  private readonly values: Value[] = [];
  /** For `count(DISTINCT x)`: how many times each value is there. */
  private readonly times: Map<string, number> | undefined;

  constructor(
    private readonly aggregate: Aggregate,
    private readonly read: Evaluate,
  ) {
    this.times = aggregate.name === 'count' && aggregate.distinct ? new Map() : undefined;
  }

  get result(): Value {
    return this.times?.size ?? reduce(this.aggregate, this.values);
  }

  enter(occurrence: Occurrence): void {
    const value = this.read(occurrence.places[0]!.event);
    if (value === null) return;
    this.owners.push(occurrence);
    // Read as a number once, here, where that is all that will be asked of it.
    this.values.push(NUMERIC.includes(this.aggregate.name) ? (asNumber(value) ?? value) : value);
    this.count(value, 1);
  }

  leave(occurrence: Occurrence): void {
    if (this.owners[0] !== occurrence) return;
    this.owners.shift();
    this.count(this.values.shift()!, -1);
  }

  private count(value: Value, change: number): void {
    const { times } = this;
    if (!times) return;
    const identity = identityOf(value);
    const left = (times.get(identity) ?? 0) + change;
    if (left) times.set(identity, left);
    else times.delete(identity);
  }
}

/** What an aggregate reads of an event must not change while the event is in the window. */
function isFixed({ of, where }: Aggregate): boolean {
  return [of, where].every((part) => !part || !(readsOtherEvents(part) || readsTables(part)));
}

function withResults(event: ReadableEvent, results: Value[]): ReadableEvent {
  const { id, topic, source, time, priority, retained } = event;
  const field = (name: string): Value =>
    name.startsWith(RESULT) ? (results[Number(name.slice(1))] ?? null) : event.field(name);
  return { id, topic, source, time, priority, retained, field };
}

/**
 * A window's test that reads each event once, where the plain one reads all of them at every event. What it keeps is
 * only a cache of the window's list: it is made again from that after a restart or a swap, and sums are still added up
 * from the oldest each time, so that the result is the same to the last digit. Undefined if the test cannot be made so.
 */
export function compileTally(
  when: Expression,
  setup: RuleSetup,
): ((events: readonly Occurrence[]) => boolean) | undefined {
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
  const caches = new WeakMap<readonly Occurrence[], { seen: Occurrence[]; columns: Column[] }>();

  return (events) => {
    const cache = caches.get(events) ?? {
      seen: [],
      columns: aggregates.map((each, index) => new Column(each, readers[index]!)),
    };
    const { seen, columns } = cache;
    caches.set(events, cache);
    // The list only ever loses its oldest and gains a newest.
    while (seen.length && seen[0] !== events[0]) {
      const gone = seen.shift()!;
      for (const column of columns) column.leave(gone);
    }
    while (seen.length < events.length) {
      const next = events[seen.length]!;
      seen.push(next);
      for (const column of columns) column.enter(next);
    }
    const { places } = events.at(-1)!;
    return (
      asTruth(
        test(
          withResults(
            places[0]!.event,
            columns.map(({ result }) => result),
          ),
          places,
        ),
      ) === true
    );
  };
}
