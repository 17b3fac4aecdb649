/** A log of no known kind, whose lines have a time at or near their start. */
import { setTimeout as delay } from 'node:timers/promises';
import { advise } from './advice.ts';
import { MONTHS, ZONE_NAMES, readDateText, wallTime } from './date-text.ts';
import { NOTE, plainLine, readLines } from './log.ts';
import { MAX_RECORD_SIZE, type FileRecord, type Reading } from './record.ts';
import { timeKind } from './time-like.ts';

const SAMPLE_LINES = 200;
/** A time that is further in belongs to the message. */
const MAX_PREFIX = { words: 6, length: 160 };
/** How long a record waits for further lines, in a pipe that has paused. */
const PATIENCE = 500;

const ZONE = String.raw`(?:z\b| ?[+-](?:0\d|1[0-4]):?[03-4][05]\b|[+-]\d\d\b| (?:${ZONE_NAMES.filter(({ length }) => length > 2).join('|')})\b(?:[+-]\d\d?(?::?\d\d)?)?)?`;
const SECONDS = String.raw`\d\d?:\d\d?:\d\d?(?:[.,]\d{1,9}|:\d{1,3}\b)?`;
const CLOCK = String.raw`(?:${SECONDS}|\d\d?:\d\d)(?: ?[ap]m\b)?${ZONE}`;
const WEEKDAY = String.raw`(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? `;
const MONTH = String.raw`(?:${MONTHS.join('|')})[a-z]{0,6}`;
const YEAR = String.raw`(?:19|20)\d\d`;

/** Where two begin at the same place, the earlier is taken. */
const SHAPES = [
  String.raw`\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}(?:,? +|\t| - |[t_:|,;-])(?:${CLOCK}|\d\d([.-])\d\d\1\d\d(?:\.\d+)?)`,
  String.raw`${WEEKDAY}${MONTH} +\d\d? ${CLOCK} ${YEAR}\b`,
  String.raw`(?:${WEEKDAY})?${MONTH} +\d\d?(?:st|nd|rd|th)?,?(?: ${YEAR},?)?(?: at| @)? +${CLOCK}`,
  String.raw`(?:${WEEKDAY})?\d\d?\.?[ /-]\p{L}{3,9}\.?(?:[ /-](?:${YEAR}|\d\d))?,?[ :]${CLOCK}`,
  String.raw`${YEAR}[ /-]${MONTH}[ /-]+\d\d? ${CLOCK}`,
  String.raw`(?:\d{8}|\d{6})[t _-] ?(?:${CLOCK}|\d{6}\b(?:\.\d+)?|\d{6}z)`,
  String.raw`(?:\d\d?[-/.]\d\d?|[iwef](?:${YEAR})?\d{4})[ -]${CLOCK}`,
  String.raw`\d{4}-\d\d-\d\d(?= )`,
  String.raw`1\d{9}(?:\.\d+|\d{3})?(?![\w-])`,
  String.raw`${SECONDS}(?: ?[ap]m\b)?`,
  String.raw`\p{L}{3,5}\.? +\d\d? ${SECONDS}`,
].map((shape) => new RegExp(String.raw`(?<=^|::|[\s[(<|=",;#])${shape}`, 'iu'));

export interface Layout {
  shape: RegExp;
  /** The most words that stand before the time. */
  words: number;
  mayIndent: boolean;
}

const countWords = (text: string): number => text.match(/\S\s+/g)?.length ?? 0;

function timeIn(line: string, { shape, words, mayIndent }: Layout): RegExpExecArray | undefined {
  if (line[0] === '#') return undefined;
  if (!mayIndent && (line[0] === ' ' || line[0] === '\t')) return undefined;
  const found = shape.exec(line.slice(0, MAX_PREFIX.length + 60));
  if (!found || found.index > MAX_PREFIX.length) return undefined;
  return !found.index || countWords(line.slice(0, found.index)) <= words ? found : undefined;
}

