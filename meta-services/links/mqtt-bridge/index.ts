import { defineService, runEntries } from '../../../sdk/internal.ts';
import { readClientTls } from '../../../sdk/node/internal.ts';
import type { Bridge } from './bridge.ts';
import { SESSIONS, Settings, nameOf, type Kept } from './settings.ts';

export const mqttBridgeLink = defineService({
  manifest: {
    kind: 'link',
    name: 'mqtt-bridge',
    version: '1.0.0',
    summary: 'Connects to other MQTT brokers, and carries topics in either direction',
    runtimes: ['node'],
    settings: Settings,
  },
  async start(context) {
    const all = { sessions: await context.broker.storage.list<Kept>(SESSIONS), open: new Set<Bridge>() };
    let Loaded: typeof Bridge;
    const bridges = await runEntries(context, 'brokers', {
      identify: nameOf,
      async prepare(remote) {
        readClientTls(remote);
        Loaded = (await import('./bridge.ts')).Bridge;
      },
      start: (remote, part) => new Loaded(part, remote, all),
    });
    return { peers: () => bridges.running.map((bridge) => bridge.describe()) };
  },
});
