/** Cuts a subscription's snapshot into its partitions' shares, and joins shares again. */
import {
  FROM_NO_TOPIC,
  SubscriptionCounters,
  joinProvenance,
  type EventRecord,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { COUNTED_ELSEWHERE } from '../../../engine/detection/detection.ts';
import type { Key } from '../../../engine/detection/keys.ts';
import { joinSkipped } from '../../../engine/detection/skipped.ts';
import type { Snapshot, SnapshotHead } from '../../../engine/detection/snapshot.ts';
import { sum } from '../sum.ts';

type Counter = keyof SubscriptionCounters;

/** Every partition has the same event clock. The others count what happened under a partition's own keys. */
const SEEN_BY_ALL: readonly Counter[] = ['late', 'droppedEvents'];
const COUNTERS = Object.keys(SubscriptionCounters.shape) as Counter[];

/** What a partition has of each subscription, by id. */
export type Shares<Event = EventRecord> = [id: string, share: Snapshot<Event>][];

export function joinCounters(all: SubscriptionCounters[]): SubscriptionCounters {
  const join = (name: Counter): [Counter, number] => {
    const counts = all.map((counters) => counters[name] ?? 0);
    return [name, SEEN_BY_ALL.includes(name) ? Math.max(...counts) : sum(counts)];
  };
  return Object.fromEntries(COUNTERS.map(join)) as SubscriptionCounters;
}

export const addCounters = (all: SubscriptionCounters[]): SubscriptionCounters =>
  Object.fromEntries(COUNTERS.map((name) => [name, sum(all.map((each) => each[name] ?? 0))])) as SubscriptionCounters;

export function countedSince(
  before: SubscriptionCounters | undefined,
  now: SubscriptionCounters,
): SubscriptionCounters {
  const grown = COUNTERS.map((name) => [name, Math.max(0, (now[name] ?? 0) - (before?.[name] ?? 0))]);
  return Object.fromEntries(grown) as SubscriptionCounters;
}

function uncounted<Event>(head: SnapshotHead<Event>): SnapshotHead<Event> {
  const { counters, occurrences } = head;
  return {
    ...head,
    skipped: head.skipped?.filter(({ kind }) => kind === 'late'),
    counters: Object.fromEntries(
      COUNTERS.map((name) => [name, SEEN_BY_ALL.includes(name) ? (counters[name] ?? 0) : 0]),
    ) as SubscriptionCounters,
    occurrences: Object.fromEntries(Object.entries(occurrences).map(([id, count]) => [id, count && COUNTED_ELSEWHERE])),
  };
}

/** In the first format every partition got every event, and counted it. */
export function withoutRepeatedCounts({ head, keys }: Snapshot): Snapshot {
  const isLeaf = (id: string): boolean => !Object.hasOwn(head.occurrences, `${id}.1`);
  const occurrences = Object.entries(head.occurrences).map(
    ([id, count]) => [id, isLeaf(id) ? count && COUNTED_ELSEWHERE : count] as const,
  );
  const counters = { ...head.counters, events: 0, withoutKey: 0, untested: 0 };
  return { head: { ...head, counters, occurrences: Object.fromEntries(occurrences) }, keys };
}

export function part({ head, keys }: Snapshot, owns: (key: Key) => boolean, withCounts: boolean): Snapshot {
  return { head: withCounts ? head : uncounted(head), keys: keys.filter(({ key }) => owns(key)) };
}

/** What was counted under the keys goes with the first share. */
export function cut(
  { head, keys }: Snapshot,
  partitions: readonly number[],
  partitionOf: (key: Key) => number,
): Map<number, Snapshot> {
  const rest = uncounted(head);
  const shares = new Map<number, Snapshot>(
    partitions.map((partition, rank) => [partition, { head: rank ? rest : head, keys: [] }]),
  );
  for (const key of keys) shares.get(partitionOf(key.key))!.keys.push(key);
  return shares;
}

/** The shares must be from one place in the stream. Steps are compared only under one key, so the highest does for all. */
function join<Event>(shares: Snapshot<Event>[]): Snapshot<Event> {
  if (shares.length === 1) return shares[0]!;
  const heads = shares.map(({ head }) => head);
  const [first] = heads.toSorted((a, b) => (b.now ?? 0) - (a.now ?? 0));
  const { occurrences } = first!;
  const count = (id: string): [string, number] => [id, sum(heads.map((head) => head.occurrences[id] ?? 0))];
  const lastMatches = heads.flatMap(({ lastMatch }) => lastMatch ?? []);
  return {
    head: {
      ...first!,
      step: Math.max(...heads.map(({ step }) => step)),
      counters: joinCounters(heads.map(({ counters }) => counters)),
      provenance: heads.map(({ provenance = FROM_NO_TOPIC }) => provenance).reduce(joinProvenance),
      skipped: joinSkipped(heads.map(({ skipped = [] }) => skipped)),
      occurrences: Object.fromEntries(Object.keys(occurrences).map(count)),
      lastMatch: lastMatches.length ? Math.max(...lastMatches) : undefined,
    },
    keys: shares.flatMap(({ keys }) => keys).sort((a, b) => a.cause - b.cause),
  };
}

export type LiveShares = Shares<TocsinEvent>;

/** Each subscription's shares as one snapshot. */
export function joinAll(all: LiveShares[]): Map<string, Snapshot> {
  const byId = new Map<string, Snapshot[]>();
  for (const [id, share] of all.flat()) byId.set(id, [...(byId.get(id) ?? []), share]);
  return new Map([...byId].map(([id, shares]) => [id, join(shares)]));
}
