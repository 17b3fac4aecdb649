import { listWords, quote } from '../../engine/contracts/index.ts';
import { advise } from './advice.ts';
import { CLOCK_SLACK, DAY } from './calendar.ts';
import { DATE_ORDERS, type DateOrder } from './choices.ts';
import { wallTime, type DateText } from './date-text.ts';
import type { Message } from './record.ts';

/** Two records this close cannot by chance be a month apart under another order. */
const SHORT_STEP = 3 * 3_600_000;

/** Works out which part of a file's dates is the day, by ruling out the orders that its dates do not allow. */
export class OrderFinder {
  private open: readonly DateOrder[];
  /** The first date that the open orders read differently. */
  private unclear: { date: DateText; text: string; line: number } | undefined;
  private previous: DateText | undefined;
  private step = 0;

  constructor(given: DateOrder | undefined) {
    this.open = given ? [given] : DATE_ORDERS;
  }

  get isSettled(): boolean {
    return this.open.length === 1;
  }

  get order(): DateOrder {
    return this.open[0]!;
  }

  get doubt(): (Message & { line: number }) | undefined {
    if (this.isSettled || !this.unclear) return undefined;
    const { text, line } = this.unclear;
    const parts = this.open.map((order) => ({ dmy: 'the day', mdy: 'the month', ymd: 'the year' })[order]);
    const lead = `In ${quote(text)} ${listWords(parts, 'or')} may come first, and no other date settles it.`;
    return { line, ...advise(lead, { choice: 'dateOrder', answers: [...this.open] }) };
  }

  hear(date: DateText, text: string, line: number): void {
    const { parts } = date;
    const fits = (order: DateOrder): boolean =>
      (order !== 'ymd' || parts.length === 3) && wallTime(date, order) !== undefined;
    if (!this.keep(fits)) return;
    if (date.dotted && parts[2]?.length === 4) this.keep((order) => order === 'dmy');
    if (this.previous) this.hearStep(this.previous, date);
    this.previous = date;
    if (new Set(this.open.map((order) => wallTime(date, order))).size > 1) this.unclear ??= { date, text, line };
  }

  /** Where no date settles it, points put the day first. */
  conclude(): void {
    if (this.unclear?.date.dotted) this.keep((order) => order === 'dmy');
  }

  /** For a date that cannot wait for others: it is of about `now`, or else has its year last. */
  hurry(now?: number): void {
    const { previous } = this;
    if (previous && now !== undefined) {
      const year = new Date(now).getUTCFullYear();
      this.keep((order) => Math.abs((wallTime(previous, order, year) ?? NaN) - now) <= CLOCK_SLACK);
    }
    this.conclude();
    this.keep((order) => order !== 'ymd');
  }

  private hearStep(before: DateText, date: DateText): void {
    const changed = date.parts.map((part, index) => part !== before.parts[index]);
    const turn = Math.abs((date.clock ?? 0) - (before.clock ?? 0));
    if (!changed.includes(true)) return void (this.step = turn || this.step);
    // A year does not turn while month and day stand still.
    if (changed[0] && !changed[1] && !changed[2]) this.keep((order) => order !== 'ymd');
    // Records that run through midnight show which part is the day.
    if (DAY - turn > SHORT_STEP && DAY - turn !== this.step) return;
    this.keep((order) => Math.abs((wallTime(date, order) ?? NaN) - (wallTime(before, order) ?? NaN)) === DAY - turn);
  }

  /** A test that no open order passes speaks of a bad record, not of the file. */
  private keep(test: (order: DateOrder) => boolean): boolean {
    const left = this.open.filter(test);
    if (left.length) this.open = left;
    return left.length > 0;
  }
}
