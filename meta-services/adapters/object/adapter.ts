import {
  DataContent,
  Fit,
  SkimmedContent,
  Skimmer,
  charsetOf,
  decodeBody,
  isJsonType,
  isRecord,
  parsePayload,
  readJsonBody,
  stringifyJson,
  type Adapter,
  type Content,
  type EventInit,
  type Payload,
} from '../../../sdk/internal.ts';
import { readCbor } from './cbor.ts';
import { gunzip, isGzip } from './gzip.ts';
import { ownIdAndTime, readLines, unpackEnvelopes, type Line } from './lines.ts';
import { attempt, readByLook, readTextByLook } from './look.ts';
import { readMessagePack } from './message-pack.ts';

/** `unsaid` is a content type that clients send when they were told none; `other` is one that means something else. */
type Format = 'json' | 'lines' | 'envelopes' | 'cbor' | 'message-pack' | 'unsaid' | 'other';

const UNSAID = ['', 'text/plain', 'application/octet-stream', 'application/gzip', 'application/x-gzip'];
const OPEN_BRACE = 0x7b;
const encoder = new TextEncoder();

function formatOf(mediaType: string): Format {
  if (UNSAID.includes(mediaType)) return 'unsaid';
  if (isJsonType(mediaType)) return 'json';
  if (mediaType === 'application/vnd.tocsin.events+ndjson') return 'envelopes';
  if (/[/+](?:x-)?(?:ndjson|jsonl|json-?lines)$/.test(mediaType)) return 'lines';
  if (/[/+]cbor$/.test(mediaType)) return 'cbor';
  return /[/+](?:x-|vnd\.)?msgpack$/.test(mediaType) ? 'message-pack' : 'other';
}

/** A whole object on the first line, with more after it, cannot be one JSON value. */
function looksLikeLines(text: string): boolean {
  const first = /^\s*(\{[^\r\n]*)[\r\n][\s\0]*[^\s\0]/.exec(text)?.[1];
  return first?.trimEnd().endsWith('}') === true && isRecord(attempt(() => parsePayload(first)));
}

function eventOfLine(topic: string, { text, data }: Line): EventInit {
  return { topic, body: encoder.encode(text), contentType: 'application/json', data, ...ownIdAndTime(data) };
}

export class ObjectAdapter implements Adapter {
  readonly writer: Adapter['writer'] = {
    format: 'json',
    write: ({ contentType, body, data }) =>
      contentType === 'application/json' && !isGzip(body)
        ? undefined
        : { body: encoder.encode(stringifyJson(data)), contentType: 'application/json' },
  };

  private readonly skimmer = new Skimmer();

  constructor(private readonly maxInflatedBytes: number) {}

  fit(_payload: Payload, mediaType: string): number {
    const format = formatOf(mediaType);
    return format === 'unsaid' || format === 'other' ? Fit.lastResort : Fit.byContentType;
  }

  read({ body, contentType }: Payload, mediaType: string): Content {
    const [format, charset] = [formatOf(mediaType), contentType && charsetOf(contentType)];
    const mayBeObject = body[0] === OPEN_BRACE && !charset && (format === 'json' || format === 'unsaid');
    if (!mayBeObject) return this.readAs(format, this.inflate(body), charset || undefined);
    const { skimmer } = this;
    const text = decodeBody(body);
    const part = skimmer.read(text);
    if (part) return new SkimmedContent(text, part, skimmer.layout);
    const content = format === 'json' ? new DataContent(readJsonBody(text)) : readTextByLook(text);
    skimmer.learn(text, content.data);
    return content;
  }

  unpack({ topic, body, contentType }: Payload, mediaType: string): EventInit[] {
    const format = formatOf(mediaType);
    const whole = { topic, body, contentType };
    if (format === 'other') return [whole];
    // Only a body that says what it is can be wrong. Any other is passed on as it came.
    const tolerate = format === 'unsaid' ? attempt : <T>(read: () => T): T => read();
    const bytes = tolerate(() => this.inflate(body));
    if (!bytes) return [whole];
    const charset = charsetOf(contentType);
    const isBinary = format === 'cbor' || format === 'message-pack';
    const text = isBinary ? '' : (tolerate(() => decodeBody(bytes, charset)) ?? '');

    if (format === 'envelopes') return unpackEnvelopes(text, topic);
    if (format === 'lines' || looksLikeLines(text)) return readLines(text).map((line) => eventOfLine(topic, line));
    const data = format === 'json' ? readJsonBody(text) : tolerate(() => this.readAs(format, bytes, charset).data);
    return [isRecord(data) ? { ...whole, data, ...ownIdAndTime(data) } : whole];
  }

  private inflate(body: Uint8Array): Uint8Array {
    return isGzip(body) ? gunzip(body, this.maxInflatedBytes) : body;
  }

  private readAs(format: Format, bytes: Uint8Array, charset: string | undefined): Content {
    switch (format) {
      case 'json':
        return new DataContent(readJsonBody(decodeBody(bytes, charset)));
      case 'lines':
      case 'envelopes': {
        const values = readLines(decodeBody(bytes, charset)).map(({ data }) => data);
        return new DataContent(values.length === 1 ? values[0]! : values);
      }
      case 'cbor':
        return new DataContent(readCbor(bytes));
      case 'message-pack':
        return new DataContent(readMessagePack(bytes));
      case 'unsaid':
      case 'other':
        return readByLook(bytes, charset);
    }
  }
}
