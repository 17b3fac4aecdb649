import { Cron } from 'croner';
import type { z } from 'zod';
import { disposable, type Disposable } from '../../engine/contracts/disposable.ts';
import { quote } from '../../engine/contracts/index.ts';
import { InputError, messageOf } from '../api/index.ts';
import type { Clock } from '../clock.ts';
import { checkedText } from '../settings.ts';

/** A timer stands still while the computer sleeps, so the clock is read again at least this often. */
const LONGEST_WAIT = 60_000;

/** The times that a cron expression names in a zone. */
export class Timetable {
  private readonly cron: Cron;

  /** Throws an `InputError`. */
  constructor(expression: string, zone = 'UTC') {
    try {
      // The library would take that for one date.
      if (expression.includes(':')) throw new Error('it holds a colon');
      this.cron = new Cron(expression.trim(), { timezone: zone });
      if (this.after(0) === undefined) throw new Error('that time never comes');
    } catch (error) {
      const reason = messageOf(error).replace(/^Cron\w+: |\.$/g, '');
      throw new InputError(`${quote(expression)} is no cron schedule (${reason}). Write one such as 30 7 * * mon-fri.`);
    }
  }

  /** The first time that is later than this one. */
  after(time: number): number | undefined {
    let next = this.cron.nextRun(new Date(time));
    // In the second pass of the hour that comes twice, the library may answer with the first.
    while (next && next.getTime() <= time) next = this.cron.nextRun(next);
    return next?.getTime();
  }

  /** Calls back at each time from now on. Of several that pass while the computer sleeps, only the first is told. */
  follow(clock: Clock, callback: (due: number) => void): Disposable {
    let due = this.after(clock.now());
    let timer: Disposable | undefined;
    const wait = (): void => {
      const [now, reached] = [clock.now(), due];
      if (reached === undefined) return;
      if (reached <= now) due = this.after(now);
      if (due !== undefined) timer = clock.after(Math.min(due - now, LONGEST_WAIT), wait);
      if (reached <= now) callback(reached);
    };
    wait();
    return disposable(() => timer?.dispose());
  }
}

export function cronSetting(): z.ZodString {
  return checkedText((expression) => new Timetable(expression));
}
