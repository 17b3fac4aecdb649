/** What the worked cases and the oracle do not reach: tables, zones, proxies, and what a user is shown. */
import { expect, test } from 'vitest';
import { ManualClock } from '../../sdk/internal.ts';
import { cases } from '../cases/additions.json';
import { joiner } from '../client/rig.ts';
import { timeOf } from '../support/backtest.ts';
import { START, testBroker } from '../support/broker.ts';
import { inAnyOrder } from '../support/cases.ts';

const MINUTE = 60_000;
const brief = (matches) =>
  matches.map(({ time, key, cleared }) => `${time.slice(11, 16)} ${key}${cleared ? ' over' : ''}`).sort();

test.each(cases)('in a publisher: $name', async ({ subscription, events, until, matches }) => {
  const started = await testBroker({ clock: new ManualClock(timeOf(events[0].time)) });
  const { clock } = started;
  const publisher = await joiner(started)({ publishes: ['#'] });
  const placed = subscription
    .replace(/ (clock|lateness)="\w+"/g, '')
    .replace(/<subscription id="[\w-]+"/, '<subscription at="publisher" clock="event" lateness="0s" idle="1ms"');
  await started.put('s', placed);
  await publisher.flush();
  for (const data of events) {
    clock.advance(timeOf(data.time) - clock.now());
    await publisher.publish({ topic: data.topic, id: data.id, data });
  }
  clock.advance(timeOf(until ?? events.at(-1).time) - clock.now() + 1);
  await publisher.flush();
  expect(inAnyOrder(await started.matches('s'))).toEqual(inAnyOrder(matches));
  expect(await started.api.call('proxies.list', {})).toMatchObject([{ sent: 0 }]);
});

test('a silence expects the keys of a table, as they come and go, also over a restart', async () => {
  const first = await testBroker();
  const table = ({ api }, ...keys) =>
    api.call('tables.put', { name: 'pumps', columns: ['pump'], rows: keys.map((key) => [key]) });
  await table(first, 'a', 'pump b');
  await first.put('s', '[by k] silence(beat) [for 3m] [expect table:pumps] ==> Notify [cleared true]');
  first.clock.advance(2 * MINUTE);
  await first.publish('beat', { k: 'a' });
  await table(first, 'a', 'pump b', 'c', 'd');
  await first.broker.stop();
  const second = await testBroker({ dataDir: first.dataDir, clock: new ManualClock(START + 2 * MINUTE) });
  second.clock.advance(2 * MINUTE);
  await table(second, 'a', 'c');
  second.clock.advance(10 * MINUTE);
  expect(brief(await second.matches('s'))).toEqual(['00:03 pump b', '00:04 pump b over', '00:05 a', '00:05 c']);
  await expect(second.api.call('tables.delete', { name: 'pumps' })).rejects.toThrow('s');
});

test('local times go in order through the hour that comes twice, and an event with no time is shown', async () => {
  const { api, put, publish, matches } = await testBroker({ clock: new ManualClock(Date.parse('2026-12-01')) });
  await put('s', '[time Time] [zone Europe/Berlin] [lateness 0s] A');
  for (const time of ['01:50', '02:10', '02:50', '02:10', '02:50', '03:10'])
    await publish('A', { Time: `2026-10-25T${time}` });
  for (const Time of ['soon', '2026-10-25 03:20']) await publish('A', { Time });
  expect((await matches('s')).map(({ time }) => time.slice(11, 16))).toEqual([
    '23:50',
    '00:10',
    '00:50',
    '01:10',
    '01:50',
    '02:10',
    '02:10',
    '02:20',
  ]);
  expect((await api.call('subscriptions.get', { id: 's' })).skipped).toMatchObject([{ count: 1 }]);
});

test('the items of a body that is a list go by their own times', async () => {
  const { put, publish, matches } = await testBroker({ clock: new ManualClock(START + 60 * MINUTE) });
  await put('s', '[clock event] [lateness 10m] state(A [each value]) [when v > 5] [for 2m]');
  const readings = (...pairs) =>
    pairs.map(([minute, v]) => ({ time: new Date(START + minute * MINUTE).toISOString(), v }));
  await publish('A', readings([4, 9], [1, 9], [2, 0]));
  await publish('A', readings([3, 9], [30, 9]));
  expect(await matches('s')).toMatchObject([
    { time: '2026-01-05T00:05:00.000Z', events: [{ id: expect.stringMatching(/#1$/) }] },
  ]);
});

test.each([
  ['state(A [as a], B [as b]) [when a.v > 0 AND b.v > 0] [for 1m]', 'A1 B1'],
  ['state(A) [when v > 0] [settle 1m]', 'A1 A0 A0'],
  ['window(A) [last 3] [when sum(v) > 5]', 'A1 A2 A1'],
  ['window(A) [gap 1m] [when count(*) > 1]', 'A1 A1'],
  ['window(A) [over day] [when sum(v) > 5]', 'A1 A2'],
  ['run(A [as a], A [as up] [times 2+] [when v > prev(v)], B) [within 1m]', 'A5 A1 A2 A3'],
  ['(A [each items] [when value > 1]; B) [within 1m]', 'A1'],
])('the live tree and "why" tell of %s', async (text, line) => {
  const { api, put, publish } = await testBroker();
  await put('s', text);
  const events = line.split(' ').map((word, n) => ({ topic: word[0], id: `e${n}`, v: Number(word[1]), items: [1, 2] }));
  for (const event of events) await publish(event.topic, event);
  const { tree } = await api.call('subscriptions.state', { id: 's' });
  const told = [];
  for (const { id } of events) {
    const { steps } = await api.call('subscriptions.why', { id: 's', event: id });
    told.push(
      `${id}: ${steps
        .filter(({ node }) => node === '1' || id === 'e0')
        .map(({ text }) => text)
        .join(' / ')
        .replace(/match \S+/, 'the match')}`,
    );
  }
  expect([`${tree.waitingCount} wait for ${tree.waitsFor[0].what}`, ...told]).toMatchSnapshot();
});

test("the composer is offered the fields of a list's items", async () => {
  const { api, publish } = await testBroker();
  await publish('A', { alerts: [{ labels: { host: 'a' } }, { labels: { host: 'b' } }], sizes: [3] });
  const [{ fields }] = await api.call('fields.list', { topics: ['A'] });
  expect(fields).toMatchObject([
    { name: 'alerts', items: [{ name: 'labels.host', distinct: 2 }] },
    { name: 'sizes', items: [{ name: 'value', type: 'number' }] },
  ]);
});
