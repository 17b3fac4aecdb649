import { defineService } from '../../../sdk/internal.ts';
import { Settings } from './settings.ts';

export const nativeProtocol = defineService({
  manifest: {
    kind: 'protocol',
    name: 'native',
    version: '1.0.0',
    summary: 'JSON messages over TCP, TLS and WebSocket, in exchanges that any service can add to',
    runtimes: ['node'],
    everyNode: true,
    settings: Settings,
  },
  start: async (context) => (await import('./server.ts')).startServer(context),
});
