import { resolve } from 'node:path';
import { plural } from '../../engine/language/index.ts';
import { backUp } from '../../broker/kernel/backup/backup.ts';
import { defaultDataDir } from '../../broker/kernel/store/data-folder.ts';
import { EXIT, STOP_SIGNALS, say } from '../output.ts';

export async function run(file: string, flags: { data?: string; cluster?: string }): Promise<void> {
  // An exit removes the unfinished copy, where the signal itself would leave it.
  for (const signal of STOP_SIGNALS) process.on(signal, () => process.exit(EXIT.badInput));
  const sizeOf = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
  if (flags.cluster !== undefined) {
    const { backUpCluster } = await import('../../broker/cluster/backup.ts');
    const { bytes, name } = await backUpCluster(flags.cluster, resolve(file), { info: say, warn: say, error: say });
    return say(`Backed up the cluster ${name} to ${file} (${sizeOf(bytes)}). It holds secrets.`);
  }
  const dataDir = resolve(flags.data ?? defaultDataDir());
  const { bytes, plugins } = await backUp(dataDir, resolve(file));
  say(
    `Backed up ${dataDir}, with ${plural(plugins.length, 'plug-in')}, to ${file} (${sizeOf(bytes)}). It holds secrets.`,
  );
}
