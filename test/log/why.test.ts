import { expect, test } from 'vitest';
import { seeded } from '../../conformance/seeded.ts';
import { testBroker } from '../support/broker.ts';
import { bytes, probedBroker } from '../support/probe.ts';

const [MINUTE, DAY] = [60_000, 86_400_000];

const tellerOf = (api) => async (event) => {
  const { steps, caveat } = await api.call('subscriptions.why', { id: 's', event });
  return [...steps.map(({ text }) => text), ...(caveat ? [caveat] : [])].join(' / ');
};

test('it answers with the version, the tables and the pauses of that time, days later', async () => {
  const { api, put, publish, broker, dataDir, clock } = await testBroker();
  const limit = (max) => api.call('tables.import', { name: 'limits', text: `k,max\nk,${max}` });
  await publish('A', { id: 'before' });
  await put('s', 'A [when v > 10]');
  await publish('A', { id: 'first', v: 5 });
  await limit(90);
  await put('s', "A [when v > lookup('limits', 'k', 'max')]");
  await publish('A', { id: 'under', v: 50 });
  await limit(20);
  await publish('A', { id: 'over', v: 50 });
  await api.call('subscriptions.pause', { id: 's' });
  await publish('A', { id: 'paused', v: 50 });
  await api.call('subscriptions.resume', { id: 's' });
  await limit(70);
  await put('s', 'Z');
  await broker.stop();
  clock.jump(5 * DAY);

  const told = tellerOf((await testBroker({ dataDir, clock })).api);
  expect(await told('before')).toBe('it came before the subscription was made');
  expect(await told('first')).toBe('v was 5, not > 10');
  expect(await told('under')).toMatch(/^v was 50.*90/);
  expect(await told('over')).toContain('filled the place');
  expect(await told('paused')).toBe('it came while the subscription was paused');
  clock.jump(3 * DAY);
  await expect(told('over')).rejects.toThrow('no longer kept');
});

test('it follows an event that waits through a pause or an edit', async () => {
  const { api, put, publish, clock } = await testBroker();
  const told = tellerOf(api);
  const pause = async () => {
    await api.call('subscriptions.pause', { id: 's' });
    await api.call('subscriptions.resume', { id: 's' });
  };
  await put('s', '(A; B) [within 1m]');
  await publish('A', { id: 'kept' });
  await pause();
  await put('s', '(A; B) [within 2m]');
  clock.advance(1.5 * MINUTE);
  await publish('B');
  await publish('A', { id: 'edited' });
  await put('s', '(C; !B) [within 1m]');
  await publish('C', { id: 'held' });
  await pause();
  expect(await told('kept')).toMatch(/began to wait.* was paused .* went on .* was changed .* filled the place/);
  expect(await told('edited')).toMatch(/was changed \/ it was dropped by that change$/);
  expect(await told('held')).toMatch(/was paused \/ it was dropped when the subscription went on$/);
});

test('what began to wait before the oldest event that is kept still counts, and only what is lost is doubted', async () => {
  const { api, session, clock, put, publish, matches } = await probedBroker({ limits: { historyBytes: 2 ** 18 } });
  const [told, random] = [tellerOf(api), seeded(1)];
  const flood = async () => {
    for (let n = 0; n < 3000; n++)
      session.publish({ topic: 'B', body: bytes(`{"k":"${random(2 ** 30)}${random(2 ** 30)}"}`) });
    clock.advance(5000);
    await api.call('events.list', { limit: 1 });
  };
  await put('s', '[by k] (A; B) [within 1d]');
  await publish('A', { id: 'a', k: 1 });
  for (let round = 0; round < 12; round++) await flood();
  expect(await told('a')).toContain('no longer kept');
  clock.advance(61 * MINUTE);
  await publish('B', { id: 'b', k: 1 });
  expect(await told('b')).toMatch(new RegExp(`in match ${(await matches('s'))[0].id}, and was used up by it$`));
});

test.each([1, 2])(
  'whatever happens meanwhile, it names just the matches that each event was in (seed %i)',
  async (seed) => {
    const random = seeded(seed);
    const versions = [20, 40].flatMap((within) => [
      `[by k] (A; !C; B [when v > lookup('limits', 'k', 'max')]) [within ${within}s]`,
      `[by k] (A; !C) [within ${within}s]`,
      `[by k] [durable false] repeat(A) [times 2] [within ${within}s] ==> Notify { limit [once-per 30s] }`,
    ]);
    let started = await testBroker();
    const { dataDir, clock } = started;
    const ids = [];
    const changes = [
      () => started.put('s', versions[random(versions.length)]),
      () => started.api.call('tables.import', { name: 'limits', text: `k,max\nk,${random(100)}` }),
      () => started.api.call('subscriptions.pause', { id: 's' }),
      ...Array(3).fill(() => started.api.call('subscriptions.resume', { id: 's' })),
      () => clock.step((random(3) - 1) * 10 * MINUTE),
      () => clock.jump(random(2 * MINUTE)),
      async () => {
        await started.broker.stop();
        clock.jump(random(10_000));
        started = await testBroker({ dataDir, clock });
      },
    ];
    for (const change of changes.slice(0, 2)) await change();
    for (let n = 0; n < 200; n++) {
      if (random(4) === 0) await changes[random(changes.length)]();
      clock.advance(random(5000));
      await started.publish('AABC'[random(4)], { id: (ids[n] = `e${n}`), k: random(2), v: random(100) });
    }
    const { api } = started;
    const { events } = await api.call('events.list', { topic: 'matches/s', limit: 1000, bodies: 65_536 });
    expect(events.length).toBeGreaterThan(5);
    for (const event of ids) {
      const { steps, caveat } = await api.call('subscriptions.why', { id: 's', event });
      const own = events.filter(({ data }) => data.events.some(({ id }) => id === event)).map(({ id }) => id);
      expect([event, caveat, steps.flatMap(({ match }) => match ?? [])]).toEqual([event, undefined, own]);
    }
  },
);
