import { defineService, z } from '../../../sdk/internal.ts';

export const objectAdapter = defineService({
  manifest: {
    kind: 'adapter',
    name: 'object',
    version: '1.0.0',
    summary: 'Reads JSON, JSON lines, CBOR, MessagePack and single values, gzipped or not',
    runtimes: ['node', 'browser'],
    settings: z.strictObject({
      maxInflatedBytes: z
        .int()
        .min(1)
        .default(8 * 2 ** 20)
        .describe('A gzipped body that is larger once inflated is not read'),
    }),
  },
  async start({ settings }) {
    const { ObjectAdapter } = await import('./adapter.ts');
    return new ObjectAdapter(settings.maxInflatedBytes);
  },
});
