import { describe, expect, test } from 'vitest';
import { testBroker } from '../support/broker.ts';
import { bytes, probedBroker } from '../support/probe.ts';

const LOGIN = '[by ip] (auth/failed; auth/accepted) [within 1m]';
const ip = '192.0.2.1';
const stateOf = (api, id) => api.call('subscriptions.state', { id });

test('what waits is shown at its node, and goes when it expires', async () => {
  const { api, put, publish, clock } = await testBroker();
  await put('login', LOGIN);
  await publish('auth/failed', { ip });
  await publish('auth/failed', {});
  expect(await stateOf(api, 'login')).toMatchObject({
    keys: [ip],
    counters: { withoutKey: 1 },
    tree: {
      waitingCount: 1,
      waiting: [{ child: '1.1' }],
      waitsFor: [{ key: ip, what: 'auth/accepted', deadline: '2026-01-05T00:01:00.000Z' }],
    },
  });
  clock.advance(60_000);
  expect(await stateOf(api, 'login')).toMatchObject({ keyCount: 0, tree: { waitingCount: 0 } });
});

test('a deadline fires with no event to bring it on', async () => {
  const { put, publish, clock, matches } = await testBroker();
  await put('quiet', 'silence(beat) [for 10s]');
  clock.advance(9_999);
  await publish('beat');
  clock.advance(9_999);
  expect(await matches('quiet')).toEqual([]);
  clock.advance(1);
  expect(await matches('quiet')).toMatchObject([{ time: '2026-01-05T00:00:19.999Z' }]);
});

test('after the computer slept, a silence counts afresh', async () => {
  const { put, publish, clock, matches } = await testBroker();
  await put('quiet', 'silence(beat) [for 10s]');
  await publish('beat');
  clock.jump(3_600_000);
  clock.advance(9_999);
  expect(await matches('quiet')).toEqual([]);
  clock.advance(1);
  expect(await matches('quiet')).toHaveLength(1);
});

test('subscriptions come back after a restart, and a paused one stays paused', async () => {
  const first = await testBroker();
  const xml = '<subscription id="kept">\n  <!-- mine -->\n  <event topic="A"/>\n</subscription>';
  await first.put('kept', xml);
  await first.put('off', 'A');
  await first.api.call('subscriptions.pause', { id: 'off' });
  await first.publish('A');
  const [before] = await first.matches('kept');
  await first.broker.stop();

  const { api, publish, matches } = await testBroker({ dataDir: first.dataDir });
  expect(await api.call('subscriptions.get', { id: 'kept' })).toMatchObject({ xml, state: 'running' });
  await publish('A');
  expect(await api.call('subscriptions.get', { id: 'off' })).toMatchObject({
    state: 'paused',
    counters: { matches: 0 },
  });
  const [old, added] = await matches('kept');
  expect([old, added.id === before.id]).toEqual([before, false]);
});

test('a refused edit leaves the stored subscription running', async () => {
  const { put, publish, matches } = await testBroker();
  await put('login', LOGIN);
  await publish('auth/failed', { ip });
  await expect(put('login', '<subscription><seq></subscription>')).rejects.toMatchObject({
    status: 400,
    extras: { line: 1, column: 20 },
  });
  await expect(put('login', '[id other] A')).rejects.toThrow('Make them the same');
  await publish('auth/accepted', { ip });
  expect(await matches('login')).toHaveLength(1);
});

