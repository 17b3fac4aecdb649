import {
  InputError,
  formatTime,
  fromBase64,
  isRecord,
  readTime,
  toBase64,
  type Data,
  type EventFields,
} from '../sdk/internal.ts';

/** What a program publishes. It has one body at most: `data`, `text` or `bytes`. */
export interface Publication {
  topic: string;
  /** Anything that JSON can hold, and 64-bit integers as `bigint`. */
  data?: unknown;
  text?: string;
  bytes?: Uint8Array;
  contentType?: string;
  headers?: Record<string, Data>;
  id?: string;
  /** A date, ISO 8601 or an epoch number. Without it, the field `time` of its data, or else now. */
  time?: Date | string | number;
  expires?: Date | string | number;
  /** 0 to 9. */
  priority?: number;
  retained?: boolean;
}

/** An event as a consumer gets it. Its body is in one of `data`, `text` and `bytes`. */
export interface ReceivedEvent<Body = Data> extends Omit<Publication, 'data' | 'time' | 'expires'> {
  id: string;
  source: string;
  /** ISO 8601. */
  time: string;
  expires?: string;
  priority: number;
  data?: Body;
}

const written = (time: Publication['time']): Data | undefined =>
  time instanceof Date ? (time.toJSON() ?? String(time)) : time;

/** It gets its time here, since it may wait long before it reaches the broker. */
export function writeEvent(publication: Publication, now: number): EventFields {
  const { topic, data, text, bytes, contentType, headers, id, time, expires, priority, retained } = publication;
  if (typeof topic !== 'string') throw new InputError('An event needs a topic. Give one such as plant/temp.');
  const own = isRecord(data) ? readTime(written(data.time as Publication['time']) ?? null) : undefined;
  return {
    ...{ topic, data: data as Data, text, contentType, headers, priority, retained, eventId: id },
    ...{ base64: bytes && toBase64(bytes), time: written(time) ?? formatTime(own ?? now), expires: written(expires) },
  };
}

/** From the fields of the message `event`. */
export function readEvent(fields: object): ReceivedEvent {
  const { name: _name, eventId: id, base64, ...rest } = fields as EventFields & { name?: string };
  const given = Object.entries({ id, ...rest, bytes: base64 === undefined ? undefined : fromBase64(base64) });
  return Object.fromEntries(given.filter(([, value]) => value !== undefined)) as unknown as ReceivedEvent;
}
