/** How events, and what partitions detect, lie in an entry of the stream. */
import { TocsinEvent, stringifyJson, type EventInit, type EventOrigin } from '../sdk/index.ts';
import type { Blob } from './nats/blobs.ts';
import { joinFrame, readFrame, writeFrame, type Frame } from './nats/frame.ts';
import type { Entry } from './nats/stream.ts';
import { EVENTS, STEWARD, type Contents, type PartitionRecord, type Place } from './records.ts';

export type Packed = Omit<EventInit, 'data'> & { body: Uint8Array };

/** What a partition tells the cluster. A match's `notify` is the position of the `<notify>` that made it. */
export type Output =
  | { match: Packed; subscription: string; notify: number }
  | { cleared: string | null; subscription: string }
  | { handover: Blob; position: number };

type Row = Omit<Packed, 'body'> & { body: number };

export function pack(init: EventInit, source: string, id: string): Packed {
  const { data, body } = init;
  if (body || data === undefined) return { ...init, body: body ?? new Uint8Array(), source, id };
  const { contentType = 'application/json' } = init;
  return { ...init, ...{ data: undefined }, body: Buffer.from(stringifyJson(data)), contentType, source, id };
}

const rowOf = (event: Packed): Row => ({ ...event, body: event.body.length });

/** A frame of its own within the entry's bytes, so that only those who want the events parse it. */
export function packEvents(events: Packed[]): Buffer {
  return joinFrame(
    events.map(rowOf),
    events.map(({ body }) => body),
  );
}

export function packOutputs(record: PartitionRecord, outputs: Output[]): Buffer {
  const bodies = outputs.flatMap((output) => ('match' in output ? output.match.body : []));
  const rows = outputs.map((output) => ('match' in output ? { ...output, match: rowOf(output.match) } : output));
  const hasHandover = outputs.some((output) => 'handover' in output) || undefined;
  return writeFrame({ ...record, count: bodies.length, hasHandover } satisfies Contents, joinFrame(rows, bodies));
}

function bodiesOf({ bytes }: Frame): (row: Row) => Packed {
  let at = 0;
  return (row) => Object.assign(row, { body: bytes.subarray(at, (at += row.body)) });
}

export function unpackOutputs({ bytes }: Entry): Output[] {
  if (!bytes.length) return [];
  const frame = readFrame<({ match: Row } | Exclude<Output, { match: Packed }>)[]>(bytes);
  const fill = bodiesOf(frame);
  return frame.head.map((output) =>
    'match' in output ? { ...output, match: fill(output.match) } : output,
  ) as Output[];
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
    const frame = readFrame<Row[]>(entry.bytes.subarray(batchBytes));
    const [fill, first] = [bodiesOf(frame), sequence - count + 1];
    const events = frame.head.map((row, index) => new TocsinEvent(fill(row), first + index, time, '', this.origin));
    this.last = [{ entry, time, events }, ...this.last.slice(0, 3)];
    return events;
  }
}