describe('an edit', () => {
  const OLD = '(repeat(A) [times 2] [within 1m]; B; C) [within 5m]';

  async function halfWay() {
    const started = await testBroker();
    await started.put('s', OLD);
    for (const topic of 'AABA') await started.publish(topic);
    return started;
  }

  test.each([
    ['(repeat(A [as a]) [times 2] [within 1m]; B; C [when v > 1]) [within 9m] ==> Notify E', [], 1],
    [`${OLD} | D`, [], 1],
    ['(repeat(A) [times 2] [within 1m]; B [when v > 1]; C) [within 5m]', ['1 occurrence waiting at <seq> (node 1)'], 0],
    [
      '(repeat(A) [times 3] [within 1m]; B; C) [within 5m]',
      ['1 occurrence waiting at <repeat> (node 1.1)', '1 occurrence waiting at <seq> (node 1)'],
      0,
    ],
    [`[by v] ${OLD}`, ['1 occurrence waiting at <repeat> (node 1.1)', '2 occurrences waiting at <seq> (node 1)'], 0],
  ])('to %s says what it will drop, and keeps the rest', async (text, drops, count) => {
    const { api, put, publish, matches } = await halfWay();
    expect((await api.call('subscriptions.check', { id: 's', text })).drops).toEqual(drops);
    await put('s', text);
    await publish('C', { v: 2 });
    expect(await matches('s')).toHaveLength(count);
  });

  test('does not lift a limit', async () => {
    const { put, publish, matches } = await testBroker();
    for (const condition of ['v > 1', 'v > 0']) {
      await put('s', `A [when ${condition}] ==> Notify { limit [once-per 1h] }`);
      await publish('A', { v: 2 });
    }
    expect(await matches('s')).toHaveLength(1);
  });
});

describe('subscriptions built on matches', () => {
  test('read fields and the key as plain fields, in the same step', async () => {
    const { put, publish, matches } = await testBroker();
    await put(
      'twice',
      '[by key] repeat(hot [when peak > 95]) [times 2] [within 1m] ==> Notify { field [name top] [value max(hot.peak)] }',
    );
    await put('hot', '[by press] temp [when v > 90] ==> Notify hot { field [name peak] [value v] }');
    for (const v of [96, 91, 99]) await publish('temp', { press: 4, v });
    expect(await matches('twice')).toMatchObject([{ key: '4', fields: { top: 99 } }]);
  });

  test('never get their own matches, and cannot form a cycle', async () => {
    const { put, publish, matches } = await testBroker();
    await put('all', '#');
    await publish('A');
    expect(await matches('all')).toHaveLength(1);
    await put('a', '$x ==> Notify $y');
    await put('b', '$y ==> Notify $z');
    await expect(put('c', '$z ==> Notify $x')).rejects.toThrow('c → a → b → c');
    await expect(put('echo', 'matches/+')).rejects.toThrow('echo → all → echo');
  });

  test('make what feeds a durable one durable, for as long as it does', async () => {
    const { api, put } = await testBroker();
    const durable = async () => (await api.call('subscriptions.get', { id: 'up' })).durable;
    await put('up', '[durable false] (A; B) [within 1m]');
    await put('down', 'matches/up');
    expect(await durable()).toBe(true);
    await api.call('subscriptions.delete', { id: 'down' });
    expect(await durable()).toBe(false);
  });
});

describe('the event clock', () => {
  const at = (seconds) => ({ time: `2026-01-04T10:00:${String(seconds).padStart(2, '0')}Z` });

  test('orders stragglers, counts what is too late, and runs on when idle', async () => {
    const { api, put, publish, matches, clock } = await testBroker();
    await put('s', '[clock event] [lateness 5s] [idle 10s] (A; B) [within 1m]');
    await publish('B', at(12));
    await publish('A', at(10));
    await publish('A', at(6));
    await publish('A', { time: '2030-01-01T00:00:00Z' });
    clock.advance(14_999);
    expect(await stateOf(api, 's')).toMatchObject({ counters: { late: 1, matches: 0 } });
    clock.advance(1);
    expect(await matches('s')).toMatchObject([{ time: '2026-01-04T10:00:12.000Z' }]);
  });

  test('finds the time in a body that its protocol did not read', async () => {
    const { put, session, matches } = await probedBroker();
    await put('s', '[clock event] [lateness 0s] A');
    session.publish({ topic: 'A', body: bytes(JSON.stringify(at(7))) });
    expect(await matches('s')).toMatchObject([{ time: '2026-01-04T10:00:07.000Z' }]);
  });

  test('is moved by events on its topics that fail their conditions', async () => {
    const { put, publish, matches } = await testBroker();
    await put('s', '[clock event] [lateness 0s] (A [when v = 1]; !B) [within 5s]');
    await publish('A', { ...at(0), v: 1 });
    await publish('A', { ...at(5), v: 2 });
    expect(await matches('s')).toHaveLength(1);
  });
});

