import { expect, test } from 'vitest';
import { START, testBroker } from '../support/broker.ts';
import { bytes, probedBroker } from '../support/probe.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const at = (offset) => new Date(START + offset).toISOString();

/** A reading each ten minutes for two hours, across a restart. */
async function readings() {
  let started = await testBroker();
  for (let n = 0; n < 12; n++) {
    await started.publish(`plant/${n % 2 ? 'b' : 'a'}`, { n });
    started.clock.jump(10 * MINUTE);
    if (n === 5)
      started = await started.broker.stop().then(() => testBroker({ dataDir: started.dataDir, clock: started.clock }));
  }
  const get = async (path) => (await started.request('GET', path)).json();
  return {
    ...started,
    get,
    numbers: async (query) => (await get(`/api/events?bodies=99&${query}`)).events.map(({ data }) => data.n),
  };
}

test('the past is searched by topic, time and condition', async () => {
  const { numbers, get } = await readings();
  expect(await numbers(`topic=plant/a&from=${at(20 * MINUTE)}&to=${at(80 * MINUTE)}`)).toEqual([2, 4, 6]);
  expect(await numbers('from=2026-01-05T02:30+01:00')).toEqual([9, 10, 11]);
  expect(await numbers(`from=1h&to=${START + 100 * MINUTE}&when=n<>7`)).toEqual([6, 8, 9]);
  expect([await numbers('limit=2'), await numbers('limit=2&order=oldest')]).toEqual([
    [10, 11],
    [0, 1],
  ]);
  expect(JSON.stringify(await get('/api/events?from=yesterday'))).toContain('which is no time');
  expect(JSON.stringify(await get('/api/events?from=1h&to=2h'))).toContain('Swap them');
  expect((await get('/api/events?from=9d')).notes).toEqual(['Events are kept for 7d.']);
});

test('a series has buckets, and leaves out one that it has not seen whole', async () => {
  const { get } = await readings();
  expect((await get('/api/series?topic=plant/a&value=n&every=1h')).points).toEqual([
    { time: START, line: 'plant/a', count: 3, value: 2, min: 0, max: 4 },
    { time: START + HOUR, line: 'plant/a', count: 3, value: 8, min: 6, max: 10 },
  ]);
  expect(await get('/api/series?every=1h&limit=3')).toMatchObject({
    more: true,
    points: ['plant/a', 'plant/b'].map((line) => ({ time: START + HOUR, line, value: 3 })),
  });
});

test('a search that runs out of time says so, and can be taken up to its end', async () => {
  const { session, api } = await probedBroker();
  for (let n = 0; n < 120_000; n++) session.publish({ topic: 't', body: bytes(`{"n":${n}}`) });
  for (const order of ['oldest', 'newest']) {
    const [found, notes] = [[], []];
    for (let from = {}, page; from; from = page.more && { [order === 'oldest' ? 'after' : 'before']: page.next }) {
      page = await api.call('events.list', { when: 'n IN (0, 60000, 119999)', seconds: 0, bodies: 99, order, ...from });
      found.push(...page.events.map(({ data }) => data.n));
      notes.push(...page.notes);
    }
    expect(found.sort((a, b) => a - b)).toEqual([0, 60_000, 119_999]);
    expect(notes[0]).toContain('stopped');
  }
});

test('events are kept for a week, or as long as their rule says, and a forgotten topic goes at once', async () => {
  const { api, publish, clock } = await testBroker();
  await api.call('history.put', { topic: 'long/#', maxAge: '30d' });
  await api.call('history.put', { topic: 'long/short', maxAge: '1h' });
  await api.call('history.put', { topic: 'none', maxAge: '0s' });
  for (const topic of ['long/a', 'long/short', 'none', 'usual', 'wrong']) await publish(topic);
  await api.call('topics.forget', { topic: 'wrong' });
  const topicsAfter = async (time) => {
    clock.jump(time);
    clock.advance(10_000);
    return (await api.call('events.list', {})).events.map(({ topic }) => topic);
  };
  expect(await topicsAfter(0)).toEqual(['long/a', 'long/short', 'usual']);
  expect(await topicsAfter(6 * DAY)).toEqual(['long/a', 'usual']);
  expect(await api.call('history.usage', {})).toMatchObject({ count: 1, oldest: at(0), maxAge: 7 * DAY });
  expect(await topicsAfter(DAY)).toEqual(['long/a']);
  expect((await api.call('history.list', {})).map(({ count }) => count)).toEqual([1, 0, 0]);
  expect((await api.call('events.list', { topic: 'usual' })).notes).toEqual([
    expect.stringContaining('no longer kept'),
  ]);
});

test('a subscription that starts from the past is right at once, and sends nothing of it', async () => {
  const { api, publish, clock, matches } = await testBroker();
  for (let minute = 0; minute < 30; minute++) {
    await publish('meter', { k: 'a', v: 1 });
    if (minute < 8) await publish('meter', { k: 'b', v: 100 });
    clock.advance(MINUTE);
  }
  const warm = (id, text) => api.call('subscriptions.put', { id, text, from: '1h' });
  const sum =
    '[by k] window(meter) [over 24m] [when count(*) > 0] [every 10m] ==> Notify { field [name sum] [value sum(v)] }';
  expect((await warm('sum', sum)).warmed).toEqual({ from: at(0), events: 38, matches: 6, notes: [] });
  await warm('quiet', '[by k] silence(meter) [for 24m]');
  await warm('limited', 'meter ==> Notify { limit [once-per 1d] }');
  expect((await api.call('events.list', { topic: 'matches/#' })).events).toEqual([]);

  await publish('meter', { k: 'a', v: 1 });
  clock.advance(10 * MINUTE);
  expect(await matches('quiet')).toMatchObject([{ key: 'b', time: at(31 * MINUTE) }]);
  expect(await matches('sum')).toMatchObject([{ key: 'a', fields: { sum: 15 } }]);
  expect(await matches('limited')).toHaveLength(1);
});

test('a subscription that warms up while events flow sees each once', async () => {
  const { session, api } = await probedBroker();
  let [sent, isWarm] = [0, false];
  const send = (count) =>
    Array.from({ length: count }, () => session.publish({ topic: 't', body: bytes(`{"n":${sent++}}`) }));
  send(30_000);
  const text = 'window(t) [over 1d] [when count(*) < 0]';
  const warming = api.call('subscriptions.put', { id: 's', text, from: '1h' }).finally(() => (isWarm = true));
  while (!isWarm) await new Promise((next) => setImmediate(next, send(1)));
  const { warmed } = await warming;
  const { counters } = await api.call('subscriptions.get', { id: 's' });
  expect([warmed.events > 30_000, warmed.events + counters.events]).toEqual([true, sent]);
});
