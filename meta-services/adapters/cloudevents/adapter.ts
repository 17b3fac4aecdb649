import {
  DataContent,
  Fit,
  InputError,
  MAX_JSON_DEPTH,
  charsetOf,
  decodeBody,
  fromBase64,
  isJsonType,
  isRecord,
  mediaTypeOf,
  quote,
  readJsonBody,
  tryUtf8,
  type Adapter,
  type Data,
  type EventInit,
  type Payload,
} from '../../../sdk/internal.ts';
import { eventOf, optionalText, type Attributes } from './attributes.ts';

const FAMILY = 'application/cloudevents';
const STRUCTURED = 'application/cloudevents+json';
const BATCH = 'application/cloudevents-batch+json';
const HEADER_PREFIX = 'ce-';
const encoder = new TextEncoder();

const bytesOf = (latin1: string): Uint8Array => Uint8Array.from(latin1, (byte) => byte.charCodeAt(0));

/** HTTP binding, section 3.1.3.2. Not every sender escapes, so text that does not decode is taken as it is. */
function decodeHeader(value: Data): Data {
  if (typeof value !== 'string') return value;
  const isRawBytes = /[\x80-\xff]/.test(value) && !/[\u0100-\uffff]/.test(value);
  const text = (isRawBytes ? tryUtf8(bytesOf(value)) : undefined) ?? value;
  try {
    return decodeURIComponent(/^".*"$/s.test(text) ? text.slice(1, -1).replace(/\\(.)/gs, '$1') : text);
  } catch {
    return text;
  }
}

function unpackBinary({ topic, body, contentType, headers = {} }: Payload, mediaType: string): EventInit {
  const attributes = Object.entries(headers)
    .filter(([name]) => name.startsWith(HEADER_PREFIX))
    .map(([name, value]): [string, Data] => [name.slice(HEADER_PREFIX.length), decodeHeader(value)]);
  const event = { ...eventOf(Object.fromEntries(attributes), topic), untypedHeaders: true };
  // An event with no data still comes with a content type, which would call the empty body malformed.
  if (body.length === 0) return { ...event, body, data: null };
  if (!isJsonType(mediaType)) return { ...event, body, contentType };
  return { ...event, body, contentType, data: readJsonBody(decodeBody(body, charsetOf(contentType))) };
}

/** JSON format, section 3.1. */
function bodyOf(attributes: Attributes): Pick<EventInit, 'body' | 'contentType' | 'data'> {
  const contentType = optionalText(attributes, 'datacontenttype');
  const base64 = optionalText(attributes, 'data_base64');
  const { data = null } = attributes;
  if (base64 !== undefined) {
    try {
      return { body: fromBase64(base64), contentType: contentType ?? 'application/octet-stream' };
    } catch {
      throw new InputError("The CloudEvent's data_base64 is not base64.");
    }
  }
  const mediaType = mediaTypeOf(contentType ?? 'application/json');
  if (typeof data !== 'string' || isJsonType(mediaType)) return { data, contentType: 'application/json' };
  // Whatever charset it had, the text is UTF-8 from here on.
  return { body: encoder.encode(data), contentType: mediaType };
}

function unpackStructured(envelope: Data, topic: string): EventInit {
  if (!isRecord(envelope)) throw new InputError(`A CloudEvent is a JSON object. Send a list of them as ${BATCH}.`);
  return { ...eventOf(envelope, topic), ...bodyOf(envelope) };
}

function unpackBatch(envelopes: Data, topic: string): EventInit[] {
  if (!Array.isArray(envelopes)) throw new InputError(`A batch is a JSON array. Send one CloudEvent as ${STRUCTURED}.`);
  return envelopes.map((envelope, index) => {
    try {
      return unpackStructured(envelope, topic);
    } catch (error) {
      throw error instanceof InputError ? new InputError(`Event ${index + 1} of the batch: ${error.message}`) : error;
    }
  });
}

function readEnvelopes({ body, contentType }: Payload, mediaType: string): Data {
  if (mediaType !== STRUCTURED && mediaType !== BATCH) {
    throw new InputError(`The format ${quote(mediaType)} is not supported. Use ${STRUCTURED}, or binary mode.`);
  }
  return readJsonBody(decodeBody(body, charsetOf(contentType)), 1, MAX_JSON_DEPTH + (mediaType === BATCH ? 2 : 1));
}

/** It only takes the envelope off. The events that come out are read by the adapter that suits their data. */
export const adapter: Adapter = {
  fit({ headers }, mediaType) {
    // Above the content type, which in binary mode is that of the data and which JSON's own adapter would claim.
    const isBinary = headers?.['ce-specversion'] !== undefined || headers?.['ce-type'] !== undefined;
    return isBinary || mediaType.startsWith(FAMILY) ? Fit.byTopic : Fit.none;
  },

  /** For a CloudEvent that was published whole, by a protocol that does not unpack: it reads as its JSON. */
  read(payload, mediaType) {
    const isEnvelope = mediaType.startsWith(FAMILY);
    const { body, contentType } = payload;
    return new DataContent(
      isEnvelope ? readEnvelopes(payload, mediaType) : readJsonBody(decodeBody(body, charsetOf(contentType))),
    );
  },

  unpack(payload, mediaType) {
    if (!mediaType.startsWith(FAMILY)) return [unpackBinary(payload, mediaType)];
    const envelopes = readEnvelopes(payload, mediaType);
    return mediaType === BATCH ? unpackBatch(envelopes, payload.topic) : [unpackStructured(envelopes, payload.topic)];
  },
};
