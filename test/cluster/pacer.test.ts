import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Pacer } from '../../broker/cluster/shipping/pacer.ts';
import { Tempo } from '../../broker/cluster/tempo.ts';
import { SqliteStore } from '../../broker/kernel/store/sqlite-store.ts';
import { ManualClock } from '../../sdk/internal.ts';

const [SECONDS, FLIGHT] = [5, 3];

/** Runs a feed a millisecond at a time. `arrivals` is told how many events have just been acknowledged. */
async function feed(arrivals: (time: number, acknowledged: number) => number) {
  const clock = new ManualClock(0);
  const pacer = new Pacer(clock);
  const batches = [];
  let [waiting, state, landsAt] = [0, 'idle', Infinity];
  for (let time = 0; time < SECONDS * 1000; time++, clock.advance(1)) {
    const hasLanded = time === landsAt;
    if (hasLanded) pacer.landed();
    if (hasLanded) state = 'idle';
    for (let count = arrivals(time, hasLanded ? batches.at(-1) : 0); count > 0; count--, waiting++) pacer.added();
    if (state === 'idle' && waiting) {
      state = 'held';
      void pacer.due().then(() => (state = 'due'));
    }
    for (let turn = 0; turn < 10; turn++) await undefined;
    if (state !== 'due') continue;
    pacer.sent(waiting);
    batches.push(waiting);
    [waiting, state, landsAt] = [0, 'flying', time + FLIGHT];
  }
  return batches;
}

test('a busy stream of events goes in few batches, and a trickle goes at once', async () => {
  for (const gap of [1, 7, 20])
    expect((await feed((time) => (time % gap ? 0 : 2 * gap))).length).toBeLessThan(SECONDS * 20);
  expect(new Set(await feed((time) => Number(time % 20 === 0)))).toEqual(new Set([1]));
});

test.for([1, 10, 500])('publishers who wait with %i events unacknowledged are hardly slowed', async (window) => {
  const batches = await feed((time, acknowledged) => (time ? acknowledged : window));
  expect(batches.length).toBeGreaterThan((0.95 * SECONDS * 1000) / FLIGHT);
});

test("a lease's entries go at once in a burst, then ten a second, and at once again after a rest", () => {
  const clock = new ManualClock(0);
  let busy = 0.5;
  const tempo = new Tempo(clock, () => busy);
  const turns = (count) =>
    Array.from({ length: count }, () => {
      const wait = tempo.next();
      clock.advance(wait);
      return wait;
    });
  expect(turns(13)).toEqual([...Array(10).fill(0), 100, 100, 100]);
  clock.advance(300);
  expect(turns(4)).toEqual([0, 0, 0, 100]);
  busy = 1;
  expect(turns(4).slice(-2)).toEqual([400, 400]);
});

test('what is written at leisure waits, unless something else is written', async () => {
  const [clock, batches] = [new ManualClock(0), []];
  const commit = async ({ writes }) => (batches.push(writes.map(([, name]) => name).join('')), { answers: [] });
  const store = new SqliteStore({ commit }, {}, clock, console);
  const putAtLeisure = async (name) => {
    store.atLeisure(
      () => 100,
      () => store.put(name, '', 1),
    );
    await nextTurn();
  };
  for (const name of 'ab') await putAtLeisure(name);
  expect(batches).toEqual([]);
  clock.advance(100);
  await store.saved();
  await putAtLeisure('c');
  store.put('d', '', 1);
  await store.saved();
  expect(batches).toEqual(['ab', 'cd']);
});
