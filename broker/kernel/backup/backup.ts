/** A backup is a tar.gz of a manifest, the database, the token and the plug-ins. restore.ts reads it. */
import {
  createReadStream,
  createWriteStream,
  existsSync,
  mkdtempSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { chmod, copyFile, cp } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { create } from 'tar';
import { systemReason } from '../../../formats/files/bytes.ts';
import { ConflictError, InputError, TocsinError, UnavailableError, formatTime, z } from '../../../sdk/internal.ts';
import { CULPRIT_FILE } from '../services/culprit.ts';
import { PLUGINS, type Plugin } from '../services/plugin-copies.ts';
import { VERSION } from '../version.ts';
import { DATABASE, NODE_FOLDER, PLUGIN_FOLDER, TOKEN_FILE, isNodeFolder } from '../store/data-folder.ts';
import { inspect } from './inspect.ts';

export const MANIFEST = 'tocsin-backup.json';
export const CLUSTER_MANIFEST = 'tocsin-cluster-backup.json';
export const BackupManifest = z.object({
  release: z.string(),
  format: z.int(),
  time: z.string(),
  /** Their folders. */
  plugins: z.array(z.string()),
});
export type BackupManifest = z.infer<typeof BackupManifest>;

const ATTEMPTS = 3;
/** The broker writes these into a plug-in's folder at each start. */
const NOT_KEPT = [CULPRIT_FILE, join('node_modules', 'tocsin')];

/** Throws if the file is not whole, by gzip's checksum and length. */
export function checkGzip(file: string): Promise<void> {
  return pipeline(createReadStream(file), createGunzip(), new Writable({ write: (_chunk, _encoding, done) => done() }));
}

/** Removes the folder after the work, or when the process exits in the middle of it. */
export async function thenRemove<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  try {
    return await work();
  } finally {
    process.off('exit', remove);
    remove();
  }
}

export function refuseNode(dataDir: string): void {
  if (!isNodeFolder(dataDir)) return;
  throw new ConflictError(
    `${dataDir} is the folder of a node, and a cluster's data is in NATS. Give --cluster with its address instead. ` +
      `If this is a single broker again, move ${join(dataDir, NODE_FOLDER)} away.`,
  );
}

const pluginsIn = (database: string): string[] =>
  inspect(database, (opened) => [...opened.list<Plugin>(PLUGINS).values()].map(({ folder }) => folder));

/** Gives nothing if a plug-in was replaced or removed meanwhile, since its copy may then be incomplete. */
async function copyOnce(dataDir: string, target: string): Promise<BackupManifest | undefined> {
  const [live, copy] = [join(dataDir, DATABASE), join(target, DATABASE)];
  const time = formatTime(Date.now());
  const format = inspect(live, (database) => {
    const version = database.version();
    database.copyTo(copy);
    return version;
  });
  inspect(copy, (database) => database.checkIntegrity());
  await chmod(copy, 0o600);
  if (existsSync(join(dataDir, TOKEN_FILE))) await copyFile(join(dataDir, TOKEN_FILE), join(target, TOKEN_FILE));
  const plugins = pluginsIn(copy);
  let failure: Error | undefined;
  for (const folder of plugins) {
    const from = join(dataDir, PLUGIN_FOLDER, folder);
    const filter = (path: string): boolean => !NOT_KEPT.includes(relative(from, path));
    await cp(from, join(target, PLUGIN_FOLDER, folder), { recursive: true, dereference: true, filter }).catch(
      (error: Error) => (failure = error),
    );
  }
  // The broker deletes a plug-in's files only after the database has stopped naming them.
  const current = pluginsIn(live);
  if (!plugins.every((folder) => current.includes(folder))) return undefined;
  if (failure)
    throw new UnavailableError(
      `No backup was made, since a plug-in cannot be copied (${failure.message}). Load it again, or remove it.`,
    );
  return { release: VERSION, format, time, plugins };
}

export async function pack(cwd: string, names: string[], archive: string): Promise<void> {
  const output = createWriteStream(archive, { mode: 0o600, flush: true });
  await pipeline(create({ cwd, portable: true, strict: true }, names), createGzip(), output);
  await checkGzip(archive);
}

async function writeArchive(dataDir: string, scratch: string, archive: string): Promise<BackupManifest> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const cwd = mkdtempSync(join(scratch, 'copy-'));
    const manifest = await copyOnce(dataDir, cwd);
    if (!manifest) {
      rmSync(cwd, { recursive: true });
      continue;
    }
    writeFileSync(join(cwd, MANIFEST), `${JSON.stringify(manifest)}\n`);
    await pack(
      cwd,
      [MANIFEST, DATABASE, TOKEN_FILE, PLUGIN_FOLDER].filter((name) => existsSync(join(cwd, name))),
      archive,
    );
    return manifest;
  }
  throw new UnavailableError('No backup was made, since the plug-ins kept changing. Try again.');
}

/** The file appears only when it is whole, and never in place of another. */
export async function saveBackup<Manifest>(
  what: string,
  file: string,
  write: (scratch: string, archive: string) => Promise<Manifest>,
): Promise<Manifest & { bytes: number }> {
  if (existsSync(file)) throw new ConflictError(`${file} is there already. Name a new file.`);
  try {
    // Beside the file, so that it can be renamed, and since /tmp is often small.
    const scratch = mkdtempSync(join(dirname(file), '.tocsin-backup-'));
    return await thenRemove(scratch, async () => {
      const archive = join(scratch, 'archive');
      const manifest = await write(scratch, archive);
      // Takes the name first, which fails if another has done so by now.
      writeFileSync(file, '', { flag: 'wx', mode: 0o600 });
      renameSync(archive, file);
      return { ...manifest, bytes: statSync(file).size };
    });
  } catch (error) {
    if (error instanceof TocsinError) throw error;
    throw new UnavailableError(`${what} cannot be backed up to ${file}: ${systemReason(error)}.`);
  }
}

/** Safe while a broker runs on the folder. */
export async function backUp(dataDir: string, file: string): Promise<BackupManifest & { bytes: number }> {
  refuseNode(dataDir);
  return saveBackup(dataDir, file, (scratch, archive) => {
    if (!statSync(join(dataDir, DATABASE), { throwIfNoEntry: false }))
      throw new InputError(`The folder ${dataDir} has no broker's data. Name the right one with --data.`);
    return writeArchive(dataDir, scratch, archive);
  });
}
