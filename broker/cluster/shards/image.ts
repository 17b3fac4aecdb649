import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGzip } from 'node:zlib';
import type { Blob, Blobs } from '../nats/blobs.ts';

/** Where in a node's folder its copy of a shard is. */
export const folderOfShard = (parent: string, number: number): string => join(parent, `shard-${number}`);

export function putImage(blobs: Blobs, number: number, file: Readable, signal: AbortSignal): Promise<Blob> {
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: 2 ** 19 });
  return pipeline(file, gzip, (bytes) => blobs.put(`shard-${number}`, bytes, signal));
}
