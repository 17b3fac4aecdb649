import { MAX_TOPIC_LENGTH, quote, topicFault } from '../../../../sdk/internal.ts';
import { KnownBytes } from '../../../../sdk/node/internal.ts';
import { Reason, Refusal } from './codes.ts';
import { decodeText, type Cursor } from './cursor.ts';

const SLOTS = 2 ** 14;
/** A longer topic is converted each time, which keeps both tables small. */
const LONGEST_KEPT = MAX_TOPIC_LENGTH / 4;

type Known = { bytes: KnownBytes; topic: string };

/**
 * Publishers repeat their topics. Giving the very same string for the same bytes saves decoding and checking it, and
 * lets every table further on find it by a hash that is already known. A topic takes the slot of any that it meets.
 */
const decoded = new Array<Known | undefined>(SLOTS);
/** Tried first, which saves the hash within one publisher's burst. */
let last: Known | undefined;
const encoded = new Map<string, Uint8Array>();

/** A topic name, or the empty one that goes with an alias. */
export function readTopic(cursor: Cursor): string {
  const { buffer } = cursor;
  const length = cursor.uint16();
  const start = cursor.skip(length);
  if (last?.bytes.length === length && last.bytes.areAt(buffer, start)) return last.topic;
  let hash = 0;
  for (let at = start; at < start + length; at++) hash = (Math.imul(hash, 31) + buffer[at]!) | 0;
  const slot = (hash ^ (hash >>> 14)) & (SLOTS - 1);
  const known = decoded[slot];
  if (known?.bytes.length === length && known.bytes.areAt(buffer, start)) return (last = known).topic;

  const topic = decodeText(buffer.subarray(start, start + length));
  const fault = topic && topicFault(topic);
  // [MQTT-3.3.2-2]
  if (fault) throw new Refusal(Reason.badTopic, `The topic ${quote(topic)} ${fault}.`);
  if (length <= LONGEST_KEPT) decoded[slot] = { bytes: new KnownBytes(buffer, start, start + length), topic };
  return topic;
}

export function topicBytes(topic: string): Uint8Array {
  let bytes = encoded.get(topic);
  if (bytes) return bytes;
  bytes = new Uint8Array(Buffer.from(topic));
  if (encoded.size >= SLOTS) encoded.clear();
  if (bytes.length <= LONGEST_KEPT) encoded.set(topic, bytes);
  return bytes;
}
