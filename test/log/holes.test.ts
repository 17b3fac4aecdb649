import { expect, onTestFinished, test, vi } from 'vitest';
import { StoredLog } from '../../broker/kernel/log/stored-log.ts';
import { START, testBroker } from '../support/broker.ts';

const at = (seconds) => new Date(START + 1000 * seconds).toISOString();

/** An event a second. The log has no room for `lost`, which ends the wait of `before`. */
async function brokerWithHole() {
  const { append } = StoredLog.prototype;
  const spy = vi.spyOn(StoredLog.prototype, 'append').mockImplementation(function (event) {
    const { unsaved } = this;
    if (event.data?.id === 'lost') this.unsaved = Infinity;
    append.call(this, event);
    this.unsaved = unsaved;
  });
  onTestFinished(() => spy.mockRestore());
  const { api, put, publish, clock, matches } = await testBroker();
  await put(
    's',
    '<subscription durable="false" by="k"><seq within="1h"><event topic="A"/><event topic="B"/></seq></subscription>',
  );
  for (const [topic, id, k] of [
    ['A', 'done', 2],
    ['B', 'ends', 2],
    ['A', 'before', 1],
    ['B', 'lost', 1],
    ['B', 'after', 1],
  ]) {
    await publish(topic, { id, k });
    clock.advance(1000);
  }
  expect(await matches('s')).toHaveLength(2);
  const why = async (event) => {
    const { steps, caveat } = await api.call('subscriptions.why', { id: 's', event });
    return { text: steps.map(({ text }) => text).join(' / '), caveat };
  };
  return { api, why };
}

test('"why" follows an event only as far as a hole in history, and says so if it still waited', async () => {
  const { why } = await brokerWithHole();
  expect(await why('before')).toEqual({
    text: expect.stringMatching(/began to wait[^/]*$/),
    caveat: `What came after ${at(3)} is no longer kept.`,
  });
  expect(await why('done')).toEqual({ text: expect.stringMatching('filled the place'), caveat: undefined });
});

test('"why" and a rewind begin anew after a hole in history, and say so', async () => {
  const { api, why } = await brokerWithHole();
  const caveat = `What waited before ${at(4)} is no longer kept, so this leaves it out.`;
  expect(await why('after')).toEqual({ text: expect.not.stringMatching('filled the place'), caveat });
  expect(await api.call('subscriptions.rewind', { id: 's', at: at(4) })).toMatchObject({ caveat });
  expect(await api.call('subscriptions.rewind', { id: 's', at: at(1) })).not.toHaveProperty(
    'caveat',
    expect.any(String),
  );
});

test('a backtest tells of a hole in its range', async () => {
  const { api } = await brokerWithHole();
  const notesOf = async (range) => (await api.call('backtests.run', { text: 'A; B', ...range })).notes;
  expect(await notesOf({})).toEqual([`Some events from ${at(3)} to ${at(3)} could not be kept.`]);
  expect(await notesOf({ to: at(2) })).toEqual([]);
});
