// What one broker makes of the same events at the same times.
import { ADMIN, startBroker } from '../../broker/index.ts';
import { ManualClock, defineService } from '../../sdk/internal.ts';
import { builtIn } from '../../meta-services/index.ts';

const NOT_NEEDED = ['protocol', 'collector', 'link', 'channel'];

export async function outcomeOfOneBroker(dataDir, steps, until) {
  const clock = new ManualClock(steps[0].time);
  const matches = [];
  let session;
  const publisher = defineService({
    manifest: { kind: 'collector', name: 'replay', version: '1.0.0', summary: 'Publishes', runtimes: ['node'] },
    start({ broker }) {
      session = broker.openSession({ source: 'replay' });
      session.subscribe({ topic: 'matches/#', receive: ({ data }) => matches.push(data) });
    },
  });
  const load = async () => [
    ...(await builtIn.load()).filter(({ manifest }) => !NOT_NEEDED.includes(manifest.kind)),
    publisher,
  ];
  const broker = await startBroker({ dataDir, clock, loaders: [{ id: 'replay', load }] });
  try {
    const api = broker.api.as(ADMIN);
    for (const { time, events = [], subscription } of steps) {
      clock.advance(time - clock.now());
      if (subscription) await api.call('subscriptions.put', { id: subscription.id, text: subscription.xml });
      // The alarms of a cluster's own troubles are not those of a single broker.
      await events.flatMap((event) => (event.topic.startsWith('$') ? [] : [session.publish(event)])).at(-1);
    }
    clock.advance(until - clock.now());
    return { matches, alarms: (await api.call('alarms.list', {})).alarms };
  } finally {
    await broker.stop();
  }
}
