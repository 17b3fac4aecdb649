/** What a subscription makes of readings that are missing, late, retained or unreadable, and of time that it did not see. */
import { describe, expect, test } from 'vitest';
import { joiner, take } from '../client/rig.ts';
import { START, testBroker } from '../support/broker.ts';
import { connectMqtt } from '../support/mqtt.ts';

const HOT = '[by $topic] state(temp/+) [when value > 90] ==> Notify [cleared true]';

async function start(options = {}) {
  const started = await testBroker(options);
  const { api, matches } = started;
  return {
    ...started,
    send: (topic, body, more = {}) => api.call('events.publish', { topic, body: String(body), ...more }),
    told: async (id) =>
      (await matches(id)).map(({ events, cleared }) => `${cleared ? 'clear ' : ''}${events.at(-1)?.data}`),
    times: async (id) => (await matches(id)).map(({ time }) => (Date.parse(time) - START) / 1000),
    skipped: async (id) => (await api.call('subscriptions.get', { id })).skipped,
    pause: (id) => api.call('subscriptions.pause', { id }),
    resume: (id) => api.call('subscriptions.resume', { id }),
  };
}

test('readings that are unknown give one alert, and show on the subscription', async () => {
  const { put, send, told, skipped } = await start();
  await put('hot', HOT);
  for (const body of [95, 96, 'unavailable', 97, null, 'nan', 95]) await send('temp/a', body);
  expect(await told('hot')).toEqual(['95']);
  expect(await skipped('hot')).toMatchObject([
    { kind: 'unknown', count: 3, topic: 'temp/a', cause: expect.stringContaining("value was 'unavailable'") },
  ]);
});

test('a word is not above a limit from a table, and a number in quotes is ordered as a number beside it', async () => {
  const { api, put, send, told } = await start();
  await api.call('tables.put', { name: 'limits', columns: ['key', 'max'], rows: [['a', 70]] });
  await put('over', "temp/+ [when value > lookup('limits', level(2), 'max')]");
  for (const body of ['unavailable', '"8"', '"100"', 71, 69]) await send('temp/a', body);
  expect(await told('over')).toEqual(['100', '71']);
});

test('typed cells match as their author meant, or are refused', async () => {
  const { api, put, send, told } = await start();
  const rows = [
    ['a ', ' 80,5', '5 kg'],
    ['b', '1.200,5', '$3'],
  ];
  await api.call('tables.put', { name: 'limits', columns: ['key', 'max ', 'label'], rows });
  const edit = (max) => api.call('tables.edit', { name: 'limits', put: [[' c', max, '']] });
  await expect(edit('1,200')).rejects.toThrow(
    'row "c" and the column "max", "1,200" would not compare as a number. Write 1200 or 1.200.',
  );
  await expect(edit('80 °C')).rejects.toThrow('Write 80.');
  await edit('7,25');
  expect((await api.call('tables.get', { name: 'limits' })).rows).toEqual([
    ['a', '80.5', '5 kg'],
    ['b', '1200.5', '$3'],
    ['c', '7.25', ''],
  ]);
  await put('over', "temp/+ [when value > lookup('limits', level(2), 'max')]");
  for (const [key, value] of [
    ['a', 80],
    ['a', 81],
    ['b', 1200],
    ['c', 8],
  ])
    await send(`temp/${key}`, value);
  expect(await told('over')).toEqual(['81', '8']);
});

test('a body that xpath gives up on shows on the subscription', async () => {
  const { put, send, told, skipped } = await start();
  await put('dear', 'orders [xpath //item[@price > 50]]');
  await put('twice', 'orders [xpath //item[count(following-sibling::item) < 0]]');
  await send('orders', `<order>${'<item price="60"/>'.repeat(6600)}</order>`);
  expect(await told('dear')).toHaveLength(1);
  expect(await skipped('twice')).toMatchObject([
    { kind: 'untested', count: 1, cause: expect.stringContaining('xpath') },
  ]);
});

