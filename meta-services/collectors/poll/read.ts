import {
  InputError,
  charsetOf,
  decodeXml,
  isRecord,
  messageOf,
  quote,
  suggest,
  type Data,
} from '../../../sdk/internal.ts';
import { readRecordsOf, reword, rewordError, type HttpAnswer } from '../../../sdk/node/internal.ts';
import { valueAt } from './changes.ts';
import { errorIn, hasError } from './errors.ts';
import { itemsOf } from './feed.ts';
import type { Records } from './records.ts';
import type { Poll, PollSettings } from './settings.ts';
import { readXmlData, withInnerNumbers } from './xml.ts';

function recordsAt(whole: Data, path: string): Data {
  const found = valueAt(whole, path);
  if (found !== undefined) return found;
  const steps = path.split('.');
  const known = steps.findIndex((_, index) => valueAt(whole, steps.slice(0, index + 1).join('.')) === undefined);
  const parent = known ? valueAt(whole, steps.slice(0, known).join('.')) : whole;
  throw new InputError(
    `It has nothing at ${quote(path)}. ${suggest(steps[known]!, isRecord(parent) ? Object.keys(parent).slice(0, 20) : [])}`,
  );
}

function fromXml(text: string, { format, records: path }: Poll): Records {
  if (/^\s*(?:<!doctype html|<html)/i.test(text))
    throw new InputError('It answers with a web page. Is this the URL of the data?');
  const document = readXmlData(text);
  if (hasError(document) && !path?.startsWith(Object.keys(document)[0]!)) throw errorIn(document);
  const items = format === 'xml' || path ? undefined : itemsOf(document);
  if (items) return { records: items, form: undefined, kind: 'feed', faults: [] };
  if (format === 'feed') throw new InputError('It is neither RSS nor Atom.');
  // An element with no children is how XML writes a list of none.
  const isEmpty = path !== undefined && valueAt(document, path.replace(/\.[^.]*$/, '')) === '';
  const found = isEmpty ? [] : path ? recordsAt(document, path) : Object.values(document)[0]!;
  return { records: [found].flat().map(withInnerNumbers), form: 'untyped', kind: path ? 'list' : 'single', faults: [] };
}

/** Throws an `InputError`. */
export async function readAnswer(
  { body, headers }: HttpAnswer,
  poll: Poll,
  { maxBytes, maxRecords }: PollSettings,
): Promise<Records> {
  const { format, records: path, encoding, delimiter, decimal } = poll;
  const type = headers.get('content-type') ?? undefined;
  // The first sign, past a byte-order mark and the zeros of UTF-16.
  const sign = /[!-~\x80-\xba\xbc-\xbe\xc0-\xee]/.exec(body.toString('latin1', 0, 4096))?.[0];
  if (sign === undefined) throw new InputError('Its answer is empty.');
  if (format === 'xml' || format === 'feed' || (sign === '<' && !format))
    return fromXml(decodeXml(body, encoding ? `;charset=${encoding}` : type), poll);

  const faults: string[] = [];
  const charset = charsetOf(type);
  const read = await readRecordsOf(
    'The answer',
    body,
    {
      ...{ format, delimiter, decimal, maxUnpacked: { gzip: maxBytes, workbook: 8 * maxBytes } },
      // Servers say UTF-8 or Latin-1 of whatever they send, and the reader can tell those itself.
      encoding: encoding ?? (/^(?:utf-?8|iso-8859-1)$/i.test(charset ?? '') ? undefined : charset),
      onRemark: (remark) => remark.bad && faults.push(`line ${remark.line}: ${reword(remark, 'settings').message}`),
    },
    maxRecords,
  ).catch((error: unknown) => {
    throw new InputError(messageOf(rewordError(error, 'settings')));
  });
  if (!read.length && faults.length) throw new InputError(`It cannot be read at ${faults[0]}`);
  const values = read.map(({ data }) => data);
  const whole = sign === '{' && values.length === 1 ? values[0]! : values;
  if (/problem\+json/i.test(type ?? '')) throw errorIn(whole);
  // As GraphQL has it: beside the error there is nothing, or only some of the records.
  const beside = path && isRecord(whole) ? { ...whole, [path.split('.')[0]!]: null } : null;
  if (path && hasError(beside)) {
    if (![valueAt(whole, path) ?? []].flat().length) throw errorIn(beside);
    faults.push(errorIn(beside).message);
  }
  const found = path ? recordsAt(whole, path) : whole;
  const [records, kind] = Array.isArray(found) ? [found, 'list' as const] : [[found], 'single' as const];
  return { records, form: read[0]?.untyped ? 'untyped' : undefined, kind, faults };
}
