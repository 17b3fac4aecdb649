import { defineService } from '../../../sdk/internal.ts';
import { listenerSettings, transportSettings } from '../../../sdk/node/internal.ts';

const shared = {
  kind: 'protocol',
  version: '1.0.0',
  runtimes: ['node'],
  everyNode: true,
  dependencies: ['adapter.record'],
} as const;

export const tcpProtocol = defineService({
  manifest: {
    ...shared,
    name: 'tcp',
    summary: 'Takes a stream of typed XML records over TCP or TLS',
    settings: transportSettings(4771, 4775).omit({ origins: true, trustedProxies: true }),
  },
  start: async (context) => (await import('./tcp.ts')).startTcp(context, { ...context.settings, origins: [] }),
});

export const udpProtocol = defineService({
  manifest: {
    ...shared,
    name: 'udp',
    summary: 'Takes typed XML records in UDP datagrams',
    settings: listenerSettings(4772).omit({ maxConnections: true }),
  },
  start: async (context) => (await import('./udp.ts')).startUdp(context, context.settings),
});
