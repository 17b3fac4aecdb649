import { hostname, totalmem } from 'node:os';
import { describe, expect, test } from 'vitest';
import { ManualClock } from '../../sdk/internal.ts';
import { collect } from '../../meta-services/collectors/host/collect.ts';
import { diskMounts } from '../../meta-services/collectors/host/disk.ts';
import { hostCollector } from '../../meta-services/collectors/host/index.ts';
import { networkRates } from '../../meta-services/collectors/host/network.ts';
import { simulatorCollector } from '../../meta-services/collectors/simulator/index.ts';
import { testBroker } from '../support/broker.ts';

/** A context that records what a collector does. */
function recorder(settings?) {
  const clock = new ManualClock();
  const [events, warnings, owned] = [[], [], []];
  const openSession = (info) => ({
    publish: (event) => void events.push({ ...info, ...event, at: clock.now() }),
    dispose() {},
  });
  const context = {
    settings,
    clock,
    broker: { openSession },
    log: { warn: (message) => warnings.push(message) },
    counter: () => ({ add() {} }),
    own: (resource) => (owned.push(resource), resource),
  };
  const on = (topic) => events.filter((event) => event.topic.endsWith(topic));
  return { context, clock, events, warnings, on, stop: () => owned.forEach((resource) => resource.dispose()) };
}

async function start(factory, settings = {}) {
  const running = recorder(factory.manifest.settings.parse(settings));
  await factory.start(running.context);
  return running;
}

describe('host', () => {
  test('publishes this computer’s figures, and leaves no timer behind', async () => {
    const { clock, events, warnings, on, stop } = await start(hostCollector);
    const topics = () => (clock.advance(500), [...new Set(events.map(({ topic }) => topic))].sort());
    await expect.poll(topics).toEqual(['host/cpu', 'host/disk', 'host/memory', 'host/network']);
    stop();
    expect([clock.pending, warnings]).toEqual([0, []]);

    expect(on('memory')[0]).toMatchObject({ source: 'host', data: { total: totalmem() } });
    for (const { data } of [...on('memory'), ...on('disk')]) {
      expect(data.used + data.free).toBeLessThanOrEqual(data.total);
      expect(data.percent).toBeCloseTo((100 * data.used) / (data.used + data.free), 0);
    }
    expect(on('cpu')[0].data.percent).toSatisfy((percent) => percent >= 0 && percent <= 100);
    expect(Object.keys(on('network')[0].data)).toEqual(['interface', 'received', 'sent']);
    expect(events.flatMap(({ data }) => Object.values(data))).not.toContain(hostname());
  });

  test('a figure that fails or hangs holds up no other, and is logged once', async () => {
    const { context, clock, events, warnings } = recorder();
    collect(context, [
      { topic: 'fails', every: 1000, read: () => Promise.reject(new Error('denied')) },
      { topic: 'hangs', every: 1000, read: () => new Promise(() => {}) },
      { topic: 'works', every: 1000, read: () => [1] },
    ]);
    for (let step = 0; step < 5; step++) {
      clock.advance(500);
      await new Promise(setImmediate);
    }
    expect(events.map(({ at }) => at)).toEqual([500, 1500, 2500]);
    expect(warnings).toEqual(['fails could not be read: denied']);
  });

  test('network figures are bytes a second, and skip totals that start again', async () => {
    const clock = new ManualClock();
    const totals = [1000, 5000, 10];
    const read = networkRates(clock, async () => new Map([['eth0', { received: totals.shift(), sent: 7 }]]));
    const next = () => (clock.advance(2000), read());
    expect([await next(), await next(), await next()]).toEqual([
      [],
      [{ interface: 'eth0', received: 2000, sent: 0 }],
      [],
    ]);
  });

  test('only the root and local disks count as mounts', () => {
    const table = [
      'overlay / overlay rw 0 0',
      'tmpfs /run tmpfs rw 0 0',
      '/dev/loop3 /snap/core/1 squashfs ro 0 0',
      'server:/share /mnt/share nfs4 rw 0 0',
      '/dev/sdb1 /media/My\\040Disk vfat rw 0 0',
    ];
    expect(diskMounts(table.join('\n')).map(({ mount }) => mount)).toEqual(['/', '/media/My Disk']);
  });

  test('an interval that is no duration, or too short, is refused', async () => {
    await expect(start(hostCollector, { every: 'often' })).rejects.toThrow('is not a duration');
    await expect(start(hostCollector, { every: '1ms' })).rejects.toThrow('100ms or longer');
  });
});

describe('simulator', () => {
  async function run(settings, seconds = 120) {
    const running = await start(simulatorCollector, settings);
    running.clock.advance(seconds * 1000);
    return running;
  }
  const story = ({ events }) => events.map(({ topic, data }) => ({ topic, data }));

  test('labels all that it makes', async () => {
    const { events, stop, clock } = await run({});
    expect(events.filter(({ simulated, topic }) => !simulated || !topic.startsWith('simulated/'))).toEqual([]);
    expect(new Set(events.map(({ source }) => source)).size).toBe(3);
    stop();
    expect(clock.pending).toBe(0);
  });

  test('a seed tells the same story at any rate, and another seed another', async () => {
    const scenarios = ['logins'];
    const told = story(await run({ scenarios, seed: 5 }));
    expect(story(await run({ scenarios, seed: 5, rate: 100 }, 1.2))).toEqual(told);
    expect(story(await run({ scenarios, seed: 6 }))).not.toEqual(told);
  });

  test.each([1, 2, 3, 4, 5])('with seed %i, two minutes hold each kind of trouble, and mostly none', async (seed) => {
    const { on } = await run({ seed });
    const hot = on('temperature').filter(({ data }) => data.value > 90).length / on('temperature').length;
    expect(hot).toSatisfy((share) => share > 0 && share < 0.2);

    const beats = (machine) => on('heartbeat').filter(({ data }) => data.machine === machine).length;
    const counts = [1, 2, 3, 4].map((number) => beats(`press-${number}`));
    expect(Math.max(...counts) - Math.min(...counts)).toBeGreaterThanOrEqual(6);

    const failuresBefore = ({ data, at }) =>
      on('failed').filter((miss) => miss.data.ip === data.ip && miss.at < at).length;
    expect(Math.max(...on('accepted').map(failuresBefore))).toBeGreaterThanOrEqual(6);
    for (const { data } of on('accepted')) expect(data.ip).toMatch(/^(192\.0\.2|198\.51\.100|203\.0\.113)\./);

    expect(Math.max(...on('trade').map(({ data }) => Math.abs(data.change)))).toSatisfy(
      (most) => most > 4 && most < 30,
    );
  });
});

test('in a broker, patterns fire on both collectors, and only the simulator is labelled as such', async () => {
  const { api, clock, put, matches } = await testBroker();
  await put('memory', '<subscription><event topic="host/memory" when="percent > 0"/></subscription>');
  await put('hot', '<subscription><event topic="simulated/factory/temperature" when="value > 90"/></subscription>');
  for (const id of ['collector.host', 'collector.simulator']) await api.call('services.start', { id });
  clock.advance(60_000);
  await expect.poll(() => matches('memory')).not.toEqual([]);
  expect(await matches('hot')).not.toEqual([]);
  const sources = await api.call('sources.list', {});
  expect(sources.find(({ id }) => id === 'host').simulated).toBe(false);
  expect(sources.find(({ id }) => id === 'simulator:factory').simulated).toBe(true);
});
