/** The readers of a backtest, for collectors, so that a file gives the same events either way. They load at first use. */
import { z } from 'zod';
import type { Data } from '../../engine/contracts/index.ts';
import { DECIMAL_MARKS, LOG_PRESETS, type LogPreset } from '../../formats/files/choices.ts';
import { compileLogPattern } from '../../formats/files/log-pattern.ts';
import type { FileRecord, ReadOptions } from '../../formats/files/record.ts';
import { checkedText, zoneSetting } from '../settings.ts';

export { reword, rewordError } from '../../formats/files/advice.ts';
export { MAX_REPEATS, repeatReader } from '../../formats/files/log-repeats.ts';

/** How the lines of a log are read. */
export const LogSettings = z.strictObject({
  preset: z.enum(LOG_PRESETS).optional().describe('A known kind of log'),
  pattern: checkedText(compileLogPattern)
    .optional()
    .describe('Or a regular expression, whose groups such as (?<level>\\w+) become fields'),
  zone: zoneSetting().describe('For times that name no zone'),
  timeFormat: z
    .string()
    .optional()
    .describe('For unusual times: seconds, milliseconds, or a pattern such as dd/MM/yy HH:mm'),
});

/** What a table may leave open. */
export const TableSettings = z.strictObject({
  encoding: z.string().optional().describe('Such as windows-1252, if it cannot be told'),
  delimiter: z.string().length(1).optional().describe('What separates the cells of a CSV file, if it cannot be told'),
  decimal: z.enum(DECIMAL_MARKS).optional().describe('How to read 1,234'),
});

export interface LogLine {
  data: Data;
  form: 'untyped' | undefined;
  /** Absent if the line has none that can be read. */
  time: number | undefined;
}

/** Gives what reads one line that was written at about `now`. That gives undefined for a line that does not fit. */
export async function openLogReader(options: {
  preset?: LogPreset;
  pattern?: string;
  zone?: string;
  timeFormat?: string;
}): Promise<(line: string, now: number) => LogLine | undefined> {
  return (await import('../../formats/files/live-log.ts')).liveLogReader(options);
}

/** The records of CSV, xlsx, JSON or JSON lines. It stops once it has more than `most`. Throws an `InputError`. */
export async function readRecordsOf(
  name: string,
  bytes: Uint8Array,
  options: ReadOptions,
  most = Infinity,
): Promise<FileRecord[]> {
  const { readRecords } = await import('../../formats/files/records.ts');
  const batches: FileRecord[][] = [];
  let count = 0;
  for await (const batch of readRecords({ name, bytes }, options)) {
    batches.push(batch);
    // A short line of a log may stand for thousands.
    if ((count += batch.length) > most) break;
  }
  return batches.flat();
}
