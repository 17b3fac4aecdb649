import {
  DataContent,
  Fit,
  InputError,
  charsetOf,
  decodeBody,
  isNotFinite,
  plural,
  trimPadding,
  quote,
  topicMatches,
  type Adapter,
  type Content,
  type Data,
  type EventInit,
  type Payload,
} from '../../../sdk/internal.ts';

const FORM_TYPE = 'application/x-www-form-urlencoded';
const LINES_TYPE = 'application/vnd.tocsin.tuple';
/** A body of any other type has said what it is, and no rule overrides that. */
const RULED_TYPES = ['', 'text/plain', 'text/csv', 'application/octet-stream', FORM_TYPE];
const MAX_PAIRS = 1000;
/** Strict, because most text with an equals sign in it is not pairs: a log line, or base64 with its padding. */
const PAIRS_LOOK = /^[a-z_][\w.-]*=[^\s&=]+(?:&[a-z_][\w.-]*=[^\s&=]*)*\s*$/i;
const LONGEST_BY_LOOK = 4096;

export interface Rule {
  topic: string;
  separator: string;
  fields: readonly string[];
}

type Pair = [name: string, value: string];

function split(text: string, separator: string | RegExp): string[] {
  const parts = text.split(separator, MAX_PAIRS + 1);
  if (parts.length > MAX_PAIRS)
    throw new InputError(`The body has more than ${plural(MAX_PAIRS, 'value')}. Send fewer.`);
  return parts;
}

/** Not `URLSearchParams`, which would put U+FFFD in place of bytes that are not UTF-8, and so lose them. */
function unescapeForm(text: string, charset: string | undefined): string {
  const spaced = text.replaceAll('+', ' ');
  if (!spaced.includes('%')) return spaced;
  // In some code pages a character's second byte is a letter, which is left unescaped.
  return spaced.replace(/%[\da-f]{2}[ -~]*/gi, (run) => {
    const bytes = run.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
    return decodeBody(
      Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)),
      charset,
    );
  });
}

function readForm(text: string, charset: string | undefined): Pair[] {
  return split(text.trim(), '&')
    .filter((pair) => pair !== '')
    .map((pair) => {
      const [, name, value] = /^([^=]*)=?(.*)$/s.exec(pair)!;
      return [unescapeForm(name!, charset), unescapeForm(value!, charset)];
    });
}

function readPairLines(text: string): Pair[] {
  return split(text.trimEnd(), /\r\n?|\n/).flatMap((pair, index): Pair[] => {
    if (pair.trim() === '') return [];
    const at = pair.indexOf('=');
    const name = pair.slice(0, Math.max(0, at)).trim();
    if (name !== '') return [[name, pair.slice(at + 1).trim()]];
    throw new InputError(`Line ${index + 1}: ${quote(pair)} is not a pair. Write name=value.`, { line: index + 1 });
  });
}

function readPositions(text: string, { topic, separator, fields }: Rule): Pair[] {
  // A tab may be the separator, so only the line's end is dropped.
  const values = split(text.replace(/\r?\n$/, ''), separator);
  if (values.length === fields.length) return fields.map((name, index) => [name, values[index]!.trim()]);
  throw new InputError(
    `The body has ${plural(values.length, 'value')}, but the rule for ${topic} wants ${fields.length}: ${fields.join(separator)}.`,
  );
}

/** Only from the first NUL of the padding, since a space or a tab before that may be a separator. */
function withoutNuls(text: string): string {
  const end = text.indexOf('\0', trimPadding(text).length);
  return end < 0 ? text : text.slice(0, end);
}

/** A name that comes several times has a list. */
function toRecord(pairs: readonly Pair[]): Data {
  const record = new Map<string, string | string[]>();
  for (const [name, written] of pairs) {
    const value = isNotFinite(written) ? '' : written;
    const earlier = record.get(name);
    if (Array.isArray(earlier)) earlier.push(value);
    else record.set(name, earlier === undefined ? value : [earlier, value]);
  }
  return Object.fromEntries(record);
}

function looksLikePairs(body: Uint8Array): boolean {
  // Every event without a content type comes through here, so most are turned away by their first byte.
  const canBeginName = /[a-z_]/i.test(String.fromCharCode(body[0] ?? 0));
  if (!canBeginName || body.length > LONGEST_BY_LOOK || !body.includes(0x3d)) return false;
  return PAIRS_LOOK.test(trimPadding(new TextDecoder().decode(body)));
}

export class TupleAdapter implements Adapter {
  constructor(private readonly rules: readonly Rule[]) {}

  fit({ topic, body }: Payload, mediaType: string): number {
    if (this.ruleFor(topic, mediaType)) return Fit.byTopic;
    if (mediaType === FORM_TYPE || mediaType === LINES_TYPE) return Fit.byContentType;
    return mediaType === '' && looksLikePairs(body) ? Fit.byLook : Fit.none;
  }

  read({ topic, body, contentType }: Payload, mediaType: string): Content {
    const charset = charsetOf(contentType);
    const text = withoutNuls(decodeBody(body, charset));
    const rule = this.ruleFor(topic, mediaType);
    if (rule) return new DataContent(toRecord(readPositions(text, rule)), true);
    return new DataContent(toRecord(mediaType === LINES_TYPE ? readPairLines(text) : readForm(text, charset)), true);
  }

  /** A body is always one event. It is read here so that a publisher who waits for an answer hears what is wrong with it. */
  unpack(payload: Payload, mediaType: string): EventInit[] {
    const { topic, body, contentType } = payload;
    if (this.fit(payload, mediaType) !== Fit.byLook) this.read(payload, mediaType);
    return [{ topic, body, contentType }];
  }

  private ruleFor(topic: string, mediaType: string): Rule | undefined {
    return RULED_TYPES.includes(mediaType) ? this.rules.find((rule) => topicMatches(rule.topic, topic)) : undefined;
  }
}
