import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { seeded } from '../../conformance/seeded.ts';
import { crashed, quiet, stopped, testBroker } from '../support/broker.ts';

const IDS = Array.from({ length: 10 }, (_, line) => `line-${line}`);
const textOf = (line, within = '1m') => `[by job] (opened; closed [when line = ${line}]) [within ${within}]`;

/** The same events and changes, with or without restarts. Gives all that a user could see of them. */
async function play(detector, restarts) {
  let broker = await testBroker();
  await broker.api.call('services.activate', { kind: 'detector', id: detector });
  for (const [line, id] of IDS.entries()) await broker.put(id, textOf(line));
  const changes = {
    30: ({ api }) => api.call('subscriptions.pause', { id: IDS[0] }),
    55: ({ api }) => api.call('subscriptions.resume', { id: IDS[0] }),
    70: ({ put }) => put(IDS[1], textOf(1, '2m')),
    85: ({ put }) => put('late', textOf(2)),
    110: ({ clock }) => clock.step(3_600_000),
  };
  const [random, seen] = [seeded(3), []];
  for (let step = 0; step < 140; step++) {
    await broker.publish(random(2) ? 'opened' : 'closed', { id: `e${step}`, job: random(6), line: random(4) });
    broker.clock.advance(1000 * random(4));
    await changes[step]?.(broker);
    if (step % 20 !== 19) continue;
    if (restarts) broker = await (step % 40 === 19 ? crashed : stopped)(broker);
    for (const { id, keyCount, counters } of await broker.api.call('subscriptions.list', {}))
      seen.push([step, id, keyCount, counters.events]);
  }
  const { api, matches } = broker;
  for (const id of [...IDS.slice(0, 4), 'late'])
    seen.push((await matches(id)).map(({ events }) => events.map((event) => event.id).join()));
  for (const event of ['e60', 'e95', 'e96', 'e125', 'e126'])
    seen.push((await api.call('subscriptions.why', { id: IDS[3], event })).steps.map(({ outcome }) => outcome));
  return seen;
}

test('a shared first step comes through crashes, restarts, pauses, edits and a set clock', async () => {
  const expected = await play('tree', false);
  expect(expected.at(-7).length).toBeGreaterThan(5);
  expect(await play('automaton', true)).toEqual(expected);
});

test('what waited on a shared tape is kept for a subscription that cannot start', async () => {
  const first = await testBroker();
  for (const [line, id] of IDS.entries()) await first.put(id, textOf(line));
  await first.put('counting', '[by job] (opened; repeat(closed) [times 2] [within 1m]) [within 1m]');
  await first.publish('opened', { id: 'before', job: 1 });
  const isKept = ({ manifest }) => manifest.name !== 'repeat';
  const without = { ...quiet, load: async () => (await quiet.load()).filter(isKept) };
  const second = await stopped(first, { loaders: [without] });
  await second.publish('opened', { id: 'unseen', job: 2 });
  const { publish, matches } = await stopped(second);
  for (const job of [1, 1, 2, 2]) await publish('closed', { job, line: 0 });
  const firsts = async (id) => (await matches(id)).map(({ events }) => events[0].id);
  expect([await firsts('counting'), await firsts(IDS[0])]).toEqual([['before'], ['before', 'unseen']]);
});

test('a data folder in which the automaton was stopped goes on with the tree', async () => {
  const first = await testBroker();
  await first.put('pair', 'a; b');
  await first.publish('a');
  await first.broker.stop();
  const database = new DatabaseSync(join(first.dataDir, 'tocsin.db'));
  database
    .prepare("INSERT INTO documents (collection, key, value) VALUES ('services', ?, 'false')")
    .run('"detector.automaton"');
  database.close();
  const { publish, matches } = await testBroker({ dataDir: first.dataDir, clock: first.clock });
  await publish('b');
  expect(await matches('pair')).toHaveLength(1);
});
