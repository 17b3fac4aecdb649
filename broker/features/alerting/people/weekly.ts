import { WEEKDAYS, type Weekly } from '../api/index.ts';
import { DAY, instantOf, readingAt } from './zones.ts';

export interface Period {
  from: number;
  until: number;
}

const sinceMidnight = (time: string): number => Date.parse(`1970-01-01T${time}Z`);

/** The one that holds at this time, or else the next. */
export function periodOf({ days, from, to, zone }: Weekly, time: number): Period {
  const [begins, ends] = [sinceMidnight(from), sinceMidnight(to) + (to <= from ? DAY : 0)];
  for (let day = (Math.floor(readingAt(time, zone) / DAY) - 1) * DAY; ; day += DAY) {
    if (!days.includes(WEEKDAYS.at(new Date(day).getUTCDay() - 1)!)) continue;
    const period = { from: instantOf(day + begins, zone), until: instantOf(day + ends, zone) };
    if (period.until > Math.max(time, period.from)) return period;
  }
}
