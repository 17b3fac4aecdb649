import { expect, test, vi } from 'vitest';
import { computerClock } from '../../broker/kernel/services/computer-clock.ts';
import { ManualClock } from '../../sdk/internal.ts';
import { reachingBroker } from '../notifications/rig.ts';
import { START, testBroker } from '../support/broker.ts';

const [MINUTE, DAY] = [60_000, 86_400_000];

const WAITS = [
  '(A; !B) [within 10m]',
  'silence(A) [for 10m]',
  'state(A) [when v = 1] [for 10m]',
  '[detector automaton] (A; !B) [within 10m]',
];

test.each([[[DAY]], [[-DAY]], [[DAY, -DAY]], [[-3000]]])(
  'a wait keeps its length when the clock is set by %j',
  async (steps) => {
    const { put, publish, matches, clock, api } = await testBroker();
    for (const [n, text] of WAITS.entries()) await put(`s${n}`, text);
    await publish('A', { id: 'e', v: 1 });
    for (const step of steps) {
      clock.advance(MINUTE);
      clock.step(step);
    }
    clock.advance((10 - steps.length) * MINUTE - 1);
    const times = () =>
      Promise.all(WAITS.map(async (_, n) => (await matches(`s${n}`)).map(({ time }) => Date.parse(time))));
    expect(await times()).toEqual(WAITS.map(() => []));
    clock.advance(1);
    expect(await times()).toEqual(WAITS.map(() => [clock.now()]));
    const { steps: told } = await api.call('subscriptions.why', { id: 's0', event: 'e' });
    expect(told.at(-1).match).toBe((await matches('s0'))[0].id);
  },
);

test('a sequence, a limit and a paused subscription go on across a clock that is set back', async () => {
  const { put, publish, matches, clock, api } = await testBroker();
  clock.step(DAY);
  await put('pair', '(A; B) [within 1m]');
  await put('limited', 'A ==> Notify { limit [once-per 1m] }');
  await put('paused', '(A; !B) [within 1m]');
  await api.call('subscriptions.pause', { id: 'paused' });
  await publish('A');
  clock.step(-DAY);
  await api.call('subscriptions.resume', { id: 'paused' });
  clock.advance(30_000);
  await publish('B');
  await publish('A');
  clock.advance(MINUTE);
  await publish('A');
  const seconds = async (id) => (await matches(id)).map(({ time }) => (Date.parse(time) - START) / 1000);
  expect([await seconds('pair'), await seconds('limited'), await seconds('paused')]).toEqual([
    [30],
    [86_400, 90],
    [90],
  ]);
});

test('an event clock that followed a wrong wall clock comes back with it', async () => {
  const { put, publish, matches, clock } = await testBroker();
  await put('s', '[clock event] [lateness 0s] A');
  clock.step(DAY);
  await publish('A');
  clock.step(-DAY);
  clock.advance(1000);
  await publish('A');
  expect((await matches('s')).map(({ time }) => Date.parse(time) - START)).toEqual([DAY, 1000]);
});

test('a broker that stopped while the clock was ahead starts at the right time, and its waits go on', async () => {
  const first = await testBroker({ clock: new ManualClock(START + DAY) });
  await first.put('s', 'silence(A) [for 10m]');
  first.clock.advance(4 * MINUTE + 500);
  await first.broker.stop();
  const { matches, clock } = await testBroker({ dataDir: first.dataDir });
  clock.advance(6 * MINUTE);
  expect((await matches('s')).map(({ time }) => Date.parse(time) - START)).toEqual([6 * MINUTE - 500]);
});

test('a clock that is a year ahead for a while costs no history', async () => {
  const { publish, clock, api } = await testBroker();
  await publish('A');
  clock.advance(20 * MINUTE);
  clock.step(365 * DAY);
  clock.advance(MINUTE);
  await api.call('events.list', {});
  clock.step(-365 * DAY);
  expect((await api.call('events.list', {})).events).toHaveLength(1);
});

test.each([[[DAY, -DAY]], [[-DAY]], [[DAY]]])(
  'an escalation and a lease keep their lengths when the clock is set by %j',
  async (steps) => {
    const { put, person, publish, pager, pass, settle, clock, call } = await reachingBroker();
    await person('lead', ['pager:1']);
    await put('s', 'A ==> Notify[Pull] { send [to lead] [after 10m] }');
    await publish('A', {});
    const pull = async () => (await call('subscriptions.pull', { id: 's', lease: 600 })).matches.length;
    expect(await pull()).toBe(1);
    for (const step of steps) {
      clock.step(step);
      await pass(MINUTE);
    }
    await pass((9 - steps.length) * MINUTE);
    expect([pager.sent.length, await pull()]).toEqual([0, 0]);
    await pass(MINUTE);
    await settle();
    expect([pager.sent.length, await pull()]).toEqual([1, 1]);
  },
);

test("the computer's uptime stays where it is when the wall clock is set", () => {
  const clock = computerClock();
  const [real, before] = [Date.now, clock.uptime()];
  const readings = [DAY, -DAY].map((step) => {
    const wall = vi.spyOn(Date, 'now').mockImplementation(() => real() + step);
    const reading = { wall: Math.round((clock.now() - real()) / DAY), up: Math.round((clock.uptime() - before) / DAY) };
    wall.mockRestore();
    return reading;
  });
  expect(readings).toEqual([
    { wall: 1, up: 0 },
    { wall: -1, up: 0 },
  ]);
});
