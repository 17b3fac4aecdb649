import { createWriteStream, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Worker } from 'node:worker_threads';
import { createGunzip } from 'node:zlib';
import type { Batch, Query, Reply } from '../../kernel/store/batch.ts';
import { DATABASE } from '../../kernel/store/data-folder.ts';
import type { Schema } from '../../kernel/store/format.ts';
import { SqliteDisk } from '../../kernel/store/sqlite-disk.ts';
import type { HeldLease } from '../lease.ts';
import type { Member } from '../member.ts';
import type { Blob } from '../nats/blobs.ts';
import type { Place, ShardRecord } from '../records.ts';
import { asking, packBatch, unpackBatch } from '../store/batches.ts';
import { LeasedDisk, type Ship } from '../store/disks.ts';
import { erases, maxAgeOfImage } from '../store/erased.ts';
import { refusedCopy, withImage } from '../store/replica.ts';
import { sum } from '../sum.ts';
import { putImage } from './image.ts';

const LENGTH_BYTES = 4;
const MOST_JOINED = 100;
/** A blob is read whole. */
const LARGEST_BLOB = 8 * 2 ** 20;
const FETCHED_AHEAD = 8;
/** Each chunk takes a turn of a node that is busy taking over. */
const CHUNK = 4 * 2 ** 20;
/** A new image is due when the batches have this much, or more than the store if that is larger. It bounds what a takeover replays. */
const MIN_GROWTH = 2 ** 20;
/** About what replaying a batch costs, beside its bytes. */
const BATCH_BYTES = 2000;

/** Each batch in a blob has its length before it. Those that follow each other become one, which is far quicker to apply. */
function batchesIn(bytes: Buffer): Batch[] {
  const runs: Batch[][] = [[]];
  for (let at = 0; at < bytes.length;) {
    const batch = unpackBatch(bytes.subarray(at + LENGTH_BYTES, (at += LENGTH_BYTES + bytes.readUInt32BE(at))));
    // Its queries come after its writes, and before the next one's.
    if (runs.at(-1)!.push(batch) >= MOST_JOINED || batch.queries.length) runs.push([]);
  }
  return runs.map((run) => ({
    ...asking(...run.flatMap(({ queries }) => queries)),
    writes: run.flatMap(({ writes }) => writes),
    bodies: new Uint8Array(Buffer.concat(run.map(({ bodies }) => bodies))),
  }));
}

/** A shard's batches are in blobs that only its next holder reads. Its entries say how far those count. */
export class ShardDisk extends LeasedDisk<ShardRecord> {
  /** Whether the record's last blob is this holder's own, and so can grow. */
  private isGrowing = false;
  private imagedAt = performance.now();
  private erasedAt = -Infinity;

  private constructor(
    member: Member,
    lease: HeldLease<ShardRecord>,
    private readonly number: number,
    private readonly local: SqliteDisk,
    private readonly folder: string,
  ) {
    super(member, lease);
  }

  /** Makes the node's copy anew, from the image and the batches. */
  static async open(
    member: Member,
    lease: HeldLease<ShardRecord>,
    { number, folder, schemas, thread }: { number: number; folder: string; schemas: readonly Schema[]; thread: Worker },
    signal: AbortSignal,
  ): Promise<ShardDisk> {
    const { blobs, log } = member;
    const { image, batches } = lease.record;
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const fetch = (blob: Blob): Promise<Buffer> => {
      const bytes = blobs.get(blob, signal);
      bytes.catch(() => undefined);
      return bytes;
    };
    const later = batches.slice(FETCHED_AHEAD);
    const fetched = batches.slice(0, FETCHED_AHEAD).map(fetch);
    if (image)
      await pipeline(
        blobs.pieces(image, signal),
        createGunzip({ chunkSize: CHUNK }),
        createWriteStream(join(folder, DATABASE)),
      );
    const local = await SqliteDisk.open(folder, schemas, log, thread);
    const disk = new ShardDisk(member, lease, number, local, folder);
    try {
      await disk.ask([['select', 'PRAGMA synchronous = OFF', []]]);
      for (let bytes; (bytes = await fetched.shift());) {
        fetched.push(...later.splice(0, 1).map(fetch));
        await Promise.all(batchesIn(bytes).map((batch) => disk.apply(batch)));
      }
      return disk;
    } catch (error) {
      await disk.close();
      throw error;
    }
  }

