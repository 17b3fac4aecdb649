/**
 * Saves, encodes, decodes and loads what waits. All of it goes a slice at a time: half a million keys take seconds, and a node
 * that is silent for that long loses its leases.
 */
import type { Engine } from '../../../engine/detection/engine.ts';
import { viewAll } from '../../../engine/detection/views.ts';
import {
  fromRecord,
  parseJson,
  stringifyJson,
  toRecord,
  type EventOrigin,
  type EventRecord,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { inSlices } from '../../kernel/services/slices.ts';
import type { Entry, SubscriptionManager } from '../../kernel/subscribe/manager.ts';
import {
  loadSnapshot,
  mapEvents,
  mapHeadEvents,
  saveHead,
  saveKey,
  type KeySnapshot,
  type Snapshot,
} from '../../../engine/detection/snapshot.ts';
import type { Blob, BlobKind, Blobs } from '../nats/blobs.ts';
import type { LiveShares, Shares } from './shares.ts';

const KEYS_AT_ONCE = 200;
const MAX_DEPTH = 1000;
const NEWLINE = 10;

/** One line of JSON. The first of a subscription has its head. */
type Piece = [id: string, keys: KeySnapshot<EventRecord>[], head?: Snapshot<EventRecord>['head']];

const slowly = (steps: Iterator<unknown>): Promise<void> => inSlices(steps, (slice) => slice());

/** Nothing may reach the entries' runs meanwhile. */
export async function saveStates(entries: Entry[]): Promise<LiveShares> {
  const states: LiveShares = [];
  function* steps(): Generator<void> {
    for (const { stored, run, snapshot } of entries) {
      if (!run) {
        if (snapshot) states.push([stored.id, snapshot]);
        continue;
      }
      const keys: KeySnapshot[] = [];
      states.push([stored.id, { head: saveHead(run), keys }]);
      for (const key of viewAll(run.detection)) if (keys.push(saveKey(run, key)) % KEYS_AT_ONCE === 0) yield;
      yield;
    }
  }
  await slowly(steps());
  return states;
}

export function loadStates(
  { subscriptions: manager, engine }: { subscriptions: SubscriptionManager; engine: Engine },
  states: Pick<Entry, 'stored' | 'subscription' | 'snapshot'>[],
): Promise<void> {
  function* steps(): Generator<void> {
    for (const { snapshot, ...rest } of states) {
      const { head, keys = [] } = snapshot ?? {};
      manager.restore([{ ...rest, snapshot: head && { head, keys: keys.slice(0, KEYS_AT_ONCE) } }]);
      const entry = manager.get(rest.stored.id);
      for (let at = KEYS_AT_ONCE; at < keys.length; at += KEYS_AT_ONCE) {
        yield;
        const more = keys.slice(at, at + KEYS_AT_ONCE);
        // The events that wait for its clock are in already.
        const { run } = entry;
        if (run) engine.guard(run, () => loadSnapshot(run, { head: { ...head!, eventClock: undefined }, keys: more }));
        else entry.snapshot!.keys.push(...more);
      }
      yield;
    }
  }
  return slowly(steps());
}

/** `recordOf` is for shares whose events are not yet records. */
export async function writeShares<Event>(
  blobs: Blobs,
  kind: BlobKind,
  shares: Shares<Event>,
  signal: AbortSignal,
  recordOf: (event: Event) => EventRecord = toRecord as never,
): Promise<Blob> {
  const lines: Buffer[] = [];
  function* steps(): Generator<void> {
    for (const [id, { head, keys }] of shares) {
      for (let at = 0; at === 0 || at < keys.length; at += KEYS_AT_ONCE) {
        const records = keys.slice(at, at + KEYS_AT_ONCE).map((key) => mapEvents(key, recordOf));
        const piece: Piece = at ? [id, records] : [id, records, mapHeadEvents(head, recordOf)];
        yield void lines.push(Buffer.from(`${stringifyJson(piece)}\n`));
      }
    }
  }
  await slowly(steps());
  // Never empty, since a blob with no piece has no place in its stream.
  return blobs.put(kind, [Buffer.concat([...lines, Buffer.of(NEWLINE)])], signal);
}

export async function readShares(
  blobs: Blobs,
  blob: Blob,
  origin: EventOrigin,
  signal: AbortSignal,
): Promise<LiveShares> {
  const bytes = await blobs.get(blob, signal);
  const shares: LiveShares = [];
  const revive = (record: EventRecord): TocsinEvent => fromRecord(record, origin);
  function* steps(): Generator<void> {
    for (let at = 0, end; (end = bytes.indexOf(NEWLINE, at)) > at; at = end + 1) {
      const [id, keys, head] = parseJson(bytes.toString('utf8', at, end), MAX_DEPTH) as unknown as Piece;
      if (head) shares.push([id, { head: mapHeadEvents(head, revive), keys: [] }]);
      yield void shares.at(-1)![1].keys.push(...keys.map((key) => mapEvents(key, revive)));
    }
  }
  await slowly(steps());
  return shares;
}
