import { createReadStream, createWriteStream, existsSync, mkdirSync, rmSync, type ReadStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { UnavailableError, type Log } from '../../../sdk/internal.ts';
import type { Batch, Query, Reply } from '../../kernel/store/batch.ts';
import { DATABASE } from '../../kernel/store/data-folder.ts';
import type { Schema } from '../../kernel/store/format.ts';
import { SqliteDisk } from '../../kernel/store/sqlite-disk.ts';
import type { Blobs } from '../nats/blobs.ts';
import type { Entry } from '../nats/stream.ts';
import { eraOf, startOf, type Charter, type Place, type StewardRecord } from '../records.ts';
import type { Lease } from '../roster.ts';
import { asking, unpackBatch } from './batches.ts';
import { erases } from './erased.ts';
import { readMark, writeMark, type Standing } from './mark.ts';

const IMAGE = 'image.db';

export const refusedCopy = (error: string): UnavailableError =>
  new UnavailableError(`The disk refuses this node's copy of the store (${error}). Free some space.`);

/** The image has the batches that the disk was given before this call, and no other. */
export async function withImage<T>(
  disk: SqliteDisk,
  folder: string,
  use: (file: ReadStream) => Promise<T>,
): Promise<T> {
  const path = join(folder, IMAGE);
  rmSync(path, { force: true });
  try {
    const [{ error } = {}] = (await disk.commit(asking(['select', 'VACUUM INTO ?', [path]]))).answers;
    if (error !== undefined) throw new UnavailableError(`The store cannot be copied: ${error}.`);
    return await use(createReadStream(path, { highWaterMark: 2 ** 20 }));
  } finally {
    rmSync(path, { force: true });
  }
}

/**
 * This node's copy of the store, in SQLite, so that it can be searched. It is only a cache of the stream: after a crash
 * it is thrown away and made again from the newest image, which is why it need not wait for the disk.
 */
export class Replica implements Standing {
  position: number;
  delivered: Place;
  /** Nothing was erased after this position. */
  erasedAt: number;
  isSound = true;
  private own: { holder: string; number: number; batch: Batch; reply?: Promise<Reply> } | undefined;

  private constructor(
    private readonly disk: SqliteDisk,
    private readonly folder: string,
    private readonly charter: Charter,
    standing: Standing,
  ) {
    ({ position: this.position, delivered: this.delivered } = standing);
    this.erasedAt = standing.position;
  }

  /** The data folder must be locked. */
  static async open(
    {
      folder,
      schemas,
      charter,
      blobs,
      log,
    }: { folder: string; schemas: readonly Schema[]; charter: Charter; blobs: Blobs; log: Log },
    steward: Lease<StewardRecord> | undefined,
    signal: AbortSignal,
  ): Promise<Replica> {
    const image = steward?.record.image;
    const mark = readMark(folder);
    const closed = mark?.stamp === eraOf(charter) && existsSync(join(folder, DATABASE)) ? mark.closed : undefined;
    // The stream is never trimmed past the image. A copy is ahead of a stream that has come back from a backup.
    const isOfUse = closed && closed.position >= (image?.position ?? 0) && closed.position <= (steward?.position ?? 0);
    if (!isOfUse) rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeMark(folder, charter);
    if (image && !isOfUse) await pipeline(blobs.pieces(image.blob, signal), createWriteStream(join(folder, DATABASE)));
    const disk = await SqliteDisk.open(folder, schemas, log);
    await disk.commit(asking(['select', 'PRAGMA synchronous = OFF', []]));
    return new Replica(
      disk,
      folder,
      charter,
      isOfUse ? closed : (image ?? { position: 0, delivered: startOf(charter) }),
    );
  }

  /** For the steward's own batch, which has queries that the stream leaves out. Gives what tells their answers once it is applied. */
  expect(holder: string, number: number, batch: Batch): () => Promise<Reply> {
    const own = (this.own = { holder, number, batch } as NonNullable<typeof this.own>);
    return () => own.reply!;
  }

  /** Takes each of the steward's entries, in order. One that it has had is ignored. */
  async apply(entry: Pick<Entry<StewardRecord>, 'position' | 'head'> & Partial<Entry>): Promise<void> {
    const { position, head } = entry;
    if (position <= this.position) return;
    this.position = position;
    this.delivered = head.delivered;
    const { own } = this;
    const isOwn = own && !own.reply && own.holder === head.holder && own.number === head.batch;
    if (!isOwn && !head.batchBytes) return;
    const batch = isOwn ? own.batch : unpackBatch(entry.bytes!.subarray(0, entry.head.batchBytes));
    if (erases(batch)) this.erasedAt = position;
    const reply = this.disk.commit(batch);
    if (isOwn) own.reply = reply;
    const { error } = await reply;
    this.isSound &&= error === undefined;
    if (error !== undefined) throw refusedCopy(error);
  }

  ask(queries: Query[]): Promise<Reply> {
    return queries.length ? this.disk.commit(asking(...queries)) : Promise.resolve({ answers: [] });
  }

  async saveImage(blobs: Blobs, signal: AbortSignal): Promise<Omit<NonNullable<StewardRecord['image']>, 'time'>> {
    const { position, delivered } = this;
    const blob = await withImage(this.disk, this.folder, (file) => blobs.put('images', file, signal));
    return { blob, position, delivered, bytes: blob.bytes! };
  }

  async close(): Promise<void> {
    const { position, delivered, disk } = this;
    // So that all of it is on the disk before the mark says so.
    await disk.commit(
      asking(['select', 'PRAGMA synchronous = FULL', []], ['select', 'PRAGMA wal_checkpoint(TRUNCATE)', []]),
    );
    await disk.commit({ ...asking(), close: true });
    if (this.isSound) writeMark(this.folder, this.charter, { position, delivered });
  }
}
