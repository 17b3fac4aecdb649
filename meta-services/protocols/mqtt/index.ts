import { defineService } from '../../../sdk/internal.ts';
import { Settings } from './settings.ts';

export const mqttProtocol = defineService({
  manifest: {
    kind: 'protocol',
    name: 'mqtt',
    version: '1.0.0',
    summary: 'Speaks MQTT 3.1, 3.1.1 and 5 over TCP, TLS and WebSocket',
    runtimes: ['node'],
    everyNode: true,
    inShards: true,
    settings: Settings,
  },
  start: async (context) => (await import('./server.ts')).startServer(context),
});
