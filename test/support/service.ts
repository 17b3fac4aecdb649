import { ADMIN, startBroker } from '../../broker/index.ts';
import { ENGINE_KINDS, ManualClock, defineService } from '../../sdk/internal.ts';
import { builtIn } from '../../meta-services/index.ts';
import { onTestFinished } from 'vitest';
import { START } from './broker.ts';
import { temporaryFolder } from './folder.ts';

/**
 * One built-in service in a real broker with no listeners. `events` fills with what it publishes, and `logs` with what it
 * logs. For a channel, `send` fills in the rest of a message.
 */
export async function startService(id, settings, { clock = new ManualClock(START), dataDir = temporaryFolder() } = {}) {
  const all = await builtIn.load();
  const factory = all.find(({ manifest }) => `${manifest.kind}.${manifest.name}` === id);
  const [events, logs] = [[], []];
  let instance;
  const receive = (event) =>
    events.push({ ...event.keep().toInit(), id: event.id, data: JSON.parse(Buffer.from(event.body).toString()) });
  const watched = defineService({
    manifest: factory.manifest,
    async start(context) {
      const session = context.broker.openSession({ source: 'test' });
      for (const topic of ['#', '$tocsin/incoming', '$tocsin/receipt']) session.subscribe({ topic, receive });
      return (instance = await factory.start(context));
    },
  });
  const others = all.filter(({ manifest }) => [...ENGINE_KINDS, 'notifier'].includes(manifest.kind));
  const loaders = [{ id: 'test', load: async () => [...others, watched] }];
  const log = ({ service, message }) => service === id && logs.push(message);
  const broker = await startBroker({ dataDir, clock, loaders, log, settings: { [id]: settings }, required: [id] });
  onTestFinished(() => broker.stop());
  const api = broker.api.as(ADMIN);
  const usual = { id: 'message-1', trusted: true, title: 'overheat', text: 'peak: 97.5', priority: 4 };
  return {
    ...{ broker, api, clock, dataDir, events, logs },
    get channel() {
      return instance;
    },
    send: async (message, signal = new AbortController().signal) => instance.send({ ...usual, ...message }, signal),
    dataOn: (topic) => events.filter((event) => event.topic === topic).map(({ data }) => data),
    async counters() {
      const { counters } = (await api.call('services.list', {})).find((service) => service.id === id);
      return Object.fromEntries(counters.map(({ name, value }) => [name, value]));
    },
  };
}
