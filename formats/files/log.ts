import { InputError, trimPadding } from '../../engine/contracts/index.ts';
import { advise } from './advice.ts';
import type { Source } from './bytes.ts';
import { FileCalendar, lastWritten } from './calendar.ts';
import type { LogOptions } from './choices.ts';
import { compileLogPattern, type LineParser } from './log-pattern.ts';
import { PRESETS, withYear } from './log-presets.ts';
import { MAX_REPEATS, repeatReader } from './log-repeats.ts';
import { MAX_RECORD_SIZE, type FileRecord, type Message, type Reading } from './record.ts';

const SAMPLE_LINES = 20;
const MISFIT = advise('This line does not fit.', { choice: 'pattern', qualifier: 'that it does' });

/** What `journalctl` and other exporters write around the lines. */
export const NOTE = /^(?:#|-- .* --$)/;
export const LEVEL = /^(?:trace|debug|info|notice|warn|warning|error|fatal|critical)$/i;
// eslint-disable-next-line no-control-regex
const DRESSED = /[\0\x1b\xa0]/;

/** Without the codes that colour it in a terminal, and the no-break spaces that a web page gives it. */
export function plainLine(line: string): string {
  // eslint-disable-next-line no-control-regex
  const uncoloured = line.replace(/\x1b\[[\d;]*m/g, '');
  return trimPadding(uncoloured.replaceAll('\xa0', ' ')).trimEnd();
}

/** The parser that the options ask for, if they ask for one. */
export function parserFor({ preset, pattern }: LogOptions): LineParser | undefined {
  if (pattern !== undefined) return compileLogPattern(pattern);
  return preset === undefined || preset === 'json' ? undefined : PRESETS[preset];
}

/** The preset that most of the first lines fit. Above them may be a title or a line cut short, but no table's header. */
export function guessParser(head: string, reading: Reading): LineParser | undefined {
  const lines = head.split('\n', SAMPLE_LINES).filter((line) => line.trim());
  const isHeader = (line: string): boolean =>
    !NOTE.test(line) &&
    line.split(/[,;\t|]/).some((cell) => reading.knownColumns?.includes(cell.replaceAll('"', '').trim().toLowerCase()));
  const preset = (['syslog', 'combined', 'common'] as const).find((name) => {
    const parsed = lines.map(plainLine).map(PRESETS[name]);
    // Any line that starts with a time and a word fits syslog, so there the name of a program is wanted too, and no level for a host.
    const fitting = parsed.filter((fields) => fields && fields.app !== '' && !LEVEL.test(fields.host ?? '')).length;
    const above = lines.slice(0, parsed.findIndex(Boolean));
    return fitting > 0 && fitting * 2 >= lines.length && !above.some(isHeader);
  });
  if (preset) reading.onRemark({ file: reading.file, ...advise('It is read', { preset }) });
  return preset && PRESETS[preset];
}

/** The lines of a text, in batches. */
export async function* readLines(chunks: AsyncIterable<string>, { file }: Reading): AsyncGenerator<string[], void> {
  let [count, held] = [0, ''];
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = held + lines[0]!;
    held = lines.pop()!;
    count += lines.length;
    yield DRESSED.test(chunk) || DRESSED.test(lines[0] ?? '') ? lines.map(plainLine) : lines;
    if (held.length > MAX_RECORD_SIZE)
      throw new InputError(`${file}:${count + 1}: This line is longer than 16 MiB. Is this a log?`);
  }
  yield [plainLine(held)];
}

/** One record for each line that fits. */
export async function* readLog(
  source: Source,
  chunks: AsyncIterable<string>,
  parse: LineParser,
  reading: Reading & LogOptions,
): AsyncGenerator<FileRecord[]> {
  const { file } = reading;
  const remark = (said: Message, line: number, bad?: true): void => reading.onRemark({ file, line, ...said, bad });
  const calendar = new FileCalendar(reading.year, await lastWritten(source), remark);
  const unfold = repeatReader();
  let line = 0;
  /** A busy log has many lines to a second. */
  let last = { written: '', dated: '' };

  for await (const lines of readLines(chunks, reading)) {
    const records: FileRecord[] = [];
    for (const text of lines) {
      line++;
      const trimmed = text.trimEnd();
      if (!trimmed) continue;
      const { line: said, times } = unfold(trimmed);
      const data = parse(said);
      if (data?.time) {
        if (data.time !== last.written) last = { written: data.time, dated: withYear(data.time, calendar, line) };
        data.time = last.dated;
      }
      if (data) {
        for (let count = 0; count < Math.min(times, MAX_REPEATS); count++)
          records.push({ line, data: count ? { ...data } : data, untyped: true, size: text.length * 2 });
        if (times > MAX_REPEATS) remark({ message: `Only ${MAX_REPEATS} of its repeats are read.` }, line);
        if (times > 1 && records.length >= MAX_REPEATS) yield records.splice(0);
      } else if (NOTE.test(trimmed)) remark({ message: 'This line is skipped as a comment.' }, line);
      else remark(MISFIT, line, true);
    }
    yield records;
  }
}
