import type { Content } from '../../engine/contracts/content.ts';
import type { Headers } from '../../engine/contracts/event.ts';
import { quote, readNumber, toText, type Data, type Value } from '../../engine/contracts/index.ts';
import type { XmlElement } from './parser.ts';
import { faultIn, nameOfKey, readEntries, readValue } from './typed-value.ts';

export { NULL_TEXT, fitsBits } from './typed-value.ts';

/** The element that is one record. */
export const RECORD_TAG = 'START_CLASS';

function readInteger(element: XmlElement): number | undefined {
  const value = readValue(element);
  if (value === null) return undefined;
  const number = readNumber(toText(value));
  if (Number.isSafeInteger(number)) return number as number;
  throw faultIn(element, `<${element.name}> is ${quote(toText(value))}. Give a whole number.`);
}

/** One typed record: what it says of its event, and its data fields. */
export class TypedRecord implements Content {
  /** `domainName/typeName`. Empty if it names neither. */
  readonly topic: string;
  readonly time: number | undefined;
  readonly priority: number | undefined;
  /** Its `headerFields`, and any other element that has a value, such as `eventName`. */
  readonly headers: Headers;
  /** Its element, as it was written. */
  readonly xml: string;
  private readonly fields = new Map<string, Data>();
  private whole: Data | undefined;

  /** Throws a `TextError` if a value is not of its type. */
  constructor(record: XmlElement, source: string) {
    const levels = ['', ''];
    const headers: [string, Data][] = [];
    for (const part of record.children) {
      const { name } = part;
      if (name === 'domainName' || name === 'typeName')
        levels[name === 'domainName' ? 0 : 1] = toText(readValue(part) ?? '').trim();
      else if (name === 'timestamp') this.time = readInteger(part);
      else if (name === 'priority') this.priority = readInteger(part);
      else if (name === 'headerFields')
        for (const [key, value] of readEntries(part) ?? []) headers.push([nameOfKey(key), value]);
      else if (name === 'dataFields')
        for (const [key, value] of readEntries(part) ?? []) this.fields.set(nameOfKey(key), value);
      else headers.push([name, readValue(part)]);
    }
    this.xml = source.slice(record.start, record.end);
    this.topic = levels[0] && levels[1] ? `${levels[0]}/${levels[1]}` : levels[0]! + levels[1]!;
    this.headers = Object.fromEntries(headers.filter(([, value]) => value !== null));
  }

  get data(): Data {
    return (this.whole ??= Object.fromEntries(this.fields));
  }

  get names(): object[] {
    return [this.headers, this.data as object];
  }

  /** Its headers too, since a record that came by MQTT or STOMP has given its event none. */
  field(name: string): Value {
    return Object.hasOwn(this.headers, name) ? this.headers[name]! : (this.fields.get(name) ?? null);
  }
}

/** The records in an element, however they are wrapped. */
export function findRecords(element: XmlElement, source: string): TypedRecord[] {
  if (element.name === RECORD_TAG) return [new TypedRecord(element, source)];
  return element.children.flatMap((child) => findRecords(child, source));
}
