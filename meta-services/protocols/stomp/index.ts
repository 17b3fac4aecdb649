import { defineService } from '../../../sdk/internal.ts';
import { Settings } from './settings.ts';

export const stompProtocol = defineService({
  manifest: {
    kind: 'protocol',
    name: 'stomp',
    version: '1.0.0',
    summary: 'STOMP 1.0 to 1.2 over TCP, TLS and WebSocket: topics, queues, selectors and durable subscriptions',
    runtimes: ['node'],
    everyNode: true,
    inShards: true,
    settings: Settings,
  },
  start: async (context) => (await import('./server.ts')).startServer(context),
});
