import { expect, test } from 'vitest';
import { START, testBroker } from '../support/broker.ts';
import { bytes, probedBroker } from '../support/probe.ts';

const [MINUTE, HOUR] = [60_000, 3_600_000];
const at = (offset) => new Date(START + offset).toISOString();
const brief = ({ time, key }) => [time, key];

test('a backtest covers a range of any size in several calls, and its newest part is stepped through', async () => {
  const { session, api, clock } = await probedBroker();
  for (let n = 0; n < 110_000; n++) {
    session.publish({ topic: 't', body: bytes(`{"n":${n},"v":${n % 1000}}`) });
    if (n % 1000 === 999) clock.jump(1000);
  }
  const text = '(t [when n = 7]; t [when n = 109990]) | t [when v = 5]';
  let result = await api.call('backtests.run', { text, from: '1h', seconds: 0, plot: 'n' });
  expect(result).toMatchObject({ more: true, notes: [expect.stringContaining('only as far as')] });
  while (result.more) result = await api.call('backtests.resume', { id: result.id });
  expect(result).toMatchObject({ eventCount: 110_000, counters: { matches: 111 }, firstStep: 50_000, notes: [] });
  const { id, timeline, matches } = result;
  expect(timeline.matches.reduce((sum, [, count]) => sum + count, 0)).toBe(111);
  expect([0, -1].map((index) => timeline.series[0].points.at(index)[1])).toEqual([0, 109_999]);

  // Its first event lies long before the part that can be stepped through.
  const step = await api.call('backtests.step', { id, step: matches.at(-1).step });
  expect(step.matches).toMatchObject([{ places: [7, 109_990].map((n) => ({ event: { data: { n } } })) }]);
  await expect(api.call('backtests.step', { id, step: 5 })).rejects.toThrow('Only the last 60,000 events');

  expect(await api.call('backtests.run', { text, last: 2000 })).toMatchObject({
    ...{ eventCount: 2000, counters: { matches: 2 } },
    notes: [expect.stringContaining('Only the newest 2,000 events')],
  });
});

test('every match is given once, a page at a time, even of one long silence', async () => {
  const { api, publish, clock } = await testBroker();
  await publish('t');
  clock.jump(2500 * MINUTE);
  const text = 'window(t) [over 7d] [when count(*) > 0] [every 1m]';
  const pages = [await api.call('backtests.matches', { text })];
  while (pages.at(-1).more) pages.push(await api.call('backtests.matches', { text, next: pages.at(-1).next }));
  expect(pages.map(({ matches }) => matches.length)).toEqual([1000, 1000, 500]);
  expect(new Set(pages.flatMap(({ matches }) => matches.map(({ time }) => time))).size).toBe(2500);
  await expect(api.call('backtests.matches', { text, next: pages[0].next })).rejects.toThrow('Run it again');
});

test.each([true, false])("the broker's downtime is no silence (with a subscription then: %s)", async (isLive) => {
  const text = 'silence(beat) [for 10m]';
  const first = await testBroker();
  const { clock, dataDir } = first;
  if (isLive) await first.put('live', text);
  for (let n = 0; n < 3; n++) await first.publish('beat').then(() => clock.advance(MINUTE));
  await first.broker.stop();
  clock.jump(2 * HOUR);
  const { api, publish, matches } = await testBroker({ dataDir, clock });
  clock.advance(MINUTE);
  await publish('beat');
  clock.advance(30 * MINUTE);

  const live = [[at(2 * HOUR + 14 * MINUTE), null]];
  const found = async (range) => (await api.call('backtests.run', { text, ...range })).matches.map(brief);
  if (isLive) expect((await matches('live')).map(brief)).toEqual(live);
  for (const range of [{}, { from: '1d' }, { from: at(HOUR) }]) expect(await found(range)).toEqual(live);
  for (const to of [HOUR, 2 * HOUR + 13 * MINUTE]) expect(await found({ from: '1d', to: at(to) })).toEqual([]);
});

test('each event sees a lookup table as it was, or as it is if there was none', async () => {
  const { api, publish } = await testBroker();
  const limit = (max) => api.call('tables.put', { name: 'limits', columns: ['key', 'max'], rows: [['a', max]] });
  await publish('t', { n: 0, v: 50 });
  await limit(10);
  await publish('t', { n: 1, v: 50 });
  await limit(90);
  await publish('t', { n: 2, v: 50 });
  await publish('t', { n: 3, v: 95 });
  const { id, matches, notes } = await api.call('backtests.run', { text: "t [when v > lookup('limits', 'a', 'max')]" });
  expect(matches.map(({ step }) => step)).toEqual([1, 3]);
  expect(notes).toEqual([expect.stringContaining('has changed since')]);
  expect((await api.call('backtests.step', { id, step: 1 })).matches).toHaveLength(1);
});

test('a topic that is kept for less time makes no matches by its absence', async () => {
  const { api, publish, clock } = await testBroker();
  await api.call('history.put', { topic: 'paid', maxAge: '1h' });
  for (const topics of [['placed', 'paid'], ['placed', 'paid'], ['placed']]) {
    for (const topic of topics) await publish(topic);
    clock.advance(25 * MINUTE);
  }
  const { matches, notes } = await api.call('backtests.run', { text: '(placed; !paid) [within 5m]', from: '1d' });
  expect(matches.map(brief)).toEqual([[at(55 * MINUTE), null]]);
  expect(notes).toContainEqual(expect.stringContaining('history lacks some of its topics'));
});