test('a byte that is not UTF-8 costs only its own field', async () => {
  const { api, put, matches } = await start();
  await put('hot', 'temp/a [when value > 90]');
  const body = Buffer.from('{"room":"K\xfcche","value":95}', 'latin1');
  await api.call('events.publish', { topic: 'temp/a', body: body.toString('base64'), bodyEncoding: 'base64' });
  expect(await matches('hot')).toMatchObject([{ events: [{ data: { room: 'K\uFFFDche', value: 95 } }] }]);
});

test('large events count for what their fields take, and a window keeps only the fields that are read', async () => {
  const { api, put, send, matches } = await start({ limits: { maxWaitingBytes: 2 ** 20 } });
  await put('pair', '(A [when k >= 0]; B) [within 1h]');
  await put('many', 'window(A) [over 1h] [when count(*) >= 40] ==> Notify { field [name total] [value sum(K)] }');
  for (let k = 1; k <= 40; k++) await send('A', JSON.stringify({ k, parts: Array(3000).fill({}) }));
  const dropped = async (id) => (await api.call('subscriptions.get', { id })).counters.droppedOccurrences;
  expect([(await dropped('pair')) > 30, await dropped('many')]).toEqual([true, 0]);
  expect(await matches('many')).toMatchObject([
    { fields: { total: 820 }, events: [{ data: { parts: { length: 3000 } } }] },
  ]);
});

describe('retained values', () => {
  const retained = { retained: true };

  test('begin a new state and a new change, and no other node', async () => {
    const { put, send, told } = await start();
    await send('temp/a', 95, retained);
    await send('temp/b', 20, retained);
    await send('temp/c', 99);
    await put('hot', HOT);
    await put('changed', 'change(temp/b) [of value]');
    await put('plain', 'temp/+');
    await send('temp/b', 21);
    expect([await told('hot'), await told('changed'), await told('plain')]).toEqual([['95'], ['21'], ['21']]);
  });

  test('are read again by a state whose test was edited, but not by one that has seen them', async () => {
    const { put, send, told, clock } = await start();
    await put('hot', HOT);
    await send('temp/a', 95, retained);
    await send('temp/a', 70);
    await send('temp/b', 85, retained);
    clock.advance(1000);
    await put('hot', `${HOT} [ttl 1h]`);
    expect(await told('hot')).toEqual(['95', 'clear 70']);
    await send('temp/a', 70, retained);
    await put('hot', HOT.replace('90', '80'));
    expect(await told('hot')).toEqual(['95', 'clear 70', '85']);
  });

  test('that came in a pause are read on resuming, before a wait can end', async () => {
    const { put, send, told, clock, pause, resume } = await start();
    await put('hot', HOT.replace('[when', '[for 1m] [when'));
    await send('temp/a', 95, retained);
    clock.advance(1000);
    await pause('hot');
    await send('temp/a', 70, retained);
    await send('temp/b', 96, retained);
    clock.advance(120_000);
    await resume('hot');
    expect(await told('hot')).toEqual([]);
    clock.advance(60_000);
    expect(await told('hot')).toEqual(['96']);
  });

  test('are read after a restart only by a subscription that has forgotten', async () => {
    const before = await start();
    await before.put('forgets', `[durable false] ${HOT}`);
    await before.put('remembers', HOT);
    await before.send('temp/a', 95, retained);
    await before.broker.stop();
    const { told, send } = await start({ dataDir: before.dataDir, clock: before.clock });
    await send('temp/a', 70);
    await expect.poll(() => told('remembers')).toEqual(['95', 'clear 70']);
    expect(await told('forgets')).toEqual(['95', '95', 'clear 70']);
  });

  test('begin a state on the event clock, and one that runs at a subscriber', async () => {
    const started = await start();
    await started.send('temp/a', 95, retained);
    started.clock.advance(3_600_000);
    await started.put('hot', `[clock event] [lateness 0s] ${HOT}`);
    expect(await started.times('hot')).toEqual([3600]);
    const feed = await (await joiner(started)()).subscribe(HOT, { at: 'subscriber' });
    expect(await take(feed, 1)).toMatchObject([{ key: 'temp/a' }]);
  });
});

