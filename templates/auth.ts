import { createHash } from 'node:crypto';
import { Signal, defineService, z } from 'tocsin/sdk';

const settings = z.strictObject({
  tokens: z
    .record(z.string(), z.string())
    .default({})
    .describe("Each user's name, by the SHA-256 of their token in hexadecimal"),
});

/** Operators with fixed tokens, and no passwords. */
export default [
  defineService({
    manifest: {
      kind: 'auth',
      name: 'example',
      version: '1.0.0',
      summary: 'Fixed tokens',
      runtimes: ['node'],
      settings,
    },
    start(context) {
      const owners = new Map(Object.entries(context.settings.tokens));
      const names = new Set(owners.values());
      return {
        isEmpty: false,
        changed: new Signal(),
        account: (name) => (names.has(name) ? { name, role: 'operator', publish: ['#'], subscribe: ['#'] } : undefined),
        ownerOf: (token) => owners.get(createHash('sha256').update(token).digest('hex')),
        checkPassword: () => Promise.resolve(false),
      };
    },
  }),
];
