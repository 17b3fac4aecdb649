import { defineService, runEntries } from '../../../sdk/internal.ts';
import { readClientTls } from '../../../sdk/node/internal.ts';
import { POSITIONS, type Position } from './positions.ts';
import { Settings, nameOf } from './settings.ts';

export const kafkaLink = defineService({
  manifest: {
    kind: 'link',
    name: 'kafka',
    version: '1.0.0',
    summary: 'Consumes topics of Kafka in a group, and produces to others',
    runtimes: ['node'],
    startsStopped: true,
    settings: Settings,
  },
  async start(context) {
    const { ClusterLink } = await import('./cluster-link.ts');
    const positions = await context.broker.storage.list<Position>(POSITIONS);
    // The service waits for these, and an entry does not, so that no event falls between an entry and its edited self.
    const leaving = new Set<Promise<void>>();
    context.own({ dispose: async () => void (await Promise.all(leaving)) });
    const clusters = await runEntries(context, 'clusters', {
      identify: nameOf,
      prepare: (cluster) => readClientTls(cluster),
      start: (cluster, part) => new ClusterLink(part, cluster, { positions, leaving }),
      prune(names) {
        for (const key of positions.keys())
          if (!names.has(key.split(' ')[0]!) && positions.delete(key)) context.broker.storage.delete(POSITIONS, key);
      },
    });
    return { peers: () => clusters.running.map((cluster) => cluster.describe()) };
  },
});
