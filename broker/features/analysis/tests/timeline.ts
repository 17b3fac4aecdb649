/** A test's events, with their times worked out. */
import {
  TextError,
  formatDuration,
  formatTime,
  parseDuration,
  quote,
  readTime,
  stringifyJson,
} from '../../../../sdk/internal.ts';
import type { EventInit } from '../../../../sdk/internal.ts';
import type { Test, TestEvent } from './format.ts';

/** A Monday's midnight, at which every interval and calendar period in UTC but the month begins. */
const USUAL_START = Date.parse('2026-01-05T00:00Z');

export type Arrival = { init: EventInit; at: number };

/** Makes the error for what stands at this path in a test. */
export type Refuse = (path: PropertyKey[], message: string) => Error;

const instantOf = (text: string | 0 | undefined): number | undefined =>
  typeof text === 'string' && /^\d{4}-/.test(text) ? readTime(text) : undefined;

export class Timeline {
  readonly start: number;
  readonly arrivals: Arrival[] = [];
  readonly end: number;

  /** @param records Those of its file, in order of time. */
  constructor(
    test: Test,
    records: (EventInit & { time: number })[] | undefined,
    private readonly refuse: Refuse,
  ) {
    const given = instantOf(test.start);
    if (test.start !== undefined && given === undefined)
      throw refuse(['start'], `${quote(test.start)} is no time. Write one such as 2026-01-05T10:00Z.`);
    this.start = given ?? records?.[0]?.time ?? instantOf(test.events?.[0]?.at) ?? USUAL_START;
    if (records?.length && records[0]!.time < this.start)
      throw refuse(['start'], `The file's first record is from before that: ${formatTime(records[0]!.time)}.`);
    for (const [index, event] of test.events?.entries() ?? []) this.add(event, ['events', index]);
    const until = test.until === undefined ? undefined : this.timeOf(test.until, ['until']);
    // As in a backtest, what a file has after `until` is left out.
    for (const init of records ?? []) if (init.time <= (until ?? Infinity)) this.arrivals.push({ init, at: init.time });
    if (until !== undefined && until < this.last)
      throw refuse(['until'], `That is before the last event, at ${this.say(this.last)}. It counts from the start.`);
    this.end = until ?? this.last;
  }

  timeOf(text: string | 0, path: PropertyKey[]): number {
    try {
      return instantOf(text) ?? this.start + (text === 0 ? 0 : parseDuration(text));
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      throw this.refuse(
        path,
        `${quote(String(text))} is neither a duration such as 90s nor a time such as 2026-01-05T10:00Z.`,
      );
    }
  }

  /** As a test would write it. */
  say(time: number): string {
    return time < this.start ? formatTime(time) : formatDuration(time - this.start);
  }

  private get last(): number {
    return this.arrivals.at(-1)?.at ?? this.start;
  }

  private add({ at: when, time, id, data, body, type, ...rest }: TestEvent, path: PropertyKey[]): void {
    const at = when === undefined ? this.last : this.timeOf(when, [...path, 'at']);
    if (at < this.last)
      throw this.refuse(
        [...path, 'at'],
        `That is before ${this.say(this.last)}, where the clock stands by then. List the events in order of arrival.`,
      );
    const init = {
      ...rest,
      id: id === undefined ? undefined : String(id),
      time: time === undefined ? undefined : this.timeOf(time, [...path, 'time']),
      // As bytes, so that they are read as those of a publisher are.
      body: new TextEncoder().encode(body ?? (data === undefined ? '' : stringifyJson(data))),
      contentType: type ?? (data === undefined ? undefined : 'application/json'),
    };
    this.arrivals.push({ init, at });
  }
}
