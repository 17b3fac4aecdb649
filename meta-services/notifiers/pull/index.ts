import { defineService, z, type Factory } from '../../../sdk/internal.ts';
import { LateAcknowledgements } from './late-acknowledgements.ts';
import { PullOutlet } from './outlet.ts';

function pullService(name: string, summary: string, durable: boolean, maxMatches: number, maxBytes: number): Factory {
  const settings = z.strictObject({
    lease: z
      .number()
      .positive()
      .default(30)
      .describe('Seconds until a pulled match that is not acknowledged comes again'),
    maxMatches: z.int().min(1).default(maxMatches).describe('For each subscription'),
    maxBytes: z.int().min(1).default(maxBytes).describe('For each subscription'),
  });
  return defineService({
    manifest: { kind: 'notifier', name, version: '1.0.0', summary, runtimes: ['node'], settings, mode: { durable } },
    async start({ broker, clock, settings: { lease, maxMatches: maxEvents, maxBytes } }) {
      const late = durable ? await LateAcknowledgements.load(broker.storage) : undefined;
      const whenFull = durable ? 'drop-newest' : 'drop-oldest';
      return {
        open(subscription) {
          const queue = broker.openQueue({ kind: name, name: subscription, durable, maxEvents, maxBytes, whenFull });
          return new PullOutlet(subscription, queue, clock, lease * 1000, late);
        },
      };
    },
  });
}

export const pullNotifier = pullService(
  'pull',
  'Keeps matches in memory until they are pulled and acknowledged',
  false,
  10_000,
  2 ** 26,
);

export const persistentPullNotifier = pullService(
  'persistent-pull',
  'Keeps matches on disk until they are pulled and acknowledged',
  true,
  10_000_000,
  2 ** 34,
);
