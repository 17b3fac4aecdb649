/** In the first format a partition's entry had all that it detected in its own bytes. An upgrade may leave some of those unread. */
import { TocsinEvent, type EventInit, type EventOrigin } from '../../sdk/internal.ts';
import { readFrame } from './nats/frame.ts';
import type { Entry } from './nats/stream.ts';
import type { Detected, Unpacked } from './packing.ts';
import { isPartition, shardOf, type Handover, type Place } from './records.ts';

type Output = Handover | (Detected & { match?: Omit<EventInit, 'body'> & { body: number } });

export const hasOldOutputs = ({ subject, head, bytes }: Entry): boolean =>
  isPartition(subject) && !head.from && bytes.length > 0;

export const oldHandovers = (entry: Entry): Handover[] =>
  hasOldOutputs(entry) ? readFrame<Output[]>(entry.bytes).head.filter((output) => 'handover' in output) : [];

/** `place` is the one after the entry. */
export function unpackOldOutputs(entry: Entry, place: Place, origin: EventOrigin): Unpacked {
  const { head, bytes } = readFrame<Output[]>(entry.bytes);
  let [at, sequence] = [0, place.sequence - (entry.head.count ?? 0)];
  const unpacked: Unpacked = { events: [], goesTo: [], letters: [] };
  for (const output of head) {
    if ('handover' in output) continue;
    const { match, ...detected } = output;
    const init = match ? { ...match, body: bytes.subarray(at, (at += match.body)) } : { topic: '' };
    const event = new TocsinEvent(init, match ? ++sequence : 0, place.time, '', origin);
    unpacked.events.push(match && event);
    unpacked.letters.push({ letter: { ...detected, to: shardOf(detected.subscription) }, event });
  }
  return unpacked;
}
