import { DateTime } from 'luxon';
import { parseDuration } from '../duration.ts';
import { readTime } from '../read-time.ts';
import { toText } from '../value-text.ts';
import { asNumber, asText, type Value } from '../value.ts';
import { listWords, quote } from '../words.ts';
import { isZone, localTime } from '../zone.ts';
import { rememberLast, type Functions, type LanguageFunction } from './function.ts';

/** As seconds a smaller number would be before 2001, so it is taken for what `$time` gives: milliseconds. */
const FIRST_EPOCH_SECONDS = 1e9;
const NO_TIME = 'its time is neither an epoch number nor ISO 8601';

/** @param isLocal Whether a time that names no zone is in the one that is given, and not in UTC. */
function ofTime(
  name: string,
  summary: string,
  isLocal: boolean,
  apply: (moment: number, zone: string) => Value | undefined,
): LanguageFunction {
  return {
    usage: `${name}(time) or ${name}(time, 'Europe/Paris')`,
    summary,
    takes: [1, 2],
    fault: ([, zone]) =>
      typeof zone === 'string' && !isZone(zone)
        ? `There is no time zone ${quote(zone)}. Use a name such as 'Europe/Paris' or 'UTC'.`
        : undefined,
    make:
      (_environment, giveUp) =>
      ([time = null, zone = 'UTC']) => {
        if (time === null || zone === null) return null;
        const [number, place] = [asNumber(time), toText(zone)];
        if (!isZone(place)) return giveUp('its zone is not a valid one');
        const isSmall = number !== undefined && number < FIRST_EPOCH_SECONDS;
        const moment = isSmall ? Number(number) : readTime(time, isLocal ? place : 'UTC');
        const result = moment === undefined ? undefined : apply(moment, place);
        return result ?? giveUp(NO_TIME);
      },
  };
}

const DATE_PARTS = ['year', 'month', 'week', 'day', 'hour', 'minute'] as const;
const OFFSET = /(?<=:\d\d(?:[.,]\d+)?) ?(?:Z|[+-]\d\d(?::?\d\d)?)$/i;

export const OF_TIMES: Functions = {
  date_part: {
    usage: "date_part('month', time)",
    summary: 'The year, month, ISO week, day, hour or minute of a time as it is written',
    takes: [2, 2],
    fault: ([part]) =>
      DATE_PARTS.some((each) => each === part) ? undefined : `Write ${listWords([...DATE_PARTS])} first, in quotes.`,
    make:
      (_environment, giveUp) =>
      ([name, time = null]) => {
        if (time === null) return null;
        const part = name as (typeof DATE_PARTS)[number];
        const moment =
          readTime(time) === undefined ? undefined : readTime(asText(time)?.trim().replace(OFFSET, '') ?? time);
        if (moment === undefined) return giveUp(NO_TIME);
        return DateTime.fromMillis(moment, { zone: 'UTC' })[part === 'week' ? 'weekNumber' : part];
      },
  },
  hour: ofTime('hour', 'The hour of the day, 0 to 23', false, (time, zone) => localTime(time, zone)?.hour),
  weekday: ofTime(
    'weekday',
    'The day of the week: 1 is Monday, 7 is Sunday',
    false,
    (time, zone) => localTime(time, zone)?.weekday,
  ),
  time: ofTime('time', 'Milliseconds since 1970; the zone is that of a time which names none', true, (time) => time),
  duration: {
    usage: "duration('5m')",
    summary: 'Its milliseconds',
    takes: [1, 1],
    fault([text]) {
      try {
        return text === undefined ? undefined : void parseDuration(toText(text));
      } catch (error) {
        return (error as Error).message;
      }
    },
    make(_environment, giveUp) {
      const parse = rememberLast(parseDuration);
      return ([text = null]) => (text === null ? null : (parse(text) ?? giveUp('its text is not one such as 90s')));
    },
  },
};
