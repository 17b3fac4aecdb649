import type { EventDetail, Input, Rejection } from '../../sdk/api/index.ts';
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
  /** It goes into the queue that its topic names, if that names one. */
  queued?: boolean;
  /** Of an event that is sent again: what the form has no field for. */
  original?: Pick<Input<'events.publish'>, 'way' | 'like' | 'qos' | 'untypedHeaders'>;
}

export const namesQueue = (topic: string): boolean => topic.startsWith('queue/');

export const BLANK: Publication = {
  topic: 'test/hello',
  body: '{"value": 1}',
  bodyEncoding: 'utf-8',
  contentType: 'application/json',
  headers: '',
  priority: 4,
  retained: false,
};

function formOf(event: EventDetail | Rejection, original: Publication['original']): Publication {
  const { topic, body, bodyEncoding, contentType = '', headers = {}, priority = BLANK.priority } = event;
  const headerText = Object.keys(headers).length ? stringifyJson(headers) : '';
  const { retained = false, qos, untypedHeaders } = event;
  return {
    ...{ topic, body, bodyEncoding, contentType, priority, retained, headers: headerText, queued: false },
    original: { ...original, qos, untypedHeaders },
  };
}

export const publicationOf = (event: EventDetail): Publication =>
  formOf(event, { way: 'publish', like: event.sequence });

export function publicationOfRejected(rejection: Rejection): Publication {
  const { way } = rejection;
  // A frame that could not be read has no way, and its topic says where it was going.
  return { ...formOf(rejection, way && { way: 'publish' }), queued: way !== 'publish' };
}

/** Throws if the headers cannot be read. */
export function inputOf({
  headers: text,
  contentType,
  queued = true,
  original,
  ...rest
}: Publication): Input<'events.publish'> {
  const rule = 'The headers must be a JSON object, such as {"unit": "C"}.';
  let headers;
  try {
    headers = text.trim() ? parseJson(text) : undefined;
  } catch (error) {
    throw new Error(`${rule} ${(error as Error).message}.`, { cause: error });
  }
  if (headers !== undefined && !isRecord(headers)) throw new Error(rule);
  const way = queued && namesQueue(rest.topic) ? 'enqueue' : original?.way;
  return { ...rest, ...original, way, headers, contentType: contentType.trim() || undefined };
}
