import { expect, test } from 'vitest';
import { START, testBroker } from '../support/broker.ts';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const at = (offset) => new Date(START + offset).toISOString();

/** One alarm that stays up, and then one that flickers 12 times for 2 seconds and is once up for 10 minutes. */
async function plant() {
  const started = await testBroker();
  const { put, publish, clock, api } = started;
  const reading = async (k, v, then) => {
    await publish('temp', { k, v });
    clock.advance(then);
  };
  await put(
    'hot',
    '<subscription by="k">\n  <!-- mine -->\n  <state when="v > 100"><event topic="temp"/></state>\n</subscription>',
  );
  await reading('steady', 120, 3 * MINUTE);
  await api.call('alarms.acknowledge', { id: (await api.call('alarms.list', {})).alarms[0].id });
  clock.advance(27 * MINUTE);
  for (let n = 0; n < 12; n++) {
    await reading('jumpy', 101, 2 * SECOND);
    await reading('jumpy', n < 6 ? 99.5 : 97, 8 * SECOND);
  }
  clock.advance(18 * MINUTE);
  await reading('jumpy', 110, 10 * MINUTE);
  await reading('jumpy', 20, 0);
  return started;
}

test('the report has the rate, floods, the worst, chattering and stale alarms, and the time to acknowledge', async () => {
  const { api, clock, broker } = await plant();
  const report = await api.call('alarms.report', { from: '1h' });
  expect(report.rate.map(({ count }) => count)).toEqual([1, 0, 0, 12, 0, 1, 0]);
  expect(report).toMatchObject({
    floods: [{ from: at(30 * MINUTE), to: at(40 * MINUTE), count: 12 }],
    worst: [
      { key: 'jumpy', count: 13 },
      { key: 'steady', count: 1 },
    ],
    chattering: [{ key: 'jumpy' }],
    stale: [],
    acknowledged: { count: 1, median: 3 * MINUTE },
  });
  clock.jump(24 * HOUR);
  expect((await api.call('alarms.report', {})).stale).toMatchObject([{ key: 'steady', since: at(0) }]);
  await api.call('accounts.put', { name: 'other', role: 'operator', subscribe: ['door'] });
  const narrow = await broker.api.as({ name: 'other', role: 'operator' }).call('alarms.report', { from: '2d' });
  expect(narrow).toMatchObject({ raised: 0, stale: [] });
});

test('a proposal says how many alarms it would have saved, and which it would have missed', async () => {
  const { api } = await plant();
  const { raised, proposals } = await api.call('alarms.propose', { id: 'hot' });
  const of = (value) => proposals.find((each) => each.value === value && each.attribute !== 'settle');
  expect([raised, proposals[0].value]).toEqual([14, 'v < 95']);
  expect(of('v < 95')).toMatchObject({ attribute: 'until', raised: 2, saved: 12, missedCount: 0 });
  expect(of('v < 99')).toMatchObject({ saved: 6, missedCount: 0 });
  expect(of('5s')).toMatchObject({
    attribute: 'for',
    saved: 12,
    missedCount: 12,
    xml: expect.stringMatching(/mine[^]*for="5s"/),
  });
  expect(proposals.find((each) => each.attribute === 'settle')).toMatchObject({
    value: '15s',
    saved: 11,
    missedCount: 0,
  });
  expect(of('5s').missed[0]).toEqual({ key: 'jumpy', since: at(30 * MINUTE), lasted: 2 * SECOND });
});
