/** How events, matches and letters lie in a parcel or an entry of the stream. */
import {
  TocsinEvent,
  stringifyJson,
  type EventInit,
  type EventOrigin,
  type Match,
  type QueueOptions,
} from '../../sdk/internal.ts';
import { joinFrame, readFrame } from './nats/frame.ts';
import type { Contents, Place } from './records.ts';

/** What a partition has detected. `notify` is the position of the `<notify>` that made a match, and `at` is its time then. */
export type Detected = { subscription: string; at?: number } & (
  | { notify: number }
  | { cleared: string | null }
  | { heldBack: Match; revision: number; place: number; since: number }
);

/** What is done to a queue in a shard. A `seat` is one consumer, and a `member` is one who has opened a shared queue. */
export type QueueLetter = { queue: [kind: string, name: string] } & (
  | { does: 'add' }
  | { does: 'acknowledge' | 'release' | 'blame'; seat: string; position: number }
  | { does: 'unseat'; seat: string }
  | { does: 'join'; member: string; options: QueueOptions }
  | { does: 'leave'; member: string }
);

/** What is meant for one shard, for all, or for the steward. It travels as an event, but of those only a match is anybody else's. */
export type Letter = { to: number | 'shards' | 'steward' } & (
  | Detected
  | QueueLetter
  | { purpose: string; note: unknown }
);

export const isPublic = (letter: Letter | undefined): boolean => !letter || 'notify' in letter;

/** An event on its way to the stream. The rest of it is left in `init`, since a copy of each would cost more than the sending. */
export interface Packed {
  readonly init: EventInit;
  readonly source: string;
  readonly id: string;
  readonly body: Uint8Array;
  readonly letter?: Letter;
}

/** What an entry has of its events. */
export interface Shipped {
  contents?: Contents;
  parts: Uint8Array[];
}

export interface Shipping {
  ship(events: Packed[]): Promise<Shipped>;
}

/** All that is said of an event but its topic, id and body. Events that follow each other mostly share one. */
type Shape = Omit<EventInit, 'topic' | 'id' | 'body' | 'data'>;

interface Columns {
  /** Each with how many events in a row have it. */
  shapes: [Shape, number][];
  topics: string[];
  ids: string[];
  lengths: number[];
  /** By the index of the event. */
  letters?: Record<number, Letter>;
}

/** What a parcel says of each of its events. */
export interface Labels {
  /** Its place in the batch. */
  rows: number[];
  /** The partition that wants it, or one of the two below. */
  goesTo: number[];
}

export const [NO_PARTITION, SEVERAL_PARTITIONS] = [-1, -2];

/** An entry's events, each at its place in the batch. Those of parcels that were not opened are holes. */
export interface Unpacked {
  events: (TocsinEvent | undefined)[];
  goesTo: number[];
  letters: ({ letter: Letter; event: TocsinEvent } | undefined)[];
}

const NO_BODY = new Uint8Array();

export function pack(init: EventInit, source: string, id: string): Packed {
  const { data, body, contentType = 'application/json' } = init;
  if (body || data === undefined) return { init, source, id, body: body ?? NO_BODY };
  return { init: { ...init, contentType }, source, id, body: Buffer.from(stringifyJson(data)) };
}

export const packLetter = (letter: Letter): Packed => ({ ...pack({ topic: '' }, '', ''), letter });

function shapeOf({ init: { topic: _topic, id: _id, body: _body, data: _data, ...rest }, source }: Packed): Shape {
  return { ...rest, source };
}

function areAlike({ init: a, source }: Packed, { init: b, source: other }: Packed): boolean {
  return (
    source === other &&
    a.time === b.time &&
    a.headers === b.headers &&
    a.native === b.native &&
    a.provenance === b.provenance &&
    a.sharing === b.sharing &&
    a.expires === b.expires &&
    a.contentType === b.contentType &&
    a.form === b.form &&
    a.priority === b.priority &&
    a.untypedHeaders === b.untypedHeaders &&
    a.retained === b.retained &&
    a.qos === b.qos
  );
}

export function packEvents(events: Packed[], labels?: Labels): Buffer {
  const columns: Columns = { shapes: [], topics: [], ids: [], lengths: [], ...labels };
  const { shapes, topics, ids, lengths } = columns;
  for (const [index, event] of events.entries()) {
    if (index && areAlike(event, events[index - 1]!)) shapes.at(-1)![1]++;
    else shapes.push([shapeOf(event), 1]);
    topics.push(event.init.topic);
    ids.push(event.id);
    lengths.push(event.body.length);
    if (event.letter) (columns.letters ??= {})[index] = event.letter;
  }
  return joinFrame(
    columns,
    events.map(({ body }) => body),
  );
}

/** `place` is the one after the entry. An event that `into` has already is left as it is. */
export function unpackEvents(bytes: Uint8Array, into: Unpacked, place: Place, origin: EventOrigin): void {
  const { head, bytes: bodies } = readFrame<Columns & Partial<Labels>>(bytes);
  const { buffer } = bodies;
  const { events, goesTo, letters } = into;
  const first = place.sequence - events.length + 1;
  let [at, index] = [bodies.byteOffset, 0];
  for (const [shape, count] of head.shapes) {
    const init: EventInit = { topic: '', id: '', body: NO_BODY, ...shape };
    for (const end = index + count; index < end; at += head.lengths[index++]!) {
      const row = head.rows?.[index] ?? index;
      if (goesTo[row] !== undefined) continue;
      init.topic = head.topics[index]!;
      init.id = head.ids[index]!;
      init.body = new Uint8Array(buffer, at, head.lengths[index]);
      const event = new TocsinEvent(init, first + row, place.time, '', origin);
      const letter = head.letters?.[index];
      if (letter) letters[row] = { letter, event };
      if (isPublic(letter)) events[row] = event;
      goesTo[row] = head.goesTo?.[index] ?? SEVERAL_PARTITIONS;
    }
  }
}
