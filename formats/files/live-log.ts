import { DateTime } from 'luxon';
import { TextError, isRecord, parsePayload, toText, type Data } from '../../engine/contracts/index.ts';
import { CLOCK_SLACK, DAY, latestYear, type Calendar } from './calendar.ts';
import type { LogOptions } from './choices.ts';
import { FieldFinder } from './fields.ts';
import { withYear } from './log-presets.ts';
import { parserFor, plainLine } from './log.ts';
import { TIME_NAMES } from './time-like.ts';
import { timePattern } from './time-pattern.ts';
import { TimeReader, type TimeOptions } from './times.ts';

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
  const pattern = timePattern(options.timeFormat);
  let [present, previous] = [0, -Infinity];
  const calendar: Calendar = {
    year: (inYear) => latestYear(inYear, present + CLOCK_SLACK),
    day(clock) {
      if (!pattern) return undefined;
      const wall = present + DateTime.fromMillis(present, { zone: options.zone ?? 'UTC' }).offset * 60_000;
      return Math.round((wall - clock) / DAY) * DAY;
    },
  };
  const [finder, times] = [new FieldFinder(), new TimeReader(options, calendar)];

  function timeOf(data: Data): number | undefined {
    let written: Data = null;
    for (const name of TIME_NAMES) written ??= finder.get(data, name) ?? null;
    if (pattern && written !== null) written = pattern(toText(written)) ?? null;
    times.hear(written, 0);
    if (times.doubt) times.orders.hurry(present);
    const time = times.doubt ? undefined : times.read(written, 0);
    if (time === undefined) return undefined;
    // Of a time that comes twice, the second, if it has just been or the line before is later than the first.
    const isSecond = Math.abs(present - time - times.repeat) < times.repeat / 2 || time < previous - 60_000;
    return (previous = isSecond ? time + times.repeat : time);
  }

  return (line, now) => {
    const data: Record<string, Data> | undefined = parse(plainLine(line));
    if (!data) return undefined;
    present = now;
    if (!isJson && typeof data.time === 'string') data.time = withYear(data.time, calendar, 0);
    return { data, form: isJson ? undefined : 'untyped', time: timeOf(data) };
  };
}
