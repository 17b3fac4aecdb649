/** Snapshots with their events as records, for those who store a run a key at a time: the journal, and a publisher's state store. */
import { fromRecord, toRecord, type EventOrigin, type EventRecord, type TocsinEvent } from '../contracts/index.ts';
import type { Key } from './keys.ts';
import type { Run } from './run.ts';
import {
  mapEvents,
  mapHeadEvents,
  saveHead,
  saveKey,
  type KeySnapshot,
  type Snapshot,
  type SnapshotHead,
} from './snapshot.ts';

export type HeadRecord = SnapshotHead<EventRecord>;
export type KeyRecord = KeySnapshot<EventRecord>;

export function headRecord(run: Run): HeadRecord {
  return mapHeadEvents(saveHead(run), toRecord);
}

/** Undefined if the run no longer has that key. */
export function keyRecord(run: Run, key: Key): KeyRecord | undefined {
  const entry = run.detection.keys.get(key);
  return entry && mapEvents(saveKey(run, entry), toRecord);
}

/** The keys may be in any order. */
export function reviveSnapshot(head: HeadRecord, keys: Iterable<KeyRecord>, origin: EventOrigin): Snapshot {
  const revive = (record: EventRecord): TocsinEvent => fromRecord(record, origin);
  return {
    head: mapHeadEvents(head, revive),
    keys: [...keys].sort((a, b) => a.cause - b.cause).map((key) => mapEvents(key, revive)),
  };
}
