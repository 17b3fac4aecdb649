import {
  InputError,
  MAX_JSON_DEPTH,
  isRecord,
  quote,
  readId,
  readJsonBody,
  readTime,
  suggest,
  toText,
  trimPadding,
  type Data,
  type EventInit,
} from '../../../sdk/internal.ts';

const MAX_LINES = 100_000;
const ENVELOPE_FIELDS = ['topic', 'id', 'time', 'priority', 'headers', 'data', 'untyped'];
/** The end of the year 9999. */
const LATEST = 253_402_300_799_999;

export interface Line {
  number: number;
  text: string;
  data: Data;
}

/** The lines that are not blank, each read as JSON. */
export function readLines(body: string, maxDepth?: number): Line[] {
  const lines: Line[] = [];
  let number = 0;
  for (const [whole, text = ''] of body.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    if (++number > MAX_LINES && whole !== '') {
      throw new InputError(`The body has more than ${MAX_LINES.toLocaleString('en-US')} lines. Send it in parts.`);
    }
    if (trimPadding(text) !== '') lines.push({ number, text, data: readJsonBody(text, number, maxDepth) });
  }
  return lines;
}

const faultAt = (line: number, fault: string): InputError => new InputError(`Line ${line}: ${fault}`, { line });

/** What the fields `id` and `time` of a record say about its event. One that is not usable is just a field. */
export function ownIdAndTime(data: Data): Pick<EventInit, 'id' | 'time'> {
  return isRecord(data) ? { id: readId(data.id ?? null), time: readTime(data.time ?? null) } : {};
}

/** In an envelope a number is always milliseconds, however small. */
function readEnvelopeTime(time: Data, line: number): number | undefined {
  if (time === null) return undefined;
  const read = typeof time !== 'number' ? readTime(time) : Math.abs(time) <= LATEST ? Math.round(time) : undefined;
  if (read !== undefined) return read;
  throw faultAt(
    line,
    `The field time, ${quote(toText(time))}, is not a time. Write ISO 8601, such as 2026-01-05T10:00:00Z, or epoch milliseconds.`,
  );
}

/** Lines of `{topic?, id?, time?, priority?, headers?, data, untyped?}`, which keep what is said about an event apart from its data. */
export function unpackEnvelopes(body: string, usualTopic: string): EventInit[] {
  return readLines(body, MAX_JSON_DEPTH + 1).map(({ number, data: envelope }) => {
    if (!isRecord(envelope)) throw faultAt(number, 'Each line is an object, such as {"data": {"value": 1}}.');
    const unknown = Object.keys(envelope).find((name) => !ENVELOPE_FIELDS.includes(name));
    if (unknown !== undefined) {
      throw faultAt(number, `There is no field ${quote(unknown)}. ${suggest(unknown, ENVELOPE_FIELDS)}`);
    }
    const { data, untyped, priority, headers } = envelope;
    const topic = envelope.topic ?? usualTopic;
    if (data === undefined) throw faultAt(number, 'The field data is missing. Add it.');
    if (typeof topic !== 'string') throw faultAt(number, 'The field topic must be text.');
    if (priority !== undefined && typeof priority !== 'number')
      throw faultAt(number, 'The field priority must be a number.');
    if (headers !== undefined && !isRecord(headers)) throw faultAt(number, 'The field headers must be an object.');
    const own = {
      id: readId(envelope.id ?? null),
      time: readEnvelopeTime(envelope.time ?? null, number),
      priority,
      headers,
    };
    return { topic, data, contentType: 'application/json', ...own, ...(untyped === true && { form: 'untyped' }) };
  });
}
