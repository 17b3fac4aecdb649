/** How events, and what partitions detect, lie in a parcel or an entry of the stream. */
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { TocsinEvent, stringifyJson, type EventInit, type EventOrigin, type Match } from '../../sdk/internal.ts';
import type { Blob } from './nats/blobs.ts';
import { joinFrame, readFrame, writeFrame } from './nats/frame.ts';
import type { Entry } from './nats/stream.ts';
import type { Contents, PartitionRecord, Place } from './records.ts';

/** An event on its way to the stream. The rest of it is left in `init`, since a copy of each would cost more than the sending. */
export interface Packed {
  readonly init: EventInit;
  readonly source: string;
  readonly id: string;
  readonly body: Uint8Array;
}

/** All that is said of an event but its topic, id and body. Events that follow each other mostly share one. */
type Shape = Omit<EventInit, 'topic' | 'id' | 'body' | 'data'>;

interface Columns {
  /** Each with how many events in a row have it. */
  shapes: [Shape, number][];
  topics: string[];
  ids: string[];
  lengths: number[];
}

/** What an entry has of its events. */
export interface Shipped {
  contents: Contents;
  bytes: Uint8Array;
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
}

type WholeMatch = EventInit & { body: Uint8Array };

/** What a partition tells the cluster. A match's `notify` is the position of the `<notify>` that made it, and `at` is its time then. */
export type Output = { at?: number } & (
  | { match: WholeMatch; subscription: string; notify: number }
  | { cleared: string | null; subscription: string }
  | { heldBack: Match; subscription: string; revision: number; place: number; since: number }
  | { handover: Blob; position: number }
);

type Row = Omit<WholeMatch, 'body'> & { body: number };

const NO_BODY = new Uint8Array();
/** Every node reads every match, and a match repeats itself in each of its events. */
const DEFLATED_FROM = 4096;

export function pack(init: EventInit, source: string, id: string): Packed {
  const { data, body, contentType = 'application/json' } = init;
  if (body || data === undefined) return { init, source, id, body: body ?? NO_BODY };
  return { init: { ...init, contentType }, source, id, body: Buffer.from(stringifyJson(data)) };
}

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
  const { events, goesTo } = into;
  const first = place.sequence - events.length + 1;
  let [at, index] = [bodies.byteOffset, 0];
  for (const [shape, count] of head.shapes) {
    const init: EventInit = { topic: '', id: '', body: NO_BODY, ...shape };
    for (const end = index + count; index < end; at += head.lengths[index++]!) {
      const row = head.rows?.[index] ?? index;
      if (events[row]) continue;
      init.topic = head.topics[index]!;
      init.id = head.ids[index]!;
      init.body = new Uint8Array(buffer, at, head.lengths[index]);
      events[row] = new TocsinEvent(init, first + row, place.time, '', origin);
      goesTo[row] = head.goesTo?.[index] ?? SEVERAL_PARTITIONS;
    }
  }
}

export function packOutputs(record: PartitionRecord, outputs: Output[]): Buffer {
  const bodies = outputs.flatMap((output) => ('match' in output ? output.match.body : []));
  const rows = outputs.map((output) =>
    'match' in output ? { ...output, match: { ...output.match, body: output.match.body.length } } : output,
  );
  const hasHandover = outputs.some((output) => 'handover' in output) || undefined;
  const plain = joinFrame(rows, bodies);
  const isDeflated = plain.length >= DEFLATED_FROM || undefined;
  return writeFrame(
    { ...record, count: bodies.length, hasHandover, isDeflated } satisfies Contents,
    isDeflated ? deflateRawSync(plain, { level: constants.Z_BEST_SPEED }) : plain,
  );
}

export function unpackOutputs({ head: { isDeflated }, bytes }: Entry): Output[] {
  if (!bytes.length) return [];
  const { head, bytes: bodies } = readFrame<({ match: Row } | Exclude<Output, { match: unknown }>)[]>(
    isDeflated ? inflateRawSync(bytes) : bytes,
  );
  let at = 0;
  const fill = (row: Row): WholeMatch => ({ ...row, body: bodies.subarray(at, (at += row.body)) });
  return head.map((output) => ('match' in output ? { ...output, match: fill(output.match) } : output)) as Output[];
}
