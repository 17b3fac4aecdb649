/** Founds a cluster on the data of a single broker, or on a node's copy of a cluster that is lost. The data folder is only read. */
import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { recordsOf, reviveSnapshot, withoutTape } from '../../engine/detection/snapshot-records.ts';
import type { HeadRecord, KeyRecord } from '../../engine/detection/snapshot-records.ts';
import { TABLES } from '../../engine/detection/tables.ts';
import {
  ConflictError,
  InputError,
  UnavailableError,
  messageOf,
  quote,
  systemClock,
  type EventOrigin,
  type Log,
  type Table,
} from '../../sdk/internal.ts';
import type { ClusterOptions } from '../kernel/options.ts';
import { PACKED, PLUGINS, packageIn, type Plugin } from '../kernel/services/plugin-copies.ts';
import { packCopy } from '../kernel/services/plugin-package.ts';
import { DATABASE, loadAdminToken } from '../kernel/store/data-folder.ts';
import type { Schema } from '../kernel/store/format.ts';
import { IDENTITY } from '../kernel/store/identity.ts';
import { SqliteStore } from '../kernel/store/sqlite-store.ts';
import type { Store } from '../kernel/store/store.ts';
import { BEGUN_ANEW, HEADS, SUBSCRIPTIONS, hasStoppedCleanly, keysOf } from '../kernel/subscribe/journal.ts';
import type { StoredSubscription } from '../kernel/subscribe/keeper.ts';
import { SavedTapes } from '../kernel/subscribe/saved-tapes.ts';
import { newCharter, provideCharter } from './charter.ts';
import { Definitions } from './detection/definitions.ts';
import { PLACEMENTS } from './detection/placement.ts';
import type { Shares } from './detection/shares.ts';
import { writeShares } from './detection/states.ts';
import { HeldLease } from './lease.ts';
import { Blobs } from './nats/blobs.ts';
import { Nats, PATIENCE } from './nats/nats.ts';
import { Stream } from './nats/stream.ts';
import { CLUSTER_FORMAT, STEWARD, startOf, subjectOf, type PartitionRecord, type StewardRecord } from './records.ts';
import { SHARED, TOKEN } from './shared-services.ts';
import { foundShards, refuseUnlessAllShards } from './shards/split.ts';
import { readMark } from './store/mark.ts';

/** No event is read here. */
const ORIGIN: EventOrigin = {
  idPrefix: '',
  read() {
    throw new Error('A move reads no event.');
  },
};

export interface Moved {
  subscriptions: number;
  /** Those for which something waits. */
  keys: number;
  bytes: number;
  partitions: number;
}

interface Detection {
  definitions: Definitions;
  shares: Shares;
}

/** Takes what waits out of the store, as the share of the first partition. The first steward then spreads it. */
async function takeDetection(store: Store): Promise<Detection> {
  const subscriptions = await store.list<StoredSubscription>(SUBSCRIPTIONS);
  const shares: Shares = [];
  const tapes = new SavedTapes(store, ORIGIN);
  const heads = await store.list<HeadRecord>(HEADS);
  for (const id of subscriptions.keys()) if (!heads.has(id)) store.put(BEGUN_ANEW, id, true);
  for (const [id, saved] of heads) {
    const tape = saved.tape && (await tapes.load(saved.tape.name));
    const records = await store.list<KeyRecord>(keysOf(id));
    const [head, ...keys] = recordsOf(withoutTape(reviveSnapshot(saved, records.values(), ORIGIN, tape)));
    shares.push([id, { head, keys }]);
    store.clear(keysOf(id));
  }
  tapes.save([]);
  store.clear(HEADS);
  store.clear(PLACEMENTS);
  const placements = [...subscriptions.values()].map((stored) => ({ stored, home: 0 }));
  const tables = [...(await store.list<Table>(TABLES))];
  return { definitions: new Definitions({ placements, tables }), shares };
}

async function withStore<T>(
  folder: string,
  schemas: readonly Schema[],
  log: Log,
  use: (store: Store) => Promise<T>,
): Promise<T> {
  const store = await SqliteStore.open(folder, schemas, ORIGIN, systemClock, log);
  return use(store).finally(() => store.close());
}

