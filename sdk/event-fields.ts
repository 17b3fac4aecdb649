/** Events as the fields of messages, both ways. */
import { bodyAsText, fromBase64 } from '../engine/contracts/event-record.ts';
import type { EventInit, Headers, TocsinEvent } from '../engine/contracts/event.ts';
import { TextError, parseJson, quote, readTime, stringifyJson, type Data } from '../engine/contracts/index.ts';
import { formatTime } from '../engine/contracts/time.ts';
import { isJsonType } from '../formats/text/json-body.ts';
import { InputError } from './api/index.ts';
import type { MessageFields } from './interaction.ts';

const encoder = new TextEncoder();

/** The fields that `publish` and `event` share, as XML and as a type. */
export const EVENT_FIELDS = `<field name="topic" type="string" required="true"/>
    <field name="data" type="any"/>
    <field name="text" type="string"/>
    <field name="base64" type="string"/>
    <field name="contentType" type="string"/>
    <field name="headers" type="hashtable"/>
    <field name="eventId" type="string"/>
    <field name="time" type="any"/>
    <field name="expires" type="any"/>
    <field name="priority" type="int"/>
    <field name="retained" type="boolean"/>`;

export interface EventFields extends Pick<EventInit, 'topic' | 'data' | 'contentType' | 'priority' | 'retained'> {
  text?: string;
  base64?: string;
  headers?: Headers;
  eventId?: string;
  time?: Data;
  expires?: Data;
}

function timeOf(field: string, value: Data = null): number | undefined {
  if (value === null) return undefined;
  const time = readTime(value);
  if (time !== undefined) return time;
  throw new InputError(
    `The ${field} field, ${quote(stringifyJson(value))}, is no time. Give ISO 8601 or an epoch number.`,
  );
}

function bodyOf({ data, text, base64, contentType }: EventFields): Pick<EventInit, 'body' | 'contentType'> {
  if ([data, text, base64].filter((each) => each !== undefined).length > 1)
    throw new InputError('An event has one body. Give only one of data, text and base64.');
  if (data !== undefined)
    return { body: encoder.encode(stringifyJson(data)), contentType: contentType ?? 'application/json' };
  if (base64 === undefined) return { body: encoder.encode(text ?? ''), contentType };
  const digits = base64.replace(/={1,2}$/, '');
  if (/[^A-Za-z\d+/]/.test(digits) || digits.length % 4 === 1)
    throw new InputError('The base64 field is not Base64. Use the standard alphabet, with no spaces.');
  return { body: fromBase64(digits), contentType };
}

export function eventOfFields(fields: EventFields): EventInit {
  const { topic, eventId: id, headers, priority, retained, time, expires } = fields;
  const times = { time: timeOf('time', time), expires: timeOf('expires', expires) };
  return { topic, id, headers, priority, retained, ...times, ...bodyOf(fields) };
}

function bodyFieldOf(event: TocsinEvent): MessageFields {
  if (event.form) return { data: event.data };
  const { body, bodyEncoding } = bodyAsText(event.body);
  if (bodyEncoding === 'base64') return { base64: body };
  const { contentType } = event;
  try {
    if (!contentType || isJsonType(contentType.split(';')[0]!.trim().toLowerCase())) return { data: parseJson(body) };
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
  }
  return { text: body };
}

export function fieldsOf(event: TocsinEvent): MessageFields {
  const { topic, id: eventId, source, priority, contentType, headers, retained, time, expires } = event;
  return {
    ...{ topic, eventId, source, priority, contentType, time: formatTime(time) },
    expires: expires === Infinity ? undefined : formatTime(expires),
    headers: Object.keys(headers).length ? headers : undefined,
    retained: retained || undefined,
    ...bodyFieldOf(event),
  };
}
