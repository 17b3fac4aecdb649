/** Takes what a cluster keeps in shards out of a single broker's store, or that of a cluster of the first format. */
import { createReadStream, existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { InputError, UnavailableError } from '../../../sdk/internal.ts';
import { POINT_TO_POINT } from '../../kernel/notify/point-to-point.ts';
import { DURABLE_PREFIX } from '../../kernel/notify/queue.ts';
import { RETAINED, isAlarmValue } from '../../kernel/publish/retained.ts';
import { DATABASE } from '../../kernel/store/data-folder.ts';
import { Database } from '../../kernel/store/database.ts';
import type { Schema } from '../../kernel/store/format.ts';
import { IDENTITY } from '../../kernel/store/identity.ts';
import { BEGUN_ANEW, SUBSCRIPTIONS } from '../../kernel/subscribe/journal.ts';
import { HeldLease } from '../lease.ts';
import type { Blob, Blobs } from '../nats/blobs.ts';
import type { Stream } from '../nats/stream.ts';
import { SHARDS, shardOf, subjectOfShard, type Place, type ShardRecord } from '../records.ts';
import { shardOfQueue } from './crowding.ts';
import { folderOfShard, putImage } from './image.ts';

const [ALL, NOWHERE] = [-1, -2];

const clientOfDurable = (key: string): string => key.split('/')[1]!.replace(/%2[5F]/g, decodeURIComponent);

/** The layouts of the built-in services that are started in shards. Null stays with the steward. */
function shardOfDocument(collection: string, key: string): number | null {
  if (collection === RETAINED) return isAlarmValue(key) ? NOWHERE : null;
  if (collection === 'service/protocol.mqtt/share-queues') return ALL;
  if (collection.startsWith('service/protocol.mqtt/')) return shardOf(key.split('\0')[0]!);
  if (collection.startsWith('service/protocol.stomp/')) return shardOf(clientOfDurable(key));
  return /^service\/notifier\.(?:persistent-)?pull\//.test(collection) ? shardOf(key.split(' ')[0]!) : null;
}

function shardOfLog(log: string): number | null {
  if (!log.startsWith(DURABLE_PREFIX)) return null;
  const [kind, name] = JSON.parse(log.slice(DURABLE_PREFIX.length, -2)) as [string, string];
  if (kind === 'stomp-durable') return shardOf(clientOfDurable(name));
  const isNamed = [POINT_TO_POINT, 'mqtt-session', 'mqtt-share', 'pull', 'persistent-pull'].includes(kind);
  return isNamed ? shardOfQueue(kind, name) : null;
}

/** Each table with SQL for a row's shard. A table comes before those that its SQL reads. */
const rulesOf = (schemas: readonly Schema[]): [table: string, shard: string][] => [
  ['entries', '(SELECT shard_of_log(name) FROM main.logs WHERE id = log)'],
  ['logs', 'shard_of_log(name)'],
  ['documents', 'shard_of_document(collection, key)'],
  ...schemas.flatMap(({ shardedBy = {} }) =>
    Object.entries(shardedBy).map(([table, name]): [string, string] => [table, `shard_of(${name})`]),
  ),
];

function openWhole(file: string): DatabaseSyncInstance {
  const whole = new DatabaseSync(file);
  // Its file alone becomes the image, so nothing may stay in a log beside that.
  whole.exec('PRAGMA journal_mode = DELETE');
  const pure = { deterministic: true };
  whole.function('shard_of', pure, (name: string | null) =>
    name === null ? null : name === '*' ? ALL : shardOf(name),
  );
  whole.function('shard_of_log', pure, (log: string) => shardOfLog(log));
  whole.function('shard_of_document', pure, (collection: string, key: string) =>
    shardOfDocument(collection, JSON.parse(key) as string),
  );
  return whole;
}

/** Copies the database in a folder, which must not be in use, to a file. */
export function copyDatabase(folder: string, schemas: readonly Schema[], file: string): void {
  const database = new Database(folder, schemas);
  try {
    database.query(['select', 'VACUUM INTO ?', [file]]);
  } finally {
    database.close();
  }
}

/** Throws unless a node's folder has a copy of every shard. An empty folder stands for one that is given up. */
export function refuseUnlessAllShards(folder: string): void {
  const missing = SHARDS.filter((number) => !existsSync(folderOfShard(folder, number))).map(
    (number) => `shard-${number}`,
  );
  if (missing.length)
    throw new InputError(
      `${folder} lacks ${missing.join(', ')}. Copy those there from the nodes that had them last. To go on without one, make it as an empty folder.`,
    );
}

/**
 * Gives each shard its first image and record, and then gives the image of what is left for the steward.
 * @param scratch A folder with a copy of the store, which is changed.
 * @param copies The folder of a lost cluster's node, where the shards are apart already.
 */
export async function foundShards(
  { stream, blobs, signal }: { stream: Stream; blobs: Blobs; signal: AbortSignal },
  {
    scratch,
    schemas,
    delivered,
    copies,
  }: { scratch: string; schemas: readonly Schema[]; delivered: Place; copies?: string | undefined },
): Promise<Blob> {
  const [file, rules] = [join(scratch, DATABASE), copies ? [] : rulesOf(schemas)];
  const whole = openWhole(file);
  try {
    for (const number of SHARDS) {
      const folder = folderOfShard(scratch, number);
      const part = join(folder, 'part.db');
      mkdirSync(folder);
      copyDatabase(copies ? folderOfShard(copies, number) : folder, schemas, part);
      whole.prepare('ATTACH ? AS part').run(part);
      for (const [table, shard] of rules)
        whole.exec(`INSERT INTO part.${table} SELECT * FROM main.${table} WHERE ${shard} IN (${number}, ${ALL})`);
      whole.exec(`DELETE FROM part.documents WHERE collection = '${SUBSCRIPTIONS}';
        INSERT OR IGNORE INTO part.documents SELECT * FROM main.documents
        WHERE collection = '${IDENTITY}'
          OR (collection IN ('${SUBSCRIPTIONS}', '${BEGUN_ANEW}') AND shard_of(key ->> '$') = ${number});
        DETACH part`);
      const record: ShardRecord = {
        holder: null,
        lease: 0,
        delivered,
        batches: [],
        image: await putImage(blobs, number, createReadStream(part), signal),
      };
      // An earlier attempt may have got this far.
      const after = (await stream.last(subjectOfShard(number), signal))?.position ?? 0;
      if (!(await HeldLease.claim(stream, subjectOfShard(number), after, record, signal)))
        throw new UnavailableError('Another node is founding or upgrading this cluster.');
      rmSync(folder, { recursive: true });
    }
    for (const [table, shard] of rules) whole.exec(`DELETE FROM ${table} WHERE ${shard} IS NOT NULL`);
    whole.exec(`DELETE FROM documents WHERE collection = '${BEGUN_ANEW}'; VACUUM`);
  } finally {
    whole.close();
  }
  return blobs.put('images', createReadStream(file, { highWaterMark: 2 ** 20 }), signal);
}
