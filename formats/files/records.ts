import { InputError } from '../../engine/contracts/index.ts';
import { STDIN, fileName, openBytes, type Peeked, type Source } from './bytes.ts';
import type { Format, LogOptions } from './choices.ts';
import { isTable, readCsv } from './csv.ts';
import { unwrap } from './json-lists.ts';
import { readJson, readJsonLines } from './json.ts';
import { guessParser, parserFor, readLog } from './log.ts';
import { findLayout, readPlainLog, timedLines } from './plain-log.ts';
import { holdsEvents, type Batches, type FileRecord, type ReadOptions, type Reading } from './record.ts';
import { FIELDS, findSpacedHeader, findSpacedParts, readSpaced } from './spaced.ts';
import { openTailLines } from './tail-lines.ts';
import { openText } from './text.ts';

const ZIP = 'PK\x03\x04';
/** The container of .xls files, and of workbooks that have a password. */
const COMPOUND_FILE = '\xd0\xcf\x11\xe0';

/** Whether it leaves an array open, as a wrapper does whose records stand one to a line. */
function opensList(line: string): boolean {
  const signs = line.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?/g, '');
  return signs.split('[').length > signs.split(']').length && /(?:\[|\},?)$|^.{4096}/.test(line);
}

/** By content, since a pipe has no name and a name is often wrong. */
function findFormat(head: string, file: string): Format {
  const lines = head.split('\n', 200).map((line) => line.trimEnd());
  const [first = '', second = ''] = lines.filter((line) => line && !/^\s*(?:\/\/|#)/.test(line));
  // Some logs put their time, or their level, in angle brackets.
  if (/^\s*<(?:[?!]|[\p{L}_][\p{L}\d:._-]*(?:\s*$|\s*[/>]|\s+[\w:.-]+\s*=))/u.test(first)) return 'xml';
  if (/^\s*\{/.test(first) && opensList(first)) return 'json';
  if (/^\s*\{/.test(first))
    return (/\},?$/.test(first) && !/^\s/.test(second)) || second.startsWith('{') ? 'jsonl' : 'json';
  // A title such as [Export] is no array, and nor is the time in brackets with which a log's line begins.
  if (/^\s*\[\s*(?:$|[[\]{"\d/-])/.test(first) && !/^\[[^"[{\]]*(?:\d:\d|\] *[^\s,/])/.test(first)) return 'json';
  return /\.(?:jsonl?|ndjson)(?:\.gz)?$/i.test(file) || second.startsWith('{"') ? 'jsonl' : 'csv';
}

function readLogOrTable(text: Peeked<string>, reading: Reading, isPipe: boolean): Batches<FileRecord> {
  const parts = findSpacedParts(text.head);
  if (parts) return readSpaced(text.all, parts, reading);
  const layout = findLayout(text.head);
  if (!layout) return readCsv(text, reading);
  const timed = timedLines(text.head, layout);
  if (!FIELDS.test(text.head) && isTable(text.head, timed, reading)) return readCsv(text, reading);
  const header = findSpacedHeader(text.head, timed);
  return header ? readSpaced(text.all, header, reading) : readPlainLog(text.all, layout, reading, isPipe);
}

/** The records of a file, or of standard input for `-`, as they are read. Throws an `InputError` if it cannot go on. */
export async function* readRecords(source: Source, options: ReadOptions & LogOptions): AsyncGenerator<FileRecord[]> {
  const reading = { ...options, file: fileName(source) };
  const bytes = await openBytes(source, reading);
  const signature = bytes.head.toString('latin1', 0, 4);
  if (signature === COMPOUND_FILE) {
    throw new InputError(
      `${reading.file}: This is an old .xls workbook, or has a password. Save it as plain xlsx or CSV.`,
    );
  }
  if (options.format === 'xlsx' || signature === ZIP) {
    const { readXlsx } = await import('./xlsx.ts');
    yield* readXlsx(bytes.all, reading);
    return;
  }
  const text = await openText(bytes, reading);
  const given = options.preset === 'json' ? 'jsonl' : options.format;
  const parse = parserFor(options) ?? (given ? undefined : guessParser(text.head, reading));
  const format = given ?? findFormat(text.head, reading.file);
  const isTold = given ?? options.delimiter ?? options.headerLine;
  if (parse) yield* readLog(source, text.all, parse, reading);
  else if (format === 'xml') yield* (await import('./xml.ts')).readXmlRecords(text.all, reading);
  else if (format === 'jsonl' && options.purpose === 'backtest')
    yield* openTailLines(unwrap(readJsonLines(text.all, reading), reading));
  else if (format !== 'csv') yield* unwrap((format === 'json' ? readJson : readJsonLines)(text.all, reading), reading);
  else
    yield* isTold || !holdsEvents(reading) ? readCsv(text, reading) : readLogOrTable(text, reading, source === STDIN);
}
