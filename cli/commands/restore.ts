import { resolve } from 'node:path';
import { defaultDataDir } from '../../broker/kernel/store/data-folder.ts';
import { restore } from '../../broker/kernel/backup/restore.ts';
import { say } from '../output.ts';

export async function run(file: string, flags: { data?: string }): Promise<void> {
  const dataDir = resolve(flags.data ?? defaultDataDir());
  const { time } = await restore(file, dataDir);
  say(`Restored the backup of ${time} into ${dataDir}. Start a broker on it with tocsin serve.`);
}
