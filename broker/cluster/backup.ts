/** A cluster's backup is a tar.gz of a manifest and of NATS's own snapshots of its streams. */
import { randomBytes } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  ConflictError,
  InputError,
  TocsinError,
  UnavailableError,
  formatTime,
  messageOf,
  quote,
} from '../../sdk/internal.ts';
import { every, systemClock, type Log } from '../../sdk/internal.ts';
import { CLUSTER_MANIFEST, MANIFEST, pack, saveBackup, thenRemove } from '../kernel/backup/backup.ts';
import { checkWhole, damaged, extractOnly } from '../kernel/backup/restore.ts';
import { VERSION } from '../kernel/version.ts';
import { BLOB_KINDS } from './charter.ts';
import { Nats, PATIENCE, persist } from './nats/nats.ts';
import { PARCELS } from './nats/parcels.ts';
import { loadStream, saveStream, type StreamSnapshot } from './nats/snapshots.ts';
import { STREAM } from './nats/stream.ts';
import { Switchboard } from './nats/switchboard.ts';
import { CLUSTER_FORMAT, type Charter } from './records.ts';
import { BACKING_UP } from './upkeep.ts';

/** In the order of a backup. What an entry names is stored before it, and nothing is trimmed meanwhile, so the later ones have it. */
const PARTS = [STREAM, PARCELS, ...BLOB_KINDS];
const SECOND = 1000;

interface Manifest {
  release: string;
  time: string;
  name: string;
  /** By part. A cluster of the first format has only two. */
  streams: Record<string, StreamSnapshot>;
}

async function withNats<T>(address: string, client: string, log: Log, work: (nats: Nats) => Promise<T>): Promise<T> {
  const nats = await Nats.connect(address, client, log);
  return work(nats).finally(() => nats.close());
}

const exists = async (nats: Nats, part: string): Promise<boolean> =>
  (await persist(() => nats.descriptionOf(part), AbortSignal.timeout(PATIENCE))) !== undefined;

/** Safe while the cluster runs. */
export function backUpCluster(address: string, file: string, log: Log): Promise<Manifest & { bytes: number }> {
  const write = async (nats: Nats, scratch: string, archive: string): Promise<Manifest> => {
    if (!(await exists(nats, STREAM)))
      throw new InputError(`This NATS has no cluster ${quote(nats.name)}. Name the right one, as in nats://HOST/NAME.`);
    const switchboard = new Switchboard(nats, 'backup', SECOND, log);
    const announce = (): void => switchboard.announce(BACKING_UP, null);
    const announcing = every(systemClock, SECOND, announce);
    const manifest: Manifest = { release: VERSION, time: formatTime(Date.now()), name: nats.name, streams: {} };
    try {
      announce();
      for (const part of PARTS)
        if (await exists(nats, part)) manifest.streams[part] = await saveStream(nats, part, join(scratch, part));
    } finally {
      announcing.dispose();
      switchboard.dispose();
    }
    writeFileSync(join(scratch, CLUSTER_MANIFEST), `${JSON.stringify(manifest)}\n`);
    await pack(scratch, [CLUSTER_MANIFEST, ...Object.keys(manifest.streams)], archive);
    return manifest;
  };
  return withNats(address, 'tocsin backup', log, (nats) =>
    saveBackup('The cluster', file, (scratch, archive) => write(nats, scratch, archive)),
  );
}

function unpack(file: string, folder: string): Manifest & { charter: Charter } {
  try {
    extractOnly([CLUSTER_MANIFEST, MANIFEST, ...PARTS], file, folder);
    if (existsSync(join(folder, MANIFEST)))
      throw new InputError(`${file} is a single broker's backup. Restore it with --data, and then run tocsin move.`);
    if (!existsSync(join(folder, CLUSTER_MANIFEST))) throw damaged(file, `it has no ${CLUSTER_MANIFEST}`);
    const manifest = JSON.parse(readFileSync(join(folder, CLUSTER_MANIFEST), 'utf8')) as Manifest;
    const charter = JSON.parse(manifest.streams[STREAM]!.config.description!) as Charter;
    if (charter.format > CLUSTER_FORMAT || manifest.release.localeCompare(VERSION, 'en', { numeric: true }) > 0)
      throw new ConflictError(
        `${file} is from Tocsin ${manifest.release}, and this is ${VERSION}. Restore it with the newer Tocsin.`,
      );
    return { ...manifest, charter };
  } catch (error) {
    throw error instanceof TocsinError ? error : damaged(file, messageOf(error));
  }
}

async function load(nats: Nats, { name, streams, charter }: ReturnType<typeof unpack>, folder: string): Promise<void> {
  if (name !== nats.name)
    throw new ConflictError(`The backup is of the cluster ${quote(name)}. Give that name, as in nats://HOST/${name}.`);
  for (const part of PARTS)
    if (await exists(nats, part))
      throw new ConflictError(
        `This NATS has the stream ${quote(nats.streamName(part))} already, and a restore overwrites nothing. Use another NATS, or delete the cluster's streams.`,
      );
  const made: string[] = [];
  try {
    // The one that lets nodes start is last.
    for (const part of PARTS.toReversed().filter((each) => streams[each])) {
      const { config, state } = streams[part]!;
      const renewed = part === STREAM && {
        description: JSON.stringify({ ...charter, restored: randomBytes(4).toString('hex') }),
      };
      made.push(config.name);
      await loadStream(
        nats,
        { config: { ...config, ...renewed, num_replicas: nats.copies }, state },
        join(folder, part),
      );
    }
  } catch (error) {
    for (const stream of made) await nats.manager.streams.delete(stream).catch(() => undefined);
    throw new UnavailableError(`Nothing was restored. ${messageOf(error)}`);
  }
}

/** Whole or not at all, into a NATS that has no such cluster. */
export async function restoreCluster(file: string, address: string, log: Log): Promise<Manifest> {
  await checkWhole(file);
  const folder = mkdtempSync(join(tmpdir(), 'tocsin-restore-'));
  return thenRemove(folder, async () => {
    const manifest = unpack(file, folder);
    await withNats(address, 'tocsin restore', log, (nats) => load(nats, manifest, folder));
    return manifest;
  });
}
