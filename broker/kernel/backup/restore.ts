import {
  chmodSync,
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { extract } from 'tar';
import { systemReason } from '../../../formats/files/bytes.ts';
import { ConflictError, InputError, TocsinError, UnavailableError } from '../../../sdk/internal.ts';
import { VERSION } from '../version.ts';
import { BackupManifest, CLUSTER_MANIFEST, MANIFEST, checkGzip, refuseNode, thenRemove } from './backup.ts';
import { DATABASE, PLUGIN_FOLDER, RESTORING, TOKEN_FILE, isHalfRestored } from '../store/data-folder.ts';
import { lockFolder } from '../store/database.ts';
import { FORMAT_VERSION } from '../store/format.ts';
import { inspect } from './inspect.ts';

/** In the order in which they move in. The database is last, so the folder has data only when it has all of it. */
const PARTS = [PLUGIN_FOLDER, TOKEN_FILE, DATABASE];

export const damaged = (file: string, why: string): InputError =>
  new InputError(`${file} is no backup of Tocsin, or a damaged one: ${why}. Nothing was restored.`);

function readManifest(file: string, folder: string): BackupManifest {
  if (existsSync(join(folder, CLUSTER_MANIFEST)))
    throw new InputError(`${file} is the backup of a cluster. Restore it with --cluster and the address of a NATS.`);
  if (!existsSync(join(folder, MANIFEST))) throw damaged(file, `it has no ${MANIFEST}`);
  const written = JSON.parse(readFileSync(join(folder, MANIFEST), 'utf8')) as unknown;
  // These two first, since a later release may write the rest otherwise.
  const { release = '', format = 0 } =
    BackupManifest.pick({ release: true, format: true }).safeParse(written).data ?? {};
  if (format > FORMAT_VERSION || release.localeCompare(VERSION, 'en', { numeric: true }) > 0) {
    throw new ConflictError(
      `${file} is from Tocsin ${release} (format version ${format}), and this is ${VERSION} (${FORMAT_VERSION}). Restore it with the newer Tocsin.`,
    );
  }
  const { data } = BackupManifest.safeParse(written);
  if (!data) throw damaged(file, `its ${MANIFEST} is incomplete`);
  return data;
}

/** Only files and folders, and only under these names. */
export function extractOnly(names: string[], file: string, cwd: string): void {
  extract({
    ...{ file, cwd, sync: true, strict: true, preserveOwner: false },
    // Events that repeat themselves pack as well as gzip can, so it is read in small pieces.
    ...{ maxDecompressionRatio: Infinity, maxReadSize: 2 ** 16 },
    filter: (path, entry) =>
      names.includes(path.split('/')[0]!) && 'type' in entry && /^(File|Directory)$/.test(entry.type),
  });
}

export function checkWhole(file: string): Promise<void> {
  return checkGzip(file).catch((error: NodeJS.ErrnoException) => {
    throw error.syscall
      ? new InputError(`${file} cannot be read: ${systemReason(error)}.`)
      : damaged(file, error.message);
  });
}

function unpack(file: string, cwd: string): BackupManifest {
  try {
    extractOnly([MANIFEST, CLUSTER_MANIFEST, ...PARTS], file, cwd);
    const manifest = readManifest(file, cwd);
    const needed = [DATABASE, ...manifest.plugins.map((folder) => join(PLUGIN_FOLDER, folder))];
    const missing = needed.find((path) => !existsSync(join(cwd, path)));
    if (missing) throw damaged(file, `it has no ${missing}`);
    inspect(join(cwd, DATABASE), (database) => {
      database.version();
      database.checkIntegrity();
    });
    return manifest;
  } catch (error) {
    const isSystems = (error as NodeJS.ErrnoException).syscall !== undefined;
    throw error instanceof TocsinError || isSystems ? error : damaged(file, systemReason(error));
  }
}

function flush(folder: string): void {
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    const path = join(folder, name);
    if (!statSync(path).isFile()) continue;
    // Windows flushes only what is open for writing.
    const descriptor = openSync(path, process.platform === 'win32' ? 'r+' : 'r');
    fsyncSync(descriptor);
    closeSync(descriptor);
  }
}

/** The folder must be locked. */
function fill(dataDir: string, file: string): Promise<BackupManifest> {
  const staging = join(dataDir, RESTORING);
  const clear = (): void => PARTS.forEach((name) => rmSync(join(dataDir, name), { recursive: true, force: true }));
  if (isHalfRestored(dataDir)) clear();
  // SQLite would play a log that was left behind into the restored database.
  const there = [DATABASE, `${DATABASE}-wal`, ...PARTS].find((name) => existsSync(join(dataDir, name)));
  if (there)
    throw new ConflictError(
      `${dataDir} has data already (${there}), and a restore overwrites nothing. Move the folder away, or name another with --data.`,
    );
  rmSync(staging, { recursive: true, force: true });
  mkdirSync(staging, { mode: 0o700 });
  return thenRemove(staging, () => {
    const manifest = unpack(file, staging);
    flush(staging);
    try {
      for (const name of PARTS.filter((each) => existsSync(join(staging, each)))) {
        chmodSync(join(staging, name), name === PLUGIN_FOLDER ? 0o700 : 0o600);
        renameSync(join(staging, name), join(dataDir, name));
      }
    } catch (error) {
      clear();
      throw error;
    }
    return Promise.resolve(manifest);
  });
}

/** Restores a backup, whole or not at all, into a folder that has no broker's data. */
export async function restore(file: string, dataDir: string): Promise<BackupManifest> {
  refuseNode(dataDir);
  await checkWhole(file);
  let lock: ReturnType<typeof lockFolder> | undefined;
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    lock = lockFolder(dataDir);
    return await fill(dataDir, file);
  } catch (error) {
    if (error instanceof TocsinError) throw error;
    throw new UnavailableError(`Nothing was restored into ${dataDir}: ${systemReason(error)}.`);
  } finally {
    lock?.close();
  }
}
