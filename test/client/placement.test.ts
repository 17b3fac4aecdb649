import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ManualClock } from '../../sdk/internal.ts';
import { streams, subscriptions } from '../detection/arbitraries.ts';
import { testBroker } from '../support/broker.ts';
import { joiner, take } from './rig.ts';

const essence = (matches) => matches.map(({ id: _id, subscription: _name, ...rest }) => rest);

test('a subscription gives the same matches at the publisher, the broker and the subscriber', async () => {
  const started = await testBroker({ clock: new ManualClock(Date.parse('2026-01-07T00:00:00Z')) });
  const join = joiner(started);
  const publisher = await join({ publishes: ['+'], detector: 'automaton', filter: 'bdd' });
  const subscriber = await join({ filter: 'gough' });
  let compared = 0;

  const agree = async (xml, rows) => {
    const text = (id, more = '') =>
      xml.replace('id="random"', `id="${id}" clock="event" lateness="0s" idle="1s" ${more}`);
    const atPublisher = text('there', 'at="publisher"');
    fc.pre(!subscriber.check(atPublisher).some(({ severity }) => severity === 'error'));
    const feeds = await Promise.all([
      subscriber.subscribe(text('here')),
      subscriber.subscribe(atPublisher),
      subscriber.subscribe(text('mine'), { at: 'subscriber' }),
    ]);
    try {
      await publisher.flush();
      expect(publisher.status.subscriptions).toEqual([{ id: 'there', at: 'publisher' }]);
      const before = publisher.status.matches;
      for (const { id, topic, time, ...data } of rows) await publisher.publish({ id, topic, time, data });
      for (const pause of [0, 12_000]) {
        started.clock.advance(pause);
        await publisher.flush();
        // The broker's matches leave once they are on disk, which this waits for.
        await started.matches('here');
        await subscriber.flush();
      }
      const [broker, ...others] = await Promise.all(feeds.map(async (feed) => essence(await take(feed))));
      expect(others).toEqual([broker, broker]);
      expect(publisher.status.matches - before).toBe(broker.length);
      compared += broker.length;
    } finally {
      for (const feed of feeds) feed.close();
      await Promise.all([subscriber.delete('here'), subscriber.delete('there')]);
    }
  };
  await fc.assert(fc.asyncProperty(subscriptions(), streams, agree), { numRuns: Number(process.env.RUNS ?? 50) });
  expect(compared).toBeGreaterThan(20);
  expect([publisher.errors, subscriber.errors]).toEqual([[], []]);
});
