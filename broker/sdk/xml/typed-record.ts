import { quote, readNumber, toText, type Data, type Value } from '../../language/index.ts';
import type { Content } from '../content.ts';
import type { Headers } from '../event.ts';
import { XmlCursor } from './cursor.ts';
import { checkValue, nameOfKey, readValue, visitEntries } from './typed-value.ts';

export { NULL_TEXT, fitsBits } from './typed-value.ts';

/** The element that is one record. */
export const RECORD_TAG = 'START_CLASS';

function readInteger(cursor: XmlCursor): number | undefined {
  const value = readValue(cursor);
  if (value === null) return undefined;
  const number = readNumber(toText(value));
  if (Number.isSafeInteger(number)) return number as number;
  throw cursor.fault(`<${cursor.name}> is ${quote(toText(value))}. Give a whole number.`);
}

/**
 * One typed record. A single pass checks it, reads what it says of its event, and notes where each data field stands.
 * A field's value is extracted only if something asks for it.
 */
export class TypedRecord implements Content {
  /** `domainName/typeName`. Empty if it names neither. */
  readonly topic: string;
  readonly time: number | undefined;
  readonly priority: number | undefined;
  /** Its `headerFields`, and any other element that has a value, such as `eventName`. */
  readonly headers: Headers;
  private readonly source: string;
  private readonly start: number;
  private readonly end: number;
  /** For each data field, the offset of its `<VALUE>`. */
  private readonly places = new Map<string, number>();
  private extracted: Map<string, Data> | undefined;
  private whole: Data | undefined;

  /** Reads the record that the cursor has just entered, and leaves it. */
  constructor(cursor: XmlCursor) {
    ({ source: this.source, start: this.start } = cursor);
    const levels = ['', ''];
    const headers: [string, Data][] = [];
    while (cursor.enter()) {
      const { name } = cursor;
      if (name === 'domainName' || name === 'typeName')
        levels[name === 'domainName' ? 0 : 1] = toText(readValue(cursor) ?? '').trim();
      else if (name === 'timestamp') this.time = readInteger(cursor);
      else if (name === 'priority') this.priority = readInteger(cursor);
      else if (name === 'headerFields')
        visitEntries(cursor, (key) => headers.push([nameOfKey(key), readValue(cursor)]));
      else if (name === 'dataFields') visitEntries(cursor, (key) => this.note(nameOfKey(key), cursor));
      else headers.push([name, readValue(cursor)]);
    }
    this.end = cursor.at;
    this.topic = levels[0] && levels[1] ? `${levels[0]}/${levels[1]}` : levels[0]! + levels[1]!;
    this.headers = Object.fromEntries(headers.filter(([, value]) => value !== null));
  }

  /** Its element, as it was written. */
  get xml(): string {
    return this.source.slice(this.start, this.end);
  }

  get data(): Data {
    if (this.whole === undefined) {
      const cursor = new XmlCursor(this.source);
      const read = (place: number): Data => readValue(cursor.enterAt(place));
      // In the order of the text, so that the cursor never searches a stretch twice.
      const places = [...this.places].sort((a, b) => a[1] - b[1]);
      this.whole = Object.fromEntries(places.map(([name, place]) => [name, read(place)]));
    }
    return this.whole;
  }

  /** Its headers too, since a record that came by MQTT or STOMP has given its event none. */
  field(name: string): Value {
    if (Object.hasOwn(this.headers, name)) return this.headers[name]!;
    const place = this.places.get(name);
    if (place === undefined) return null;
    let value = this.extracted?.get(name);
    if (value === undefined)
      (this.extracted ??= new Map()).set(name, (value = readValue(new XmlCursor(this.source).enterAt(place))));
    return value;
  }

  private note(name: string, cursor: XmlCursor): void {
    this.places.set(name, cursor.start);
    checkValue(cursor);
  }
}

/** The records of a whole document, however they are wrapped. */
export function findRecords(cursor: XmlCursor): TypedRecord[] {
  const records: TypedRecord[] = [];
  for (let depth = 0; depth >= 0;) {
    if (!cursor.enter()) depth--;
    else if (cursor.name === RECORD_TAG) records.push(new TypedRecord(cursor));
    else depth++;
  }
  return records;
}