/** Programs that share a log may each spell the time their own way. Only what leaves no doubt begins a record. */
function otherTimeIn(line: string): string | undefined {
  if (!/^\[?\w[^:]{4,30}\d:\d\d/.test(line)) return undefined;
  const start = line.slice(line[0] === '[' ? 1 : 0, 60);
  return SHAPES.map((shape) => shape.exec(start)).find((found) => {
    const date = found?.index === 0 ? readDateText(found[0]) : undefined;
    return date?.order && date.clock !== undefined && wallTime(date, date.order) !== undefined;
  })?.[0];
}

/** A long number is the time, unless a date in the same line says otherwise. */
function isContradicted(line: string, text: string): boolean {
  const date = /^\d{10}/.test(text) ? readDateText(SHAPES[0]!.exec(line)?.[0] ?? '') : undefined;
  const wall = date?.order && wallTime(date, date.order);
  return wall !== undefined && Math.abs(wall - Number(text.slice(0, 10)) * 1000) > 86_400_000;
}

/** Where the first lines have their times, if enough of them have one. Stack traces may far outnumber them. */
export function findLayout(head: string): Layout | undefined {
  const lines = head
    .split('\n', SAMPLE_LINES)
    .map(plainLine)
    .filter((line) => line && !NOTE.test(line));
  const mayIndent = /^\s/.test(lines[0] ?? '');
  const starts = mayIndent ? lines : lines.filter((line) => !/^\s/.test(line));
  const fits = SHAPES.map((shape) => {
    const found = starts.flatMap((line) => {
      const time = timeIn(line, { shape, words: MAX_PREFIX.words, mayIndent });
      return time && timeKind(time[0], 'time') && !isContradicted(line, time[0]) ? [time] : [];
    });
    const words = found.map(({ input, index }) => countWords(input.slice(0, index))).sort((a, b) => a - b);
    const index = found.map((time) => time.index).sort((a, b) => a - b)[found.length >> 1] ?? Infinity;
    const isAtStart = !words[words.length >> 2];
    const count = isAtStart ? words.filter((each) => !each).length : found.length;
    return { count, index, layout: { shape, words: isAtStart ? 0 : MAX_PREFIX.words, mayIndent } };
  });
  const likely = fits.filter(({ count, layout }) => count > 0 && count * (layout.words ? 2 : 10) >= starts.length);
  const most = Math.max(...likely.map(({ count }) => count));
  return likely.filter(({ count }) => count * 2 >= most).sort((a, b) => a.index - b.index)[0]?.layout;
}

/** The numbers of the first lines that have a time. */
export function timedLines(head: string, layout: Layout): Set<number> {
  const lines = head.split('\n', SAMPLE_LINES);
  return new Set(lines.flatMap((line, index) => (timeIn(plainLine(line), layout) ? index + 1 : [])));
}

/** Gives undefined each time that the next batch is long in coming. */
async function* withPauses<Batch>(batches: AsyncGenerator<Batch, void>): AsyncGenerator<Batch | undefined> {
  try {
    for (;;) {
      const next = batches.next();
      const stop = new AbortController();
      const paused = delay(PATIENCE, undefined, { signal: stop.signal }).catch(() => undefined);
      if (!(await Promise.race([next, paused]).finally(() => stop.abort()))) yield undefined;
      const { done, value } = await next;
      if (done) return;
      yield value;
    }
  } finally {
    // Not awaited: it queues behind a read from a pipe, which may never end.
    batches.return(undefined).catch(() => {});
  }
}

/** A record is a line that has a time, and the lines without one that follow it. */
export async function* readPlainLog(
  chunks: AsyncIterable<string>,
  layout: Layout,
  reading: Reading,
  isPipe: boolean,
): AsyncGenerator<FileRecord[]> {
  const { file } = reading;
  reading.onRemark({
    file,
    ...advise('It is read as a log, with the fields time and line. For others,', { choice: 'pattern' }),
  });
  let line = 0;
  let time: string | undefined;
  let open: (FileRecord & { data: { time: string; line: string } }) | undefined;
  let hasTitle = false;

  const batches = readLines(chunks, reading);
  for await (const lines of isPipe ? withPauses(batches) : batches) {
    const records: FileRecord[] = [];
    for (const raw of lines ?? []) {
      line++;
      const text = raw.trimEnd();
      if (!text) continue;
      const found = timeIn(text, layout)?.[0] ?? otherTimeIn(text);
      time = found ?? time;
      if (time === undefined) {
        if (!hasTitle)
          reading.onRemark({ file, line, message: 'The lines above the first that has a time are skipped.' });
        hasTitle = true;
      } else if (found === undefined && open && open.size < MAX_RECORD_SIZE) {
        open.data.line += `\n${text}`;
        open.size += text.length;
      } else {
        if (open) records.push(open);
        open = { line, data: { time, line: text }, untyped: true, size: text.length + time.length };
      }
    }
    if (!lines && open) {
      records.push(open);
      open = undefined;
    }
    yield records;
  }
  if (open) yield [open];
}