test('a limit of once a day goes by the calendar of its zone', async () => {
  const { put, publish, matches } = await testBroker();
  await put('s', '[clock event] [lateness 0s] A ==> Notify { limit [once-per day] [zone Asia/Seoul] }');
  for (const time of ['01T14:00', '01T14:59', '01T15:00', '02T14:59']) await publish('A', { time: `2026-01-${time}Z` });
  expect((await matches('s')).map(({ time }) => time.slice(8, 16))).toEqual(['01T14:00', '01T15:00']);
});

test('lookup tables are imported, edited and kept', async () => {
  const first = await testBroker();
  await first.request('PUT', '/api/tables/limits', '\uFEFFDevice;Max\r\np1;90,5\r\np2;50\r\n');
  await first.put('s', "temp [when v > lookup('limits', device, 'max')]");
  await first.api.call('tables.edit', { name: 'limits', put: [['p3', 10]], delete: ['p2'] });
  await expect(first.api.call('tables.edit', { name: 'limits', put: [['p4']] })).rejects.toThrow(
    'The row "p4" has 1 cell, not 2',
  );
  await expect(first.api.call('tables.import', { name: 'limits', text: 'machine,max\nx,1\nx,2' })).rejects.toThrow(
    'Row 2 has the key "x"',
  );
  await expect(first.api.call('tables.import', { name: 'limits', text: 'a,max\n,1\n,2' })).rejects.toThrow(
    'nothing in the first column, "a"',
  );
  await first.broker.stop();

  const { publish, matches } = await testBroker({ dataDir: first.dataDir });
  for (const [device, v] of [
    ['p1', 90.4],
    ['p1', 90.6],
    ['p2', 99],
    ['p3', 11],
  ])
    await publish('temp', { device, v });
  expect((await matches('s')).map(({ events }) => events[0].data.v)).toEqual([90.6, 11]);
});

test('xpath is a further condition on an XML body', async () => {
  const { put, request, matches } = await testBroker();
  await put('s', 'orders [xpath sum(//item/@price) > 50]');
  const bodies = [
    '<o><item price="30"/><item price="21"/></o>',
    '<o><item price="50"/></o>',
    '{"price": 99}',
    '<o><item price="99"/>',
    '<!DOCTYPE o><o><item price="99"/></o>',
  ];
  for (const body of bodies) await request('POST', '/events/orders', body, { 'content-type': 'application/x-unknown' });
  expect(await matches('s')).toHaveLength(1);
});

test('a desktop notice is published for a <send>', async () => {
  const { api, put, publish } = await testBroker();
  await put('hot', 'A ==> Notify { field [name v] [value v], send [to desktop] }');
  await publish('A', { v: 3 });
  await expect
    .poll(async () => (await api.call('events.list', { topic: '$tocsin/desktop' })).events[0]?.preview)
    .toContain('v: 3');
});

test.for(['tree', 'automaton'])('under %s, looking at a paused subscription takes nothing from it', async (id) => {
  const { api, put, publish, clock, matches } = await testBroker();
  await api.call('services.activate', { kind: 'detector', id });
  await put('login', LOGIN);
  await publish('auth/failed', { ip });
  await api.call('subscriptions.pause', { id: 'login' });
  clock.advance(120_000);
  expect(await stateOf(api, 'login')).toMatchObject({ keys: [ip] });
  await put('login', LOGIN.replace('1m', '1h'));
  await api.call('subscriptions.resume', { id: 'login' });
  await publish('auth/accepted', { ip });
  expect(await matches('login')).toHaveLength(1);
});
