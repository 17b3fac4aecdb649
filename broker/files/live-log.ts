import { TextError, isRecord, parsePayload, type Data } from '../language/index.ts';
import type { LogOptions } from './choices.ts';
import { FieldFinder } from './fields.ts';
import { parserFor, plainLine } from './log.ts';
import { CLOCK_SLACK, noLaterThan } from './log-presets.ts';
import { TimeReader, type TimeOptions } from './times.ts';
import { TIME_NAMES } from './events.ts';

function parseObject(line: string): Record<string, Data> | undefined {
  try {
    const data = parsePayload(line);
    return isRecord(data) ? data : undefined;
  } catch (error) {
    if (error instanceof TextError) return undefined;
    throw error;
  }
}

/** Reads a log a line at a time, as it is written. Unlike a backtest, it cannot read on to settle a doubt about a time. */
export function liveLogReader(
  options: LogOptions & TimeOptions,
): (line: string, now: number) => { data: Data; form: 'untyped' | undefined; time: number | undefined } | undefined {
  const isJson = options.preset === 'json';
  const parse = isJson ? parseObject : (parserFor(options) ?? ((line: string) => ({ line })));
  const [finder, times] = [new FieldFinder(), new TimeReader(options)];
  return (line, now) => {
    const data: Record<string, Data> | undefined = parse(plainLine(line));
    if (!data) return undefined;
    if (!isJson && typeof data.time === 'string') data.time = noLaterThan(data.time, now + CLOCK_SLACK) ?? data.time;
    let written: Data = null;
    for (const name of TIME_NAMES) written ??= finder.get(data, name) ?? null;
    times.hear(written, 0);
    return { data, form: isJson ? undefined : 'untyped', time: times.doubt ? undefined : times.read(written, 0) };
  };
}
