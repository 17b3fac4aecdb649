/** Snapshots with their events as records, for those who store a run a key at a time: the journal, and a publisher's state store. */
import { fromRecord, toRecord, type EventOrigin, type EventRecord, type TocsinEvent } from '../contracts/index.ts';
import type { Key } from './keys.ts';
import type { Run } from './run.ts';
import { SharedTape } from './shared-tape.ts';
import {
  mapEvents,
  mapHeadEvents,
  saveHead,
  saveKey,
  saveSnapshot,
  type KeySnapshot,
  type Snapshot,
  type SnapshotHead,
} from './snapshot.ts';
import type { Token } from './tape.ts';
import { viewOwn } from './views.ts';

export type HeadRecord = SnapshotHead<EventRecord>;
export type KeyRecord = KeySnapshot<EventRecord>;

/** A stretch of a shared tape, with how the tape stood then. The newest says which events are still on it. */
export interface TapeRecord {
  count: number;
  lasts: number;
  /** The number of its first event. */
  first: number;
  tokens: { key: Key; time: number; number: number; event: EventRecord }[];
}

const HOLDS_NOTHING = { cause: 0, deadlineStep: 0, marks: undefined, state: [] };

/** It goes with {@link keyRecord}, and with the records of the tape that it names. */
export function headRecord(run: Run): HeadRecord {
  const head = mapHeadEvents(saveHead(run), toRecord);
  const { bookmarks, pattern } = run.detection;
  if (!bookmarks) return head;
  const { tape, from, counted } = bookmarks;
  const [node, root] = [pattern.nodes[bookmarks.node]!.source.id, pattern.root.source.id];
  return { ...head, tape: { name: tape.name, from, counted, node, root, children: pattern.root.children.length } };
}

/** Undefined if the run no longer has that key. */
export function keyRecord(run: Run, key: Key): KeyRecord | undefined {
  const [view, seen] = [viewOwn(run.detection, key), run.detection.bookmarks?.seen.get(key)];
  if (!view && seen === undefined) return undefined;
  return { ...mapEvents(saveKey(run, view ?? { key, ...HOLDS_NOTHING }), toRecord), seen };
}

/** The head and then the keys, which need no tape. */
export function recordsOf(from: Run | Snapshot): [HeadRecord, ...KeyRecord[]] {
  const { head, keys } = 'detection' in from ? saveSnapshot(from) : from;
  return [mapHeadEvents(head, toRecord), ...keys.map((key) => mapEvents(key, toRecord))];
}

/** With the events that came after number `after`. */
export function tapeRecord(tape: SharedTape, after: number): TapeRecord {
  const { count, lasts } = tape;
  const tokens: Token[] = [];
  for (let token = tape.last; token && token.step > after; token = token.older) tokens.push(token);
  const save = ({ key, time, step, event }: Token): TapeRecord['tokens'][0] => ({
    key,
    time,
    number: step,
    event: toRecord(event),
  });
  return { count, lasts, first: tape.first?.step ?? count + 1, tokens: tokens.reverse().map(save) };
}

/** The records may be in any order. */
export function reviveTape(name: string, records: Iterable<TapeRecord>, origin: EventOrigin): SharedTape {
  const all = [...records].sort((a, b) => a.count - b.count);
  const { count, lasts, first } = all.at(-1)!;
  const tape = new SharedTape(name, lasts);
  for (const { key, time, number, event } of all.flatMap(({ tokens }) => tokens))
    if (number >= first) tape.add(key, tape.newestOf(key), fromRecord(event, origin), time, number, event.sequence);
  tape.count = count;
  return tape;
}

/** The keys may be in any order. `tape` is the one that the head names, if it does. */
export function reviveSnapshot(
  head: HeadRecord,
  keys: Iterable<KeyRecord>,
  origin: EventOrigin,
  tape?: SharedTape,
): Snapshot {
  const revive = (record: EventRecord): TocsinEvent => fromRecord(record, origin);
  return {
    head: mapHeadEvents(head, revive),
    keys: [...keys].sort((a, b) => a.cause - b.cause).map((key) => mapEvents(key, revive)),
    tape,
  };
}

/** The same state, with what waited on a shared tape among its keys. */
export function withoutTape(snapshot: Snapshot): Snapshot {
  const { tape: place, ...head } = snapshot.head;
  if (!place) return snapshot;
  const { tape } = snapshot as Required<Snapshot>;
  const { node, root, children, from, counted } = place;
  const keys = new Map<Key, KeySnapshot>();
  const seen = new Map(snapshot.keys.map(({ key, seen }) => [key, seen]));
  for (const { seen: _seen, events, ...rest } of snapshot.keys)
    if (events.length || rest.marks || Object.keys(rest.nodes).length)
      keys.set(rest.key, { ...structuredClone(rest), events: [...events] });
  for (let token = tape.first; token; token = token.newer) {
    const { key, time, cause } = token;
    if (token.step <= (seen.get(key) ?? from)) continue;
    const saved = keys.get(key) ?? { key, cause, deadlineStep: 0, events: [], arrivals: [], nodes: {} };
    const step = ++head.step;
    const { waiting } = (saved.nodes[root] ??= { waiting: Array.from({ length: children }, () => []) });
    waiting[0]!.push({ places: [[node, saved.events.length]], begin: time, beginStep: step, end: time, endStep: step });
    saved.events.push(token.event);
    saved.arrivals.push({ time, step });
    keys.set(key, Object.assign(saved, { cause }));
  }
  const news = tape.count - counted;
  head.counters = { ...head.counters, events: head.counters.events + news };
  head.occurrences = { ...head.occurrences, [node]: head.occurrences[node]! + news };
  return { head, keys: [...keys.values()].sort((a, b) => a.cause - b.cause) };
}
