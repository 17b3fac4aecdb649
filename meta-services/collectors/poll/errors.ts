/** Many servers answer 200 and put their error in the body. Taken for a record, it would have all the others removed. */
import { InputError, isRecord, oneLine, shorten, stringifyJson, type Data } from '../../../sdk/internal.ts';
import type { Records } from './records.ts';

const MAX_FIELDS = 50;
const ERROR = /^(?:errors?|error[_ -]?(?:message|msg|code|description)|fault)$/i;
/** What stands beside an error, and is no data. */
const BESIDE =
  /^(?:error\w*|ok|success|status(?:_?code)?|code|message|details?|reason|type|title|data|request_?id|path|timestamp|documentation_url)$/i;

/** What the last good answer was like. */
export interface Shape {
  isList: boolean;
  /** Those that all its records had. */
  fields: string[];
}

const namesOf = (data: Data | undefined): string[] => (isRecord(data) ? Object.keys(data) : []);
const says = (value: Data | undefined): boolean =>
  Boolean(value) && value !== '0' && (typeof value !== 'object' || Object.keys(value!).length > 0);

export const hasError = (data: Data): boolean =>
  isRecord(data) && Object.entries(data).some(([name, value]) => ERROR.test(name) && says(value));

export const errorIn = (data: Data): InputError =>
  new InputError(`It answers with an error: ${shorten(oneLine(stringifyJson(data)), 300, '…')}`);

export function shapeOf({ records, kind }: Records, before: Shape | undefined): Shape {
  const shared = namesOf(records[0])
    .slice(0, MAX_FIELDS)
    .filter((name) => records.every((record) => isRecord(record) && Object.hasOwn(record, name)));
  return { isList: kind !== 'single', fields: records.length ? shared : (before?.fields ?? []) };
}

/** Throws if one object has come in place of the data. Gives a list that is down to one record as a list. */
export function refuseError<Found extends Records>(found: Found, before: Shape | undefined): Found {
  if (found.kind !== 'single') return found;
  const [record = null] = found.records;
  const names = namesOf(record);
  if (before?.isList) {
    const isOneOfThem = before.fields.length > 0 && before.fields.every((name) => names.includes(name));
    if (!isOneOfThem) throw errorIn(record);
    return { ...found, kind: 'list' };
  }
  // A status page that turns from {"ok": true} to {"ok": false, "error": "…"} is data, and the very news.
  const isStrange = names.every((name) =>
    before ? !before.fields.includes(name) : BESIDE.test(name) || ERROR.test(name),
  );
  if (isStrange && hasError(record)) throw errorIn(record);
  return found;
}
