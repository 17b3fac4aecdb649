import { DatabaseSync } from '@photostructure/sqlite';
import { cpSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ManualClock } from '../../sdk/internal.ts';
import { testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';

const pull = async (api, more = {}) => (await api.call('subscriptions.pull', { id: 's', ...more })).matches;
const idsOf = (matches) => matches.map(({ id }) => id);

/** Another broker on the files as they are this moment, which is what a crash would leave. */
function afterCrash({ dataDir, clock }, downFor = 0) {
  const copy = temporaryFolder();
  for (const file of ['tocsin.db', 'tocsin.db-wal']) cpSync(join(dataDir, file), join(copy, file));
  return testBroker({ dataDir: copy, clock: new ManualClock(clock.now() + downFor) });
}

describe.each(['Pull', 'Persistent-Pull'])('%s', (mode) => {
  async function withMatches(count, attributes = '') {
    const started = await testBroker();
    await started.put('s', `A ==> Notify[${mode}] ${attributes}`);
    for (let n = 0; n < count; n++) await started.publish('A', { n });
    return started;
  }

  test('a match is leased, comes again when the lease ends, and goes when acknowledged', async () => {
    const { api, clock } = await withMatches(3);
    const [a, b] = idsOf(await pull(api, { max: 2 }));
    const [c, ...none] = idsOf(await pull(api));
    expect([none, await pull(api)]).toEqual([[], []]);
    clock.advance(30_000);
    expect(await api.call('subscriptions.ack', { id: 's', ids: [b, 'unknown'] })).toEqual({ acknowledged: 1 });
    expect(idsOf(await pull(api))).toEqual([a, c]);
  });

  test('a pull waits for the next match', async () => {
    const { api, publish, clock } = await withMatches(0);
    const timers = clock.pending;
    const waiting = pull(api, { wait: 5 });
    await expect.poll(() => clock.pending).toBe(timers + 1);
    await publish('A');
    expect(await waiting).toHaveLength(1);
    const empty = pull(api, { wait: 5 });
    await expect.poll(() => clock.pending).toBe(timers + 1);
    clock.advance(5000);
    expect(await empty).toEqual([]);
  });

  test('a match past its ttl is never given', async () => {
    const { api, clock } = await withMatches(2, '[ttl 40s]');
    await pull(api, { max: 1 });
    clock.advance(40_000);
    expect(await pull(api)).toEqual([]);
  });
});

describe('after a crash', () => {
  test.each([0, 5000])('a half-finished match completes (%i ms after its last event)', async (pause) => {
    const first = await testBroker();
    await first.put('s', '[by k] (A; B; C) [within 1m] ==> Notify[Persistent-Pull]');
    await first.publish('A', { k: 1, id: 'a' });
    first.clock.advance(pause);
    await first.publish('B', { k: 1, id: 'b', big: 1 });
    const { api, publish } = await afterCrash(first);
    await publish('C', { k: 1, id: 'c' });
    expect((await pull(api)).map(({ events }) => idsOf(events))).toEqual([['a', 'b', 'c']]);
  });

  test('an acknowledged match does not come again, even one that is acknowledged only afterwards', async () => {
    const first = await testBroker();
    await first.put('s', 'A ==> Notify[Persistent-Pull]');
    for (let n = 0; n < 3; n++) await first.publish('A', { n });
    const [a, b, c] = idsOf(await pull(first.api));
    await first.api.call('subscriptions.ack', { id: 's', ids: [a] });
    const second = await afterCrash(first);
    await second.api.call('subscriptions.ack', { id: 's', ids: [b] });
    expect(idsOf(await pull((await afterCrash(second)).api))).toEqual([c]);
  });

  test('a deadline that fell due fires once, and a limit still holds', async () => {
    const first = await testBroker();
    await first.put('s', '(A; !B) [within 1m] ==> Notify[Persistent-Pull] { limit [once-per 1d] }');
    await first.publish('A');
    const second = await afterCrash(first, 3_600_000);
    const fired = await pull(second.api);
    expect(fired).toMatchObject([{ time: '2026-01-05T00:01:00.000Z' }]);
    await second.publish('A');
    const third = await afterCrash(second, 3_600_000);
    expect(idsOf(await pull(third.api))).toEqual(idsOf(fired));
    expect((await third.api.call('subscriptions.get', { id: 's' })).counters.limited).toBe(1);
  });

  test('a silence counts afresh', async () => {
    const first = await testBroker();
    await first.put('s', 'silence(beat) [for 1m] ==> Notify[Persistent-Pull]');
    await first.publish('beat');
    const { api, clock } = await afterCrash(first, 3_600_000);
    clock.advance(59_999);
    expect(await pull(api)).toEqual([]);
    clock.advance(1);
    expect(await pull(api)).toMatchObject([{ events: [{ topic: 'beat' }] }]);
  });

  test('a chain of subscriptions on the event clock goes on where it was', async () => {
    const first = await testBroker();
    await first.put('up', '[clock event] [lateness 10s] (A; B) [within 1m]');
    await first.put('s', 'repeat(matches/up) [times 2] [within 1h] ==> Notify[Persistent-Pull]');
    for (const [topic, time] of [
      ['A', 1],
      ['B', 2],
      ['B', 21],
    ])
      await first.publish(topic, { time });
    first.clock.advance(5000);
    await first.publish('A', { time: 20 });
    const { api, publish } = await afterCrash(first);
    await publish('A', { time: 40 });
    expect((await pull(api)).map(({ events }) => events.map(({ time }) => time.slice(17, 19)))).toEqual([['02', '21']]);
  });

  test('a subscription whose operator is stopped keeps its state until that is back', async () => {
    const first = await testBroker();
    await first.put('s', 'repeat(A) [times 2] [within 1h] ==> Notify[Persistent-Pull]');
    await first.publish('A');
    await first.api.call('services.stop', { id: 'operator.repeat', force: true });
    const second = await afterCrash(first);
    await second.put('other', '[durable true] B');
    const { api, publish } = await afterCrash(second);
    await api.call('services.start', { id: 'operator.repeat' });
    await publish('A');
    expect(await pull(api)).toHaveLength(1);
  });
});

describe('the data folder', () => {
  test('is refused to a second broker, and the first carries on', async () => {
    const { dataDir, put } = await testBroker();
    await expect(testBroker({ dataDir })).rejects.toThrow('another Tocsin is using it');
    expect(await put('s', 'A')).toMatchObject({ created: true });
    expect(statSync(join(dataDir, 'token')).mode & 0o777).toBe(0o600);
  });

  test('is refused, untouched, if a later release wrote it', async () => {
    const { dataDir, broker } = await testBroker();
    await broker.stop();
    const path = join(dataDir, 'tocsin.db');
    const database = new DatabaseSync(path);
    database.exec('PRAGMA user_version = 99');
    database.close();
    const before = readFileSync(path);
    await expect(testBroker({ dataDir })).rejects.toThrow('format version 99');
    expect(readFileSync(path).equals(before)).toBe(true);
  });
});
