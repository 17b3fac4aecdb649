import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { folderWith, jsonLines, tocsin } from '../cli/tocsin.ts';
import { testBroker } from '../support/broker.ts';

const ORDER = '[by shop] (placed [as order] [when price > 50]; paid) [within 10m]';
const MINUTE = 60_000;

const upload = async (api, name, body, id?) =>
  (await api.call('files.upload', { name, id, base64: Buffer.from(body).toString('base64') })).id;
async function open(api, name, body, choices = {}) {
  const id = await upload(api, name, body);
  return { id, ...(await api.call('files.events', { id, choices })) };
}
const brief = ({ time, key }) => [time, key];

describe('a backtest of history', () => {
  test.each([
    ORDER,
    '[by shop] silence(placed) [for 3m]',
    '[by shop] [clock event] [lateness 2m] (placed; paid) [within 10m]',
    '[by shop] (placed; !paid) [within 5m] ==> Notify { limit [once-per 20m] }',
  ])('gives the matches that %s gave live, and leaves no trace', async (text) => {
    const { api, put, publish, matches, clock } = await testBroker();
    await put('live', text);
    for (let n = 0; n < 60; n++) {
      const time = new Date(clock.now() - (n % 4) * 20_000).toISOString();
      await publish(n % 3 === 2 && n % 5 ? 'paid' : 'placed', { shop: `shop-${n % 4}`, price: 40 + (n % 7) * 5, time });
      clock.advance(((n % 5) * MINUTE) / 2);
    }
    clock.advance(60 * MINUTE);
    const live = await matches('live');
    const { newest } = await api.call('events.list', {});
    const result = await api.call('backtests.run', { text });
    expect(live.length).toBeGreaterThan(3);
    expect(result.matches.map(brief)).toEqual(live.map(brief));
    expect(result.timeline.matches.reduce((sum, [, count]) => sum + count, 0)).toBe(live.length);
    expect(await api.call('events.list', {})).toMatchObject({ newest });
  });

  test('is stepped through in any order, and says what became of each event', async () => {
    const { api, publish, clock } = await testBroker();
    for (const [topic, data, minutes] of [
      ['placed', { id: 'e1', shop: 'a', price: 60 }, 11],
      ['placed', { id: 'e2', shop: 'b', price: 70 }, 1],
      ['paid', { id: 'e3', shop: 'b' }, 1],
    ]) {
      await publish(topic, data);
      clock.advance(minutes * MINUTE);
    }
    const { id, matches, occurred } = await api.call('backtests.run', { text: ORDER });
    expect({ matches, occurred }).toMatchObject({ matches: [{ step: 2 }], occurred: { 1: 1, 1.1: 2, 1.2: 1 } });
    await publish('paid', { shop: 'a' });

    const steps = [];
    for (const step of [0, 1, 2, 3]) steps.push(await api.call('backtests.step', { id, step }));
    expect(steps[0].tree.waitsFor).toMatchObject([{ key: 'a', what: 'paid' }]);
    expect(steps[1].told[0]).toMatchObject({ event: 'e1', own: false, text: 'it waited 10m for paid, then expired' });
    expect(steps[2].matches[0].places).toMatchObject([
      { aliases: ['order', 'placed'], event: { id: 'e2' } },
      { node: '1.2' },
    ]);
    expect(steps[3]).toMatchObject({ event: undefined, told: [] });
    expect(await Promise.all([2, 0, 3, 1].map((step) => api.call('backtests.step', { id, step })))).toEqual(
      [2, 0, 3, 1].map((step) => steps[step]),
    );
    expect(await api.call('backtests.step', { id, time: Date.parse(steps[1].now) - 5 })).toEqual(steps[1]);
    expect((await api.call('backtests.why', { id, step: 0 })).steps.map(({ outcome }) => outcome)).toEqual([
      'passed',
      'waiting',
      'ended',
    ]);
    await expect(api.call('backtests.step', { id, step: 4 })).rejects.toThrow('the backtest has 3');

    clock.advance(31 * MINUTE);
    await expect(api.call('backtests.step', { id })).rejects.toThrow('Run it again');
  });

  test('reaches past a restart, hints at slips, and keeps to the rights of its caller', async () => {
    const first = await testBroker();
    await first.publish('placed', { shop: 'a', price: 60 });
    await first.broker.stop();
    const { api, broker, publish } = await testBroker({ dataDir: first.dataDir, clock: first.clock });
    await publish('paid', { shop: 'a' });
    const { id, matches, notes } = await api.call('backtests.run', { text: ORDER });
    expect([matches.length, notes]).toEqual([1, []]);
    expect((await api.call('backtests.run', { text: 'paid [when shpo = 1] | gone' })).notes).toEqual([
      'History holds nothing on gone.',
      'No event has the field "shpo", so it is NULL. Did you mean "shop"?',
    ]);
    await expect(api.call('backtests.run', { text: 'paid [when' })).rejects.toMatchObject({ status: 400 });

    await api.call('accounts.put', { name: 'user-1', role: 'analyst', subscribe: ['paid'] });
    const user = broker.api.as({ name: 'user-1', role: 'analyst' });
    await expect(user.call('backtests.run', { text: ORDER })).rejects.toMatchObject({ status: 403 });
    await expect(user.call('backtests.step', { id })).rejects.toMatchObject({ status: 404 });
    const [{ fields }] = await user.call('fields.list', { topics: ['#'] });
    expect(fields.map(({ name }) => name)).toEqual(['shop']);
  });
});

