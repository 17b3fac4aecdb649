import type { EventDetail, Input } from '../../sdk/api/index.ts';
import { isRecord, parseJson, stringifyJson } from '../../engine/language/index.ts';

/** An event as the form holds it. */
export interface Publication {
  topic: string;
  body: string;
  bodyEncoding: 'utf-8' | 'base64';
  contentType: string;
  /** A JSON object, or empty. */
  headers: string;
  priority: number;
  retained: boolean;
}

export const BLANK: Publication = {
  topic: 'test/hello',
  body: '{"value": 1}',
  bodyEncoding: 'utf-8',
  contentType: 'application/json',
  headers: '',
  priority: 4,
  retained: false,
};

type Seen = Pick<EventDetail, 'topic' | 'body' | 'bodyEncoding' | 'contentType'> & Partial<EventDetail>;

export function publicationOf(event: Seen): Publication {
  const { topic, body, bodyEncoding, contentType = '', headers = {}, priority = BLANK.priority } = event;
  const headerText = Object.keys(headers).length ? stringifyJson(headers) : '';
  return { ...BLANK, topic, body, bodyEncoding, contentType, priority, headers: headerText };
}

/** Throws if the headers cannot be read. */
export function inputOf({ headers: text, contentType, ...rest }: Publication): Input<'events.publish'> {
  const rule = 'The headers must be a JSON object, such as {"unit": "C"}.';
  let headers;
  try {
    headers = text.trim() ? parseJson(text) : undefined;
  } catch (error) {
    throw new Error(`${rule} ${(error as Error).message}.`, { cause: error });
  }
  if (headers !== undefined && !isRecord(headers)) throw new Error(rule);
  return { ...rest, headers, contentType: contentType.trim() || undefined };
}
