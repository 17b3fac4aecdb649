import { MAX_TOPIC_LENGTH, quote, topicFault } from '../../../../broker/sdk/index.ts';
import { Reason, Refusal } from './codes.ts';
import { decodeText, type Cursor } from './cursor.ts';

const SLOTS = 2 ** 14;
/** A longer topic is converted each time, which keeps both tables small. */
const LONGEST_KEPT = MAX_TOPIC_LENGTH / 4;

type Known = { bytes: Uint8Array; topic: string };

/**
 * Publishers repeat their topics. Giving the very same string for the same bytes saves decoding and checking it, and
 * lets every table further on find it by a hash that is already known. A topic takes the slot of any that it meets.
 */
const decoded = new Array<Known | undefined>(SLOTS);
/** Tried first, which saves the hash within one publisher's burst. */
let last: Known | undefined;
const encoded = new Map<string, Uint8Array>();

function isAt(bytes: Uint8Array, buffer: Buffer, start: number): boolean {
  // From the end, where topics differ.
  for (let i = bytes.length - 1; i >= 0; i--) if (bytes[i] !== buffer[start + i]) return false;
  return true;
}

/** A topic name, or the empty one that goes with an alias. */
export function readTopic(cursor: Cursor): string {
  const { buffer } = cursor;
  const length = cursor.uint16();
  const start = cursor.skip(length);
  if (last?.bytes.length === length && isAt(last.bytes, buffer, start)) return last.topic;
  let hash = 0;
  for (let at = start; at < start + length; at++) hash = (Math.imul(hash, 31) + buffer[at]!) | 0;
  const slot = (hash ^ (hash >>> 14)) & (SLOTS - 1);
  const known = decoded[slot];
  if (known?.bytes.length === length && isAt(known.bytes, buffer, start)) return (last = known).topic;

  const bytes = buffer.subarray(start, start + length);
  const topic = decodeText(bytes);
  const fault = topic && topicFault(topic);
  // [MQTT-3.3.2-2]
  if (fault) throw new Refusal(Reason.badTopic, `The topic ${quote(topic)} ${fault}.`);
  if (length <= LONGEST_KEPT) decoded[slot] = { bytes: new Uint8Array(bytes), topic };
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
