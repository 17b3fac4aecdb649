import { stat } from 'node:fs/promises';
import { InputError } from '../api/index.ts';
import { STDIN, type Source } from './bytes.ts';
import type { LogOptions } from './choices.ts';
import { compileLogPattern, type LineParser } from './log-pattern.ts';
import { CLOCK_SLACK, PRESETS, inYear, noLaterThan } from './log-presets.ts';
import { MAX_RECORD_SIZE, type FileRecord, type Reading } from './record.ts';

/** How far a line may be behind the one before it, before it is taken to be of the next year. */
const DISORDER = 60 * 86_400_000;
const YEAR = 365 * 86_400_000;
const SAMPLE_LINES = 20;

/** What `journalctl` and other exporters write around the lines. */
const NOTE = /^(?:#|-- .* --$)/;
// eslint-disable-next-line no-control-regex
const DRESSED = /[\x1b\xa0]/;

/** Without the codes that colour it in a terminal, and the no-break spaces that a web page gives it. */
export function plainLine(line: string): string {
  // eslint-disable-next-line no-control-regex
  const uncoloured = line.replace(/\x1b\[[\d;]*m/g, '');
  return uncoloured.replaceAll('\xa0', ' ').trimEnd();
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
    // Any line that starts with a time and a word fits syslog, so there the name of a program is wanted too.
    const fitting = parsed.filter((fields) => fields && fields.app !== '').length;
    const above = lines.slice(0, parsed.findIndex(Boolean));
    return fitting > 0 && fitting * 2 >= lines.length && !above.some(isHeader);
  });
  if (preset) reading.onRemark({ file: reading.file, message: `It is read with --preset ${preset}.` });
  return preset && PRESETS[preset];
}

async function lastWritten(source: Source): Promise<number> {
  return typeof source === 'string' && source !== STDIN ? (await stat(source)).mtimeMs : Date.now();
}

/** One record for each line that fits. */
export async function* readLog(
  source: Source,
  chunks: AsyncIterable<string>,
  parse: LineParser,
  reading: Reading & LogOptions,
): AsyncGenerator<FileRecord[]> {
  const { file, year } = reading;
  const written = await lastWritten(source);
  let previous: number | undefined;
  let [line, held] = [0, ''];
  /** A busy log has many lines to a second. */
  let last = { written: '', dated: '' };

  function withYear(time: string): string {
    const dated =
      previous !== undefined
        ? noLaterThan(time, previous + YEAR - DISORDER)
        : year === undefined
          ? noLaterThan(time, written + CLOCK_SLACK)
          : inYear(time, year);
    if (dated === undefined) return time;
    if (previous === undefined && year === undefined) {
      const message = `Its times have no year, so the first is read as in ${dated.slice(0, 4)}. If that is wrong, give --year.`;
      reading.onRemark({ file, line, message });
    }
    previous = Date.parse(`${dated}Z`) || previous;
    return dated;
  }

  function read(lines: string[], dressed = true): FileRecord[] {
    const records: FileRecord[] = [];
    for (const text of lines) {
      line++;
      const trimmed = text.trimEnd();
      if (!trimmed) continue;
      const data = parse(dressed ? plainLine(text) : trimmed);
      if (data?.time) {
        if (data.time !== last.written) last = { written: data.time, dated: withYear(data.time) };
        data.time = last.dated;
      }
      if (data) records.push({ line, data, untyped: true, size: text.length * 2 });
      else if (NOTE.test(trimmed)) reading.onRemark({ file, line, message: 'This line is skipped as a comment.' });
      else
        reading.onRemark({ file, line, message: 'This line does not fit. Give a --pattern that it does.', bad: true });
    }
    return records;
  }

  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = held + lines[0]!;
    held = lines.pop()!;
    yield read(lines, DRESSED.test(chunk) || DRESSED.test(lines[0] ?? ''));
    if (held.length > MAX_RECORD_SIZE)
      throw new InputError(`${file}:${line + 1}: This line is longer than 16 MiB. Is this a log?`);
  }
  yield read([held]);
}
