import { defineService, durationSetting, z } from '../../../sdk/internal.ts';

export const hostCollector = defineService({
  manifest: {
    kind: 'collector',
    name: 'host',
    version: '1.0.0',
    summary: "Publishes this computer's CPU, memory, disk and network figures",
    runtimes: ['node'],
    settings: z.strictObject({
      every: durationSetting('2s', '100ms').describe('How often CPU, memory and network are read'),
      diskEvery: durationSetting('10s', '100ms').describe('How often disks are read'),
    }),
  },
  async start(context) {
    const [{ collect }, { hostFigures }] = await Promise.all([import('./collect.ts'), import('./figures.ts')]);
    collect(context, hostFigures(context.settings, context.clock));
  },
});