describe('the event clock', () => {
  const at = (seconds) => JSON.stringify({ time: new Date(START + seconds * 1000).toISOString(), n: seconds });

  test('waits 5 s, and names the source of what is later with the lateness that would have served', async () => {
    const { put, broker, clock, matches, skipped } = await start();
    await put('all', '[clock event] A');
    clock.advance(100_000);
    const client = await connectMqtt(broker, { clientId: 'oven' });
    for (const seconds of [50, 49.95, 60, 47.5, 52, 70]) await client.publishAsync('A', at(seconds), { qos: 1 });
    expect((await matches('all')).map(({ events }) => events[0].data.n)).toEqual([49.95, 50, 60]);
    expect(await skipped('all')).toMatchObject([{ kind: 'late', source: 'mqtt:oven', count: 2, lateness: '13s' }]);
  });

  test.each([
    ['are lost', [], []],
    ['were kept', [20, 30], [90]],
  ])('counts a gap toward a silence only if the events of that time %s', async (_name, kept, expected) => {
    const { put, send, clock, times } = await start();
    await put('quiet', '[clock event] silence(A) [for 1m]');
    for (const seconds of [0, 10]) {
      clock.advance(START + seconds * 1000 - clock.now());
      await send('A', at(seconds));
    }
    clock.jump(590_000);
    for (const seconds of [...kept, 600]) await send('A', at(seconds));
    expect(await times('quiet')).toEqual(expected);
  });
});

describe('time that it did not see', () => {
  test('does not count toward a silence while the broker is down or asleep, and the time before does', async () => {
    const before = await start();
    await before.put('quiet', '[durable true] silence(A) [for 100s]');
    await before.send('A', 1);
    before.clock.advance(40_000);
    await before.broker.stop();
    before.clock.jump(1_000_000);
    const { clock, times } = await start({ dataDir: before.dataDir, clock: before.clock });
    clock.advance(30_000);
    clock.jump(1_000_000);
    clock.advance(200_000);
    await expect.poll(() => times('quiet')).toEqual([2100]);
  });

  test.each([
    ['a match that was held for a last <not>', '(A; !B) [within 1m]'],
    ['what waits before a <not>', '(A; !B; C) [within 1h]'],
    ['an open <xor>', 'xor(A, B) [within 1m]'],
    ['a test of a <window>', 'window(A) [over 1m] [every 1m] [when count(*) = 1]'],
    ['the same on the event clock', '[clock event] [idle 1s] (A; !B) [within 1m]'],
  ])('after a pause does not report %s', async (_name, text) => {
    const { put, send, clock, times, pause, resume } = await start();
    for (const id of ['paused', 'running']) await put(id, text);
    await send('A', 1);
    await pause('paused');
    clock.advance(120_000);
    await resume('paused');
    await send('C', 1);
    clock.advance(120_000);
    expect([(await times('paused')).length, (await times('running')).length]).toEqual([0, 1]);
  });
});

test('a condition that gives up shows on the subscription that has it, and on no other', async () => {
  const { put, send, skipped, api } = await start();
  await put('regex', 'A [when matches(text, pattern)]');
  await put('guard', 'A; A ==> Notify [when cidr(ip, range)]');
  await put('table', "A [when lookup('nowhere', ip, 'x') = 1]");
  await put('plain', 'A [when v > 1]');
  await put('all', 'A');
  const body = JSON.stringify({ text: 'a', pattern: '(', ip: '10.0.0.1', range: 'lan' });
  for (const each of [body, body]) await send('A', each);
  const causes = async (id) => (await skipped(id)).map(({ count, cause }) => `${count}: ${cause}`);
  expect(await causes('regex')).toEqual([expect.stringMatching(/^2: matches\(text, pattern\) gave up: .*RE2/)]);
  expect(await causes('guard')).toEqual([expect.stringMatching(/^1: cidr\(ip, range\) gave up/)]);
  expect(await causes('table')).toEqual([expect.stringMatching(/^2: .*no such table/)]);
  expect(await causes('plain')).toEqual([]);
  await send('A', '{"v": 5 "w": 1}');
  expect(await causes('plain')).toEqual([expect.stringMatching(/^1: The JSON cannot be read at line 1, column 9/)]);
  expect(await causes('all')).toEqual([]);
  expect((await api.call('subscriptions.get', { id: 'plain' })).counters.untested).toBe(1);
});

