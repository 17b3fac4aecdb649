import { defineService, z, type Factory, type QueueOptions } from '../../../sdk/internal.ts';
import { LateAcknowledgements } from './late-acknowledgements.ts';
import { PullOutlet } from './outlet.ts';

interface Mode extends Pick<QueueOptions, 'whenFull' | 'maxBytes'> {
  name: string;
  summary: string;
  /** It makes its subscription durable. The queue is, in any case. */
  durable: boolean;
  maxMatches: number;
}

function pullService({ name, summary, durable, whenFull, maxMatches, maxBytes }: Mode): Factory {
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
    manifest: {
      kind: 'notifier',
      name,
      version: '1.0.0',
      summary,
      runtimes: ['node'],
      inShards: true,
      settings,
      mode: { durable },
    },
    async start({ broker, clock, settings: { lease, maxMatches: maxEvents, maxBytes } }) {
      const late = await LateAcknowledgements.load(broker.storage);
      return {
        open(subscription) {
          const queue = broker.openQueue({
            kind: name,
            name: subscription,
            durable: true,
            maxEvents,
            maxBytes,
            whenFull,
          });
          return new PullOutlet(subscription, queue, clock, lease * 1000, late);
        },
      };
    },
  });
}

export const pullNotifier = pullService({
  name: 'pull',
  summary: 'Keeps the newest matches until they are pulled and acknowledged',
  durable: false,
  whenFull: 'drop-oldest',
  maxMatches: 10_000,
  maxBytes: 2 ** 26,
});

export const persistentPullNotifier = pullService({
  name: 'persistent-pull',
  summary: 'Keeps matches on disk until they are pulled and acknowledged',
  durable: true,
  whenFull: 'drop-newest',
  maxMatches: 10_000_000,
  maxBytes: 2 ** 34,
});