/** Makes the cluster's store in `scratch`, from a copy of the broker's. */
async function prepare(
  dataDir: string,
  scratch: string,
  schemas: readonly Schema[],
  log: Log,
): Promise<Detection & { id: string; firstSequence: number }> {
  if (!existsSync(join(dataDir, DATABASE)))
    throw new InputError(`The folder ${dataDir} has no broker's data. Name the right one with --data.`);
  await withStore(dataDir, schemas, log, async (store) => {
    if (!(await hasStoppedCleanly(store)))
      throw new ConflictError(
        'The broker did not stop cleanly. Start it once with tocsin serve, stop it, and try again.',
      );
    await store.select('VACUUM INTO ?', join(scratch, DATABASE));
  });
  return withStore(scratch, schemas, log, async (store) => {
    const identity = await store.list<string | number>(IDENTITY);
    const detection = await takeDetection(store);
    // A node's copy has the packages and the token already.
    const copy = readMark(dataDir);
    for (const [name, { folder }] of copy ? [] : await store.list<Plugin>(PLUGINS)) {
      const packed = await packCopy(join(dataDir, 'plugins', folder)).catch((error: unknown) => {
        throw new InputError(`The plug-in ${name} cannot be moved: ${messageOf(error)} Load it again, or remove it.`);
      });
      store.put(packageIn(folder), PACKED, packed);
    }
    if (!copy) store.put(SHARED, TOKEN, loadAdminToken(dataDir));
    await store.saved();
    const firstSequence = Math.max(identity.get('events') as number, copy?.closed?.delivered.sequence ?? 0);
    return { id: identity.get('id') as string, firstSequence, ...detection };
  });
}

export async function moveIntoCluster(
  dataDir: string,
  schemas: readonly Schema[],
  options: ClusterOptions,
  log: Log,
): Promise<Moved> {
  const scratch = mkdtempSync(join(tmpdir(), 'tocsin-move-'));
  let nats: Nats | undefined;
  try {
    const copies = readMark(dataDir)?.format ? dataDir : undefined;
    if (copies) refuseUnlessAllShards(copies);
    const { id, firstSequence, definitions, shares } = await prepare(dataDir, scratch, schemas, log);
    nats = await Nats.connect(options.address, 'tocsin move', log);
    const ending = new AbortController();
    nats.lost.listen(() => ending.abort());
    const { signal } = ending;
    const offered = newCharter({ id, firstSequence, partitions: options.partitions, moved: true });
    const charter = await provideCharter(nats, offered, AbortSignal.timeout(PATIENCE));
    const blobs = new Blobs(nats);
    const stream = new Stream(nats, blobs, charter.stamp);
    // A move that broke off may be run again, so long as the broker has not run since.
    if (charter.id !== id || charter.firstSequence !== firstSequence || (await stream.last(STEWARD, signal))) {
      throw new ConflictError(
        `The cluster ${quote(nats.name)} is there already, and a move only founds one. Give another name, as in nats://HOST/NAME.`,
      );
    }
    const place = startOf(charter);
    const write = async <Record extends PartitionRecord | StewardRecord>(
      subject: string,
      record: Record,
    ): Promise<void> => {
      const after = (await stream.last(subject, signal))?.position ?? 0;
      if (!(await HeldLease.claim(stream, subject, after, record, signal)))
        throw new UnavailableError('Another move into this cluster is under way.');
    };
    const saved = await definitions.save(blobs, signal);
    for (let number = 0; number < charter.partitions; number++) {
      const state = await writeShares(blobs, 'blobs', number ? [] : shares, signal, (record) => record);
      await write(subjectOf(number), {
        holder: null,
        lease: 0,
        through: 0,
        snapshot: { ...place, state, definitions: saved, format: CLUSTER_FORMAT },
      });
    }
    const { size: bytes } = statSync(join(scratch, DATABASE));
    const blob = await foundShards({ stream, blobs, signal }, { scratch, schemas, delivered: place, copies });
    // Last, since it is what lets nodes start.
    await write(STEWARD, {
      holder: null,
      lease: 0,
      delivered: place,
      image: { blob, position: 0, time: 0, bytes: blob.bytes!, delivered: place },
    });
    const keys = shares.reduce((sum, [, share]) => sum + share.keys.length, 0);
    return { subscriptions: definitions.placements.size, keys, bytes, partitions: charter.partitions };
  } finally {
    await nats?.close();
    rmSync(scratch, { recursive: true, force: true });
  }
}
