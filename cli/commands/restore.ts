import { resolve } from 'node:path';
import { defaultDataDir } from '../../broker/kernel/store/data-folder.ts';
import { restore } from '../../broker/kernel/backup/restore.ts';
import { say } from '../output.ts';

export async function run(file: string, flags: { data?: string; cluster?: string }): Promise<void> {
  if (flags.cluster !== undefined) {
    const { restoreCluster } = await import('../../broker/cluster/backup.ts');
    const { time, name } = await restoreCluster(file, flags.cluster, { info: say, warn: say, error: say });
    return say(`Restored the cluster ${name} as it was at ${time}. Start its nodes with tocsin serve --cluster.`);
  }
  const dataDir = resolve(flags.data ?? defaultDataDir());
  const { time } = await restore(file, dataDir);
  say(`Restored the backup of ${time} into ${dataDir}. Start a broker on it with tocsin serve.`);
}
