import { accessSync, constants, existsSync, statSync, statfsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../sdk/api/index.ts';
import { systemReason } from '../../formats/files/bytes.ts';
import { DATABASE, TOKEN_FILE, isHalfRestored } from '../../broker/kernel/store/data-folder.ts';
import { FORMAT_VERSION } from '../../broker/kernel/store/format.ts';
import { inspect } from '../../broker/kernel/backup/inspect.ts';
import { fail, ok, warn, type Finding } from './finding.ts';

const MIB = 2 ** 20;
/** The write-ahead log alone grows to this. */
const NO_SPACE = 64 * MIB;
const LITTLE_SPACE = 1024 * MIB;
const { R_OK, W_OK, X_OK } = constants;

const nearest = (path: string): string => (existsSync(path) || dirname(path) === path ? path : nearest(dirname(path)));

function checkFolder(dataDir: string): Finding {
  const there = nearest(dataDir);
  if (!statSync(there).isDirectory())
    return fail('folder', `${there} is a file, and not a folder.`, 'Name another with --data.');
  const files = [DATABASE, `${DATABASE}-wal`, `${DATABASE}-shm`, TOKEN_FILE, 'lock'].map((name) => join(dataDir, name));
  for (const path of [there, ...files.filter((file) => existsSync(file))]) {
    try {
      accessSync(path, path === there ? W_OK | X_OK : R_OK | W_OK);
    } catch (error) {
      const mend =
        "Run this as the broker's user. If you do, give it the folder with chown -R, or name another with --data.";
      return fail('folder', `${path} cannot be written: ${systemReason(error)}.`, mend);
    }
  }
  if (isHalfRestored(dataDir))
    return fail('folder', `A restore into ${dataDir} is not finished.`, 'Run tocsin restore again.');
  return ok('folder', there === dataDir ? `${dataDir} can be written.` : `${dataDir} will be made at the first start.`);
}

function checkPermissions(dataDir: string): Finding[] {
  if (process.platform === 'win32' || !existsSync(dataDir)) return [];
  const isOpen = (path: string): boolean => existsSync(path) && (statSync(path).mode & 0o077) !== 0;
  const token = join(dataDir, TOKEN_FILE);
  if (isOpen(dataDir) && isOpen(token)) {
    const mend = `Run chmod 700 on ${dataDir}. Delete the token's file and restart, to get a new one.`;
    return [fail('permissions', 'Other users can read the admin token.', mend)];
  }
  if (isOpen(dataDir))
    return [warn('permissions', 'Other users can look into the data folder.', `Run chmod 700 on ${dataDir}.`)];
  return [ok('permissions', 'Only its owner can look into the data folder.')];
}

export function judgeSpace(free: number, used: number): Finding {
  const message = `${Math.floor(free / MIB).toLocaleString('en')} MiB are free, and the database takes ${Math.ceil(used / MIB).toLocaleString('en')} MiB.`;
  const mend = 'Free some space, or move the data folder. On a full disk, durable events are refused.';
  if (free < NO_SPACE) return fail('disk', message, mend);
  return free < Math.max(LITTLE_SPACE, used) ? warn('disk', message, mend) : ok('disk', message);
}

function checkDatabase(file: string): Finding[] {
  try {
    return inspect(file, (database) => {
      const version = database.version();
      database.checkIntegrity();
      const upgrade = version < FORMAT_VERSION ? `, which the next start raises to ${FORMAT_VERSION}` : '';
      return [
        ok('format', `The database has format version ${version}${upgrade}.`),
        ok('integrity', 'Every page of the database is sound.'),
      ];
    });
  } catch (error) {
    const reason = messageOf(error);
    if (error instanceof RangeError)
      return [
        fail('format', `The database cannot be used: ${reason}.`, 'Or restore a backup from before the upgrade.'),
      ];
    if (/locked|unable to open|readonly/.test(reason))
      return [
        fail(
          'integrity',
          `The database cannot be read: ${reason}.`,
          'Close what else has it open, and run this again.',
        ),
      ];
    const mend = 'Stop the broker, move the data folder away, and run tocsin restore with your last backup.';
    return [fail('integrity', `The database is damaged: ${reason}.`, mend)];
  }
}

/** A node's database is a cache of what is in NATS, which it makes anew after any fault. */
export function checkData(dataDir: string, isNode: boolean): Finding[] {
  const folder = checkFolder(dataDir);
  if (folder.status === 'fail') return [folder];
  const file = join(dataDir, DATABASE);
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  const { bavail, bsize } = statfsSync(nearest(dataDir));
  return [
    folder,
    ...checkPermissions(dataDir),
    judgeSpace(bavail * bsize, size ?? 0),
    ...(size === undefined || isNode ? [] : checkDatabase(file)),
  ];
}
