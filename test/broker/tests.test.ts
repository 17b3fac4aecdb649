import { expect, test } from 'vitest';
import { folderWith, tocsinHere } from '../cli/tocsin.ts';
import { timeOf } from '../support/backtest.ts';
import { testBroker } from '../support/broker.ts';
import { cases } from '../support/cases.ts';

const failures = ({ results }) => results.flatMap((each) => each.failures);

test('each match and the last event of some worked cases become tests that pass', async () => {
  const { api, clock, put, publish, matches } = await testBroker();
  let count = 0;
  for (const { name, subscription, events, until } of cases.filter((_, n) => n % 4 === 0)) {
    if (/clock=|time=/.test(subscription) || events.length > 20) continue;
    const text = subscription.replace(/<subscription id="[\w-]+"/, '<subscription');
    const rows = events.toSorted((a, b) => timeOf(a.time) - timeOf(b.time));
    // The broker's clock beats each second, so a long case would take long.
    if (timeOf(until ?? rows.at(-1).time) - timeOf(rows[0].time) > 600_000) continue;
    const shift = clock.now() - timeOf(rows[0].time);
    await put('s', text);
    for (const { time, ...row } of rows) {
      clock.advance(timeOf(time) + shift - clock.now());
      await publish(row.topic, row);
    }
    clock.advance(until ? timeOf(until) + shift - clock.now() : 0);
    const found = await matches('s');
    for (const { id } of [...found, rows.at(-1)])
      await api
        .call('tests.capture', { id: 's', event: id })
        .catch((error) => expect.soft(error, `${name} ${id}`).toBeUndefined());
    const outcome = await api.call('tests.run', { text, tests: (await api.call('tests.get', { id: 's' })).text });
    expect(failures(outcome), name).toEqual([]);
    count += outcome.results.length;
    await api.call('subscriptions.delete', { id: 's' });
  }
  expect(count).toBeGreaterThan(15);
});

test("a kept test has only its key's events and the rows that they read, and runs with no broker", async () => {
  const { api, clock, put, publish, matches } = await testBroker();
  await api.call('tables.put', {
    name: 'limits',
    columns: ['k', 'max'],
    rows: [
      ['a', 1],
      ['b', 5],
      ['c', 5],
    ],
  });
  await put('up', '[by k] A ==> Notify { field [name v] [value v] }');
  const text =
    "[id s] [by key] (matches/up [when v > lookup('limits', key, 'max')]; B [by k]) [within 1m] ==> Notify { publish [topic off/{{ key }}] \"OFF\" }";
  await put('s', text);
  await api.call('tests.put', {
    id: 's',
    text: '# Ours\ntests:\n  - { name: calm, events: [], matches: [] } # stays\n',
  });
  for (const [topic, k, v] of [
    ['A', 'b', 2],
    ['A', 'b', 6],
    ['A', 'a', 9],
    ['B', 'b', 0],
  ]) {
    clock.advance(1500);
    await publish(topic, { k, v });
  }
  const kept = await api.call('tests.capture', { id: 's', match: (await matches('s'))[0].id });
  expect(kept.text).toMatch(/^# Ours\ntests:\n.*# stays\n {2}- name: the match for b at 2026-01-05T00:00:06.000Z\n/);
  expect(kept.text).toMatch(
    /limits:\n +- \{ k: b, max: "5" \}\n +events:\n.*at: 0s, topic: matches\/up.*\n.*at: 3s, topic: B.*\n +until: 3s\n/,
  );
  expect(kept.text).toContain('- { at: 3s, key: b, actions: [ { publish: off/b, body: OFF } ] }');
  const cwd = folderWith({ 's.xml': (await api.call('subscriptions.get', { id: 's' })).xml, 's.test.yaml': kept.text });
  expect((await tocsinHere(['test'], { cwd })).stdout).toContain('2 passed, 0 failed');
  const edited = await api.call('tests.run', { text: text.replace('1m', '2s'), tests: kept.text });
  expect(failures(edited)).toMatchObject([
    { message: 'This match did not come.', why: expect.arrayContaining([expect.stringContaining('expired')]) },
  ]);
  expect(edited.unreached).toMatchObject([{ label: '<seq>' }]);
});

test('a match that the subscription would no longer make is refused as a test', async () => {
  const { api, put, publish, matches } = await testBroker();
  await put('s', 'A [when v > 1]');
  await publish('A', { v: 2 });
  const [{ id }] = await matches('s');
  await put('s', 'A [when v > 5]');
  await expect(api.call('tests.capture', { id: 's', match: id })).rejects.toThrow('earlier version');
  expect(await api.call('tests.get', { id: 's' })).toEqual({ text: '', revision: null });
});

test('tests outlive a restart and an edit, stay closed to those who may not read their events, and go with their subscription', async () => {
  const first = await testBroker();
  await first.put('s', 'hr/pay');
  const { revision } = await first.api.call('tests.put', { id: 's', text: 'secret', ifRevision: null });
  await expect(first.api.call('tests.put', { id: 's', text: 'other', ifRevision: null })).rejects.toThrow(
    'exists already',
  );
  await first.put('s', 'plant/temp');
  await first.api.call('accounts.put', { name: 'fitter', role: 'analyst', subscribe: ['plant/#'] });
  await first.broker.stop();
  const { api, broker, put } = await testBroker({ dataDir: first.dataDir });
  expect(await api.call('tests.get', { id: 's' })).toEqual({ text: 'secret', revision });
  const fitter = broker.api.as({ name: 'fitter', role: 'analyst' });
  await expect(fitter.call('tests.get', { id: 's' })).rejects.toThrow('may not read');
  await expect(fitter.call('tests.put', { id: 's', text: '' })).rejects.toThrow('may not read');
  await api.call('subscriptions.delete', { id: 's' });
  await put('s', 'plant/temp');
  expect(await fitter.call('tests.get', { id: 's' })).toEqual({ text: '', revision: null });
});

test('the broker reads no file that a test names, and refuses a test that would never end', async () => {
  const { api } = await testBroker();
  const run = (text, rest) => api.call('tests.run', { text, tests: `tests: [{ name: a, matches: [], ${rest} }]` });
  await expect(run('A', 'file: package.json')).rejects.toThrow('does not read the files');
  await expect(run('A', 'events: [], tables: { t: package.json }')).rejects.toThrow('does not read the files');
  await expect(
    run('window(A) [over 100d] [every 1ms] [when count(*) > 0]', 'events: [{ topic: A }], until: 100d'),
  ).rejects.toThrow('over 10000 matches');
});
