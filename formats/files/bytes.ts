import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { getSystemErrorMap } from 'node:util';
import { createGunzip } from 'node:zlib';
import { InputError, TocsinError, messageOf } from '../../engine/contracts/index.ts';
import type { Reading } from './record.ts';

export const STDIN = '-';

const HEAD_SIZE = 65_536;
/** Each read of a file wakes another thread and waits for it, which costs more than copying a piece. */
const READ_SIZE = 4 * HEAD_SIZE;
/** A pipe that stays open, such as `tail -f`, may never fill the head. */
const HEAD_PATIENCE = 500;

/** A stream whose beginning can be looked at first. `all` still starts with `head`. */
export interface Peeked<Chunk> {
  head: Chunk;
  all: AsyncIterable<Chunk>;
}

/** A path, `-` for standard input, or a file that is in memory. */
export type Source = string | { name: string; bytes: Uint8Array };

export function fileName(source: Source): string {
  return typeof source !== 'string' ? source.name : source === STDIN ? 'stdin' : source;
}

/** Why the system refused, as the rest of a sentence. */
export function systemReason(error: unknown): string {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
}

function refusal(error: unknown, file: string): TocsinError {
  if (error instanceof TocsinError) return error;
  const { code = '' } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT') return new InputError(`${file}: There is no such file. Check its name and folder.`);
  if (code === 'EISDIR') return new InputError(`${file}: This is a folder. Name the files in it.`);
  if (code.startsWith('Z_')) return new InputError(`${file}: The gzip data is damaged or cut short. Copy it again.`);
  return new InputError(`${file}: It cannot be read: ${systemReason(error)}.`);
}

async function* read(
  open: () => AsyncIterable<Buffer>,
  file: string,
  count?: Reading['onProgress'],
): AsyncGenerator<Buffer> {
  try {
    for await (const chunk of open()) {
      count?.(chunk.length);
      yield chunk;
    }
  } catch (error) {
    throw refusal(error, file);
  }
}

async function unlessSlow<Result>(promise: Promise<Result>): Promise<Result | undefined> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await Promise.race([
      promise,
      new Promise<undefined>((done) => (timer = setTimeout(done, HEAD_PATIENCE, undefined))),
    ]);
  } finally {
    clearTimeout(timer);
  }
}

async function peek(chunks: AsyncGenerator<Buffer>, patient: boolean): Promise<Peeked<Buffer>> {
  const parts: Buffer[] = [];
  let size = 0;
  let pending: Promise<IteratorResult<Buffer>> | undefined;
  while (size < HEAD_SIZE) {
    pending = chunks.next();
    const next: IteratorResult<Buffer> | undefined = await (patient || !size ? pending : unlessSlow(pending));
    if (!next || next.done) break;
    pending = undefined;
    size += next.value.length;
    parts.push(next.value);
  }
  const head = Buffer.concat(parts);
  async function* all(): AsyncGenerator<Buffer> {
    try {
      yield head;
      const next = await pending;
      if (next && !next.done) yield next.value;
      yield* chunks;
    } finally {
      // Not awaited: it would queue behind a read of a pipe that has nothing to say.
      void chunks.return(undefined);
    }
  }
  return { head, all: all() };
}

/** A piece at each turn of the event loop, so that a broker's events do not wait for a whole file. */
async function* inPieces({ buffer, byteOffset, length }: Uint8Array): AsyncGenerator<Buffer> {
  for (let at = 0; at < length; at += HEAD_SIZE) {
    await nextTurn();
    yield Buffer.from(buffer, byteOffset + at, Math.min(HEAD_SIZE, length - at));
  }
}

async function* fromDisk(path: string): AsyncGenerator<Buffer> {
  for await (const bytes of createReadStream(path, { highWaterMark: READ_SIZE })) yield* inPieces(bytes as Buffer);
}

/** The bytes of a file or of standard input, unpacked if they are gzip. */
export async function openBytes(source: Source, reading: Reading): Promise<Peeked<Buffer>> {
  const isFile = source !== STDIN;
  const open = (): AsyncIterable<Buffer> =>
    typeof source !== 'string' ? inPieces(source.bytes) : isFile ? fromDisk(source) : process.stdin;
  const stored = await peek(read(open, reading.file, reading.onProgress), isFile);
  if (stored.head[0] !== 0x1f || stored.head[1] !== 0x8b) return stored;
  // A failure reaches whoever reads the last stream, so the callback has nothing to do.
  const unpack = (): AsyncIterable<Buffer> => pipeline(stored.all, createGunzip({ chunkSize: HEAD_SIZE }), () => {});
  const most = reading.maxUnpacked?.gzip ?? Infinity;
  let size = 0;
  const count = (bytes: number): void => {
    if ((size += bytes) > most)
      throw new InputError(`${reading.file}: It unpacks to more than ${most / 2 ** 20} MiB. Take a part of it.`);
  };
  return peek(read(unpack, reading.file, count), isFile);
}

export async function readAll(bytes: AsyncIterable<Buffer>, limit: number, tooLarge: string): Promise<Buffer> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of bytes) {
    if ((size += chunk.length) > limit) throw new InputError(tooLarge);
    parts.push(chunk);
  }
  return Buffer.concat(parts);
}
