import { defineService } from '../../../sdk/internal.ts';
import { Settings } from './settings.ts';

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
    const { brokers } = context.settings;
    if (!brokers.length) return undefined;
    const { Bridge } = await import('./bridge.ts');
    const bridges = await Promise.all(brokers.map((remote) => Bridge.open(context, remote)));
    return { peers: () => bridges.map((bridge) => bridge.describe()) };
  },
});
