import { defineService, zoneSetting } from '../../../sdk/internal.ts';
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

export const syslogProtocol = defineService({
  manifest: {
    ...shared,
    name: 'syslog',
    summary: 'Takes syslog over UDP, TCP and TLS',
    dependencies: [],
    startsStopped: true,
    // 514 would need root.
    settings: transportSettings(5514, 6514)
      .omit({ origins: true, trustedProxies: true })
      .extend({
        zone: zoneSetting().unwrap().optional().describe("For times that name none. Without it, this computer's"),
      }),
  },
  start: async (context) =>
    (await import('./syslog/server.ts')).startSyslog(context, { ...context.settings, origins: [] }),
});