describe('a backtest of a file', () => {
  test('gives what the command line gives, and a timeline that keeps each peak', async () => {
    const { api } = await testBroker();
    const valueAt = (n) => (n % 701 === 350 ? 99 : 60 + (n % 9));
    const rows = Array.from({ length: 4000 }, (_, n) => `${1_767_600_000 + (n ^ 1)};m${n % 2};${valueAt(n)},5`);
    const csv = ['Export', 'Time;Machine;Value', ...rows, 'soon;m0;1'].join('\r\n');
    const text = '[by machine] state(temp) [when value > 90]';
    const packed = gzipSync(csv);
    const id = await upload(
      api,
      'temp.csv.gz',
      packed.subarray(100),
      await upload(api, 'temp.csv.gz', packed.subarray(0, 100)),
    );
    await expect(api.call('backtests.run', { text, file: id })).rejects.toThrow('have not been read');
    const read = await api.call('files.events', { id });
    expect(read).toMatchObject({ count: 4000, leftOut: 1, topics: [{ topic: 'temp' }] });
    expect(read.remarks.join()).not.toContain('--');

    const { matches, timeline } = await api.call('backtests.run', { text, file: id });
    const { stdout } = await tocsin(['backtest', text, 'temp.csv'], { cwd: folderWith({ 'temp.csv': csv }) });
    expect(matches.map(brief)).toEqual(jsonLines(stdout).map(brief));
    expect(timeline.series.map(({ name }) => name).sort()).toEqual(['m0', 'm1']);
    const points = timeline.series.flatMap((series) => series.points);
    expect(points.length).toBeLessThan(4000);
    expect(
      points
        .filter(([, value]) => value > 90)
        .map(([time]) => time)
        .sort(),
    ).toEqual(matches.map(({ time }) => Date.parse(time)));
    const [{ fields }] = await api.call('fields.list', { topics: ['temp'], file: id });
    expect(fields.slice(1)).toMatchObject([
      { name: 'Machine', distinct: 2 },
      { type: 'number', spread: { min: 60.5 } },
    ]);
  });

  test('asks for the choice that decides an ambiguous file', async () => {
    const { api } = await testBroker();
    for (const [name, body, choice, answers, answer, time] of [
      ['a.csv', 'time,v\n01/02/2026,1', 'dateOrder', ['dmy', 'mdy'], 'mdy', '2026-01-02'],
      ['a.csv', 'time;v\n2026-01-05;1.234', 'decimal', ['point', 'comma'], 'comma', '2026-01-05'],
      ['a.csv', 'time,v\n46027,1', 'timeFormat', ['serial', 'seconds'], 'serial', '2026-01-05'],
      [
        'a.json',
        '{"data":[{"v":1,"at":"2026-01-02","due":"2026-02-03"}]}',
        'time',
        ['v', 'at', 'due'],
        'due',
        '2026-02-03',
      ],
      ['a.csv', 'time,v\n00:00,1', 'date', [], '2026-01-02', '2026-01-02'],
      ['a+b.csv', 'time,v\n2026-01-05,1', 'topic', [], 'a', '2026-01-05'],
    ]) {
      const { id, question } = await open(api, name, body);
      expect(question).toEqual({ choice, answers, text: expect.stringMatching(/^a[^-]*hoose the [\w ]+\.$/) });
      expect(await api.call('files.events', { id, choices: { [choice]: answer } })).toMatchObject({ count: 1 });
      expect((await api.call('backtests.run', { text: 'a', file: id })).matches[0].time).toContain(time);
    }
    expect((await open(api, 'plant.xlsx', readFileSync('test/fixtures/plant.xlsx'))).count).toBeGreaterThan(0);
    await expect(open(api, 'a.csv', 'time\n1', { zone: 'Mars' })).rejects.toThrow('"Mars" is no zone');
  });

  test('stops at its limits, and when its caller leaves', async () => {
    const { api, publish } = await testBroker();
    await expect(upload(api, 'big.csv', Buffer.alloc(32 * 2 ** 20 + 1))).rejects.toThrow('32 MiB at most');
    await expect(open(api, 'many.jsonl', '{"time":1767600000}\n'.repeat(200_001))).rejects.toThrow(
      'over 200,000 records',
    );
    await expect(open(api, 'a.gz', gzipSync(`{"time":1,"pad":"${'x'.repeat(2 ** 20)}"}\n`.repeat(33)))).rejects.toThrow(
      'more than 32 MiB',
    );

    // Some 86 million deadlines lie before the last of these.
    const { id: file } = await open(api, 'a.csv', 'time\n2026-01-05\n2026-01-05 23:59\n2026-01-07');
    const caller = new AbortController();
    const running = api.call(
      'backtests.run',
      { text: 'window(a) [over 1d] [every 1ms] [when count(*) > 0]', file },
      caller.signal,
    );
    await new Promise(setImmediate);
    await publish('meanwhile');
    caller.abort();
    await expect(running).rejects.toThrow('aborted');

    for (let count = 0; count < 3; count++) await upload(api, 'other.csv', '');
    await expect(api.call('files.events', { id: file })).rejects.toThrow('no longer holds that file');
  });
});

