import { defineService, z } from '../../../sdk/internal.ts';

export const sparkplugProtocol = defineService({
  manifest: {
    kind: 'protocol',
    name: 'sparkplug',
    version: '1.0.0',
    summary: 'Reads Sparkplug B that comes over MQTT or a bridge, and publishes each metric by its name',
    runtimes: ['node'],
    startsStopped: true,
    settings: z.strictObject({
      rebirth: z.boolean().default(true).describe('Whether it may ask an edge node for a rebirth, with an NCMD'),
      maxMetrics: z
        .int()
        .min(1)
        .default(1_000_000)
        .describe('A birth is refused if more would be known, of all edge nodes'),
    }),
  },
  async start(context) {
    await (await import('./host.ts')).startHost(context);
    return { ports: {} };
  },
});