  /** Another node takes over only when it has not heard this one for a whole lease. */
  get isInDoubt(): boolean {
    return this.member.roster.age > this.member.lease;
  }

  /** Saves an image if one is due. */
  async review(signal: AbortSignal): Promise<void> {
    const { member, lease, number } = this;
    const growth = sum(lease.record.batches.map(({ bytes, pieces }) => bytes! + pieces * BATCH_BYTES));
    const began = performance.now();
    const maxAge = maxAgeOfImage(this.erasedAt >= this.imagedAt, lease.record.image?.bytes ?? 0, member.lease);
    const isOld = began - this.imagedAt > maxAge;
    if (!growth || (!isOld && growth < (member.space.isTight ? MIN_GROWTH / 16 : MIN_GROWTH))) return;
    const [{ value } = {}] = (
      await this.ask([
        [
          'select',
          'SELECT (page_count - freelist_count) * page_size AS bytes FROM pragma_page_count, pragma_freelist_count, pragma_page_size',
          [],
        ],
      ])
    ).answers;
    if (!isOld && growth < (value as [{ bytes: number }])[0].bytes) return;
    let [covered, saving] = [0, undefined as Promise<Blob> | undefined];
    // In the lease's turn, so that it is between two batches.
    await lease.write({}, ({ batches }) => {
      [covered, this.isGrowing] = [batches.length, false];
      saving = withImage(this.local, this.folder, (file) => putImage(member.blobs, number, file, signal));
      saving.catch(() => undefined);
      return Promise.resolve({});
    });
    const image = await saving;
    await lease.write({ image }, ({ batches }) => Promise.resolve({ changes: { batches: batches.slice(covered) } }));
    this.imagedAt = began;
  }

  async close(): Promise<void> {
    this.dispose();
    await this.local.commit({ ...asking(), close: true });
  }

  protected ask(queries: Query[]): Promise<Reply> {
    return queries.length ? this.local.commit(asking(...queries)) : Promise.resolve({ answers: [] });
  }

  protected async save(batch: Batch | undefined, delivered: Place, ship: Ship): Promise<Reply | undefined> {
    let reply: Promise<Reply> | undefined;
    await this.lease.write({ delivered }, async (record) => {
      // Nobody reads the copy before this batch is stored, so the two can go at once.
      reply = batch && this.apply(batch);
      const [shipped, batches] = await Promise.all([
        ship(),
        batch ? this.grow(record.batches, batch) : record.batches,
        reply,
      ]);
      return { ...shipped, changes: { batches } };
    });
    return reply;
  }

  private async apply(batch: Batch): Promise<Reply> {
    if (erases(batch)) this.erasedAt = performance.now();
    const reply = await this.local.commit(batch);
    if (reply.error === undefined) return reply;
    this.member.fail(refusedCopy(reply.error));
    throw refusedCopy(reply.error);
  }

  private async grow(batches: Blob[], batch: Batch): Promise<Blob[]> {
    const { blobs, signal } = this.member;
    const [bytes, length] = [packBatch(batch), Buffer.alloc(LENGTH_BYTES)];
    length.writeUInt32BE(bytes.length);
    const onto = this.isGrowing && batches.at(-1)!.bytes! < LARGEST_BLOB ? batches.at(-1) : undefined;
    this.isGrowing = true;
    const grown = await blobs.put(`shard-${this.number}`, [Buffer.concat([length, bytes])], signal, onto);
    return [...batches.filter((blob) => blob !== onto), grown];
  }
}
