import { resolve } from 'node:path';
import { moveIntoCluster } from '../../broker/cluster/move.ts';
import { schemasOf } from '../../broker/kernel/control/feature.ts';
import { defaultDataDir } from '../../broker/kernel/store/data-folder.ts';
import { FEATURES } from '../../broker/start.ts';
import { plural } from '../../engine/language/index.ts';
import { say } from '../output.ts';

export async function run(flags: { data?: string; cluster: string; partitions?: number }): Promise<void> {
  const dataDir = resolve(flags.data ?? defaultDataDir());
  const options = { address: flags.cluster, partitions: flags.partitions };
  const moved = await moveIntoCluster(dataDir, schemasOf(FEATURES), options, { info: say, warn: say, error: say });
  say(
    `Moved ${plural(moved.subscriptions, 'subscription')}, what waits for ${plural(moved.keys, 'key')}, and a store of ` +
      `${(moved.bytes / 2 ** 20).toFixed(1)} MiB into a cluster of ${plural(moved.partitions, 'partition')}.`,
  );
  say(
    `Start each node with tocsin serve --cluster and the same address. ${dataDir} is as it was, but do not run it alone as well.`,
  );
}
