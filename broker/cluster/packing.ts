/** How events, and what partitions detect, lie in an entry of the stream. */
import { TocsinEvent, stringifyJson, type EventInit, type EventOrigin, type Match } from '../../sdk/internal.ts';
import type { Blob } from './nats/blobs.ts';
import { joinFrame, readFrame, writeFrame } from './nats/frame.ts';
import type { Entry } from './nats/stream.ts';
import { EVENTS, STEWARD, type Contents, type PartitionRecord, type Place } from './records.ts';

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

type WholeMatch = EventInit & { body: Uint8Array };

/** What a partition tells the cluster. A match's `notify` is the position of the `<notify>` that made it. */
export type Output =
  | { match: WholeMatch; subscription: string; notify: number }
  | { cleared: string | null; subscription: string }
  | { heldBack: Match; subscription: string; revision: number; place: number; since: number }
  | { handover: Blob; position: number };

type Row = Omit<WholeMatch, 'body'> & { body: number };

const NO_BODY = new Uint8Array();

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

/** A frame of its own within the entry's bytes, so that only those who want the events parse it. */
export function packEvents(events: Packed[]): Buffer {
  const columns: Columns = { shapes: [], topics: [], ids: [], lengths: [] };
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

function unpackEvents(bytes: Buffer, first: number, arrival: number, origin: EventOrigin): TocsinEvent[] {
  const { head, bytes: bodies } = readFrame<Columns>(bytes);
  const { buffer } = bodies;
  const events: TocsinEvent[] = [];
  let at = bodies.byteOffset;
  for (const [shape, count] of head.shapes) {
    const init: EventInit = { topic: '', id: '', body: NO_BODY, ...shape };
    for (let index = events.length, end = index + count; index < end; at += head.lengths[index++]!) {
      init.topic = head.topics[index]!;
      init.id = head.ids[index]!;
      init.body = new Uint8Array(buffer, at, head.lengths[index]);
      events.push(new TocsinEvent(init, first + index, arrival, '', origin));
    }
  }
  return events;
}

export function packOutputs(record: PartitionRecord, outputs: Output[]): Buffer {
  const bodies = outputs.flatMap((output) => ('match' in output ? output.match.body : []));
  const rows = outputs.map((output) =>
    'match' in output ? { ...output, match: { ...output.match, body: output.match.body.length } } : output,
  );
  const hasHandover = outputs.some((output) => 'handover' in output) || undefined;
  return writeFrame({ ...record, count: bodies.length, hasHandover } satisfies Contents, joinFrame(rows, bodies));
}

export function unpackOutputs({ bytes }: Entry): Output[] {
  if (!bytes.length) return [];
  const { head, bytes: bodies } = readFrame<({ match: Row } | Exclude<Output, { match: unknown }>)[]>(bytes);
  let at = 0;
  const fill = (row: Row): WholeMatch => ({ ...row, body: bodies.subarray(at, (at += row.body)) });
  return head.map((output) => ('match' in output ? { ...output, match: fill(output.match) } : output)) as Output[];
}

/** Makes the events of entries. Those who read an entry soon after each other get the same objects. */
export class Unpacker {
  private last: { entry: Entry; time: number; events: TocsinEvent[] }[] = [];

  constructor(readonly origin: EventOrigin) {}

  /** `place` is the one after the entry. */
  events(entry: Entry, { time, sequence }: Place): TocsinEvent[] {
    const { count, batchBytes = 0 } = entry.head;
    if (!count || (entry.subject !== EVENTS && entry.subject !== STEWARD)) return [];
    const known = this.last.find((each) => each.entry === entry && each.time === time);
    if (known) return known.events;
    const events = unpackEvents(entry.bytes.subarray(batchBytes), sequence - count + 1, time, this.origin);
    this.last = [{ entry, time, events }, ...this.last.slice(0, 3)];
    return events;
  }
}
