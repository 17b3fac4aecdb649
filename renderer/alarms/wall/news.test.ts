import { expect, test } from 'vitest';
import { worstNews, type Sighting } from './news.ts';

const NONE = { critical: 0, major: 0, minor: 0, info: 0 };
const alarm = (id: string, since: number, more = {}) => ({
  ...{ id, severity: 'major', since: new Date(since).toISOString(), active: true, ...more },
});
const seen = (askedAt: number, counts: object, ...alarms: object[]) =>
  ({ askedAt, alarms, unanswered: { ...NONE, ...counts } }) as Sighting;
const before = seen(60_000, { major: 2 }, alarm('a', 59_500));

test.each([
  ['nothing has changed', seen(61_000, { major: 2 }, alarm('a', 59_500)), undefined],
  ['an old one moves up onto the board', seen(61_000, { major: 1 }, alarm('b', 0)), undefined],
  ['a new one is muted', seen(61_000, { major: 2 }, alarm('c', 60_500, { muted: true })), undefined],
  ['one is raised as another ends', seen(61_000, { major: 2 }, alarm('c', 60_500)), 'major'],
  ['the same one is raised again', seen(61_000, { major: 2 }, alarm('a', 60_500)), 'major'],
  ['one is raised off the board', seen(61_000, { major: 2, info: 1 }, alarm('a', 59_500)), 'info'],
  ['one gets worse', seen(61_000, { critical: 1, major: 1, info: 1 }), 'critical'],
])('the news when %s', (_when, now, news) => expect(worstNews(before, now)).toBe(news));

test('what is unanswered when the board opens is news', () => expect(worstNews(undefined, before)).toBe('major'));