test('a table and a subscription are read however they were saved', async () => {
  const { api } = await testBroker();
  const id = await upload(api, 'limits.csv', Buffer.from("\uFEFFdevice\tmax\r\n'=oven\t250\r\n", 'utf16le'));
  const { rowCount, ...table } = (await api.call('files.table', { id })).table;
  expect(rowCount).toBe(1);
  expect(table).toEqual({ columns: ['device', 'max'], rows: [['=oven', '250']] });
  await api.call('tables.put', { name: 'limits', ...table });
  await expect(api.call('tables.put', { name: 'limits', ...table, rows: [['a']] })).rejects.toThrow('has 1 cell');
  expect(await api.call('tables.get', { name: 'limits' })).toEqual({ ...table, revision: expect.any(String) });
  expect(
    await api.call('files.text', { id: await upload(api, 'a.xml', Buffer.from('\uFEFFé; b\r\n', 'utf16le')) }),
  ).toEqual({ text: 'é; b\n', remarks: [] });
});

test('the last fifty versions of a subscription outlive a restart, and go with it', async () => {
  const first = await testBroker();
  await Promise.all(Array.from({ length: 55 }, (_, n) => first.put('s', `a [when v = ${n}]`)));
  await first.put('s', 'a [when v = 54]');
  await first.api.call('subscriptions.pause', { id: 's' });
  await first.broker.stop();
  const { api, put } = await testBroker({ dataDir: first.dataDir });
  const listed = async () =>
    (await api.call('versions.list', { id: 's' })).map(({ xml }) => Number(/v = (\d+)/.exec(xml)[1]));
  expect(await listed()).toEqual(Array.from({ length: 51 }, (_, n) => 54 - n));
  await api.call('subscriptions.delete', { id: 's' });
  await put('s', 'a [when v = 99]');
  expect(await listed()).toEqual([99]);
});

test('automata are given only while that detector runs the subscription', async () => {
  const { api, put } = await testBroker();
  await put('s', ORDER);
  expect((await api.call('automata.list', { id: 's' }))[0].transitions).toMatchObject([
    { from: ['start'], to: 's1', child: '1.1' },
    { from: ['s1'], to: 'accept', on: 'r2 = paid' },
  ]);
  await api.call('services.activate', { kind: 'detector', id: 'detector.tree' });
  expect(await api.call('automata.list', { id: 's' })).toEqual([]);
});

test('a large table comes from a file in pages', async () => {
  const { api } = await testBroker();
  const all = Array.from({ length: 3000 }, (_row, n) => [`d${n}`, `${n}`]);
  const id = await upload(api, 'limits.csv', ['device,max', ...all].join('\n'));
  await expect(api.call('files.rows', { id })).rejects.toThrow('Read it first');
  const { rows, rowCount } = (await api.call('files.table', { id })).table;
  expect([rows.length, rowCount]).toEqual([2500, 3000]);
  expect([...rows, ...(await api.call('files.rows', { id, from: rows.length })).rows].join()).toBe(all.join());
});