describe('what could never work is refused, with the mend', () => {
  test.each([
    ['repeat(A [as a] [when v > a.v]) [times 3]', /a\.v and v read the same event.*prev\(v\) in a <run>/],
    ['repeat(A [as a]) [times 3] [when abs(v - a.v) > 5]', /compares a value with itself/],
    ['repeat(A [as a]) [times 3] [when v > last(a.v)]', /compares a value with itself/],
    ['repeat(A [as a]) [times 3] [when v > max(a.v)]', /compares a value with itself/],
    ['state(A) [when v > A.v]', /compares a value with itself/],
    ['(A; B [as b]) [within 1m] [when $time - b.$time > 5]', /compares a value with itself/],
    ['A ==> Notify "alerts/{key}"', /nothing fills in "\{key\}".*field key/],
    ['A ==> Notify "alerts/{{ key }}"', /nothing fills in/],
    ['"plant/{machine}/temp"', /Write \+ there, and by="level\(2\)"/],
    ['A [when items[*].price > 50]', /this is a list.*any\(items, price > 50\)/],
    ["A [when items[*].sku = 'a']", /this is a list/],
    ["A [when 'a' IN (items[*].sku)]", /this is a list/],
    ["A [when items[*].sku LIKE 'a%']", /this is a list/],
    ['A [when sum(items[*].price * items[*].count) > 5]', /this is a list/],
    ['state(A) [when rate(v) > 5] [for 5m]', /rate\(v\) is always NULL. Use a <window>/],
    ['"plant/*"', /write \+ for one level/],
    ['(A; B) [within 1m] ==> Notify [cleared true]', /<seq> never ends/],
    ['repeat(A) [times 2] ==> Notify [cleared true]', /<repeat> never ends/],
    ["A [when extract(line, 'a(b)', 2) = 'b']", /no group 2/],
  ])('%s', async (text, message) => {
    const { put } = await start();
    await expect(put('wrong', text)).rejects.toThrow(message);
  });

  test.each([
    'A [as a] [when a.v > 5 AND w > 1]',
    'A [as a]; A [as b] [when v > a.v]',
    'window(A [as a]) [over 1m] [when v >= max(a.v)]',
    'A [as a]; A [as a] [when v > a.v]',
    'window(A [as a]) [over 1m] [when v > avg(a.v)]',
    'change(A) [of v] [when last(v) > first(v)]',
  ])('but not %s', async (text) => {
    const { put } = await start();
    expect(await put('right', text)).toMatchObject({ state: 'running' });
  });

  test('a change to a table that a subscription could no longer read', async () => {
    const { api, put } = await start();
    const store = (...columns) => api.call('tables.put', { name: 't', columns, rows: [columns.map(() => '1')] });
    await store('machine', 'max', 'note');
    await put('over', "A [when v > lookup('t', m, 'Max')]");
    await expect(store('machine', 'limit', 'note')).rejects.toThrow(/subscription over reads the column "max"/);
    await expect(store('note', 'machine', 'max')).rejects.toThrow(/no longer its first column/);
    await expect(api.call('tables.import', { name: 't', text: 'machine,note\na,b\n' })).rejects.toThrow(/"max"/);
    await expect(api.call('tables.delete', { name: 't' })).rejects.toThrow(/over reads the table "t"/);
    expect(await store('id', 'MAX')).toMatchObject({ columns: ['id', 'MAX'] });
    await api.call('subscriptions.delete', { id: 'over' });
    await api.call('offers.put', { number: 7, title: 'Offer', when: "v > lookup('t', key, 'max')" });
    await expect(api.call('tables.delete', { name: 't' })).rejects.toThrow(/offer 7 reads the table/);
  });
});
