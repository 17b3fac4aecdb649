import { TocsinEvent, type EventInit, type EventOrigin } from './event.ts';

/** An event as plain data, for storing inside a JSON document. */
export interface EventRecord extends Omit<EventInit, 'body' | 'data'> {
  sequence: number;
  arrival: number;
  body: string;
  bodyEncoding: 'utf-8' | 'base64';
}

const encoder = new TextEncoder();
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The text, or undefined if the bytes are not UTF-8. */
export function tryUtf8(bytes: Uint8Array): string | undefined {
  try {
    return utf8.decode(bytes);
  } catch {
    return undefined;
  }
}

export function fromBase64(text: string): Uint8Array {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

export function toBase64(bytes: Uint8Array): string {
  let binary = '';
  // In pieces, because a call takes only so many arguments.
  for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(binary);
}

/** A body as text where that gives back the very same bytes, else as Base64. */
export function bodyAsText(bytes: Uint8Array): Pick<EventRecord, 'body' | 'bodyEncoding'> {
  // Decoding would drop a byte-order mark.
  const text = bytes[0] === 0xef && bytes[1] === 0xbb ? undefined : tryUtf8(bytes);
  return text === undefined ? { body: toBase64(bytes), bodyEncoding: 'base64' } : { body: text, bodyEncoding: 'utf-8' };
}

export function toRecord(event: TocsinEvent): EventRecord {
  return { ...event.toInit(), ...bodyAsText(event.body), sequence: event.sequence, arrival: event.arrival };
}

export function fromRecord(record: EventRecord, origin: EventOrigin): TocsinEvent {
  const { body: text, bodyEncoding, sequence, arrival, source = '' } = record;
  const body = bodyEncoding === 'utf-8' ? encoder.encode(text) : fromBase64(text);
  return new TocsinEvent({ ...record, body }, sequence, arrival, source, origin);
}
