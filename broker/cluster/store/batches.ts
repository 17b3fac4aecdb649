/** A batch of the store's writes, as the bytes of one of the steward's entries, or of a shard's blob. */
import { parseJson } from '../../../sdk/internal.ts';
import type { Batch, Query, Write } from '../../kernel/store/batch.ts';
import { readFrame, writeFrame } from '../nats/frame.ts';
import type { Entry } from '../nats/stream.ts';

const MAX_STORED_DEPTH = 1000;

type Head = Pick<Batch, 'writes' | 'queries'>;

/** Such as a `DELETE ... RETURNING`. Every copy of the store must run those too. */
export function changesSomething(query: Query): boolean {
  return query[0] === 'expire' || (query[0] === 'select' && !/^\s*SELECT\b/i.test(query[1]));
}

export const isPlaceholder = (write: Write): boolean => write[0] === 'run' && !write[1];

/** The head is JSON, so a block of events goes as text. */
function withBytes<From>(write: Write, convert: (bytes: From) => unknown): Write {
  if (write[0] !== 'events') return write;
  return ['events', { ...write[1], bytes: convert(write[1].bytes as From) as Uint8Array }, write[2]];
}

export function packBatch({ writes, queries, bodies }: Batch): Buffer {
  const plain = writes.map((write) => withBytes(write, (bytes: Uint8Array) => Buffer.from(bytes).toString('base64')));
  return writeFrame({ writes: plain, queries: queries.filter(changesSomething) }, bodies);
}

export const asking = (...queries: Query[]): Batch => ({ writes: [], bodies: new Uint8Array(), queries, close: false });

export function unpackBatch(bytes: Uint8Array): Batch {
  const frame = readFrame<Head>(bytes);
  const writes = frame.head.writes.map((write) => withBytes(write, (text: string) => Buffer.from(text, 'base64')));
  return { ...frame.head, writes, bodies: new Uint8Array(frame.bytes), close: false };
}

const read = new WeakMap<Entry, Head['writes']>();

/** The entry's writes to the documents of some collections, in order. Undefined stands for deleted. */
export function* documentsIn<T>(
  entry: Entry,
  isWanted: (collection: string) => boolean,
): Generator<[collection: string, key: string, value: T | undefined]> {
  if (!entry.head.batchBytes) return;
  if (!read.has(entry)) {
    const { writes } = readFrame<Head>(entry.bytes).head;
    read.set(
      entry,
      writes.filter(([kind]) => kind === 'put' || kind === 'delete'),
    );
  }
  for (const [, collection, key, json] of read.get(entry) as [string, string, string, string?][])
    if (isWanted(collection))
      yield [
        collection,
        JSON.parse(key) as string,
        json === undefined ? undefined : (parseJson(json, MAX_STORED_DEPTH) as T),
      ];
}

/** What each document of a collection is after the entry, for those that it changes. Undefined stands for deleted. */
export function changesIn<T>(entry: Entry, collection: string): Map<string, T | undefined> {
  return new Map(
    Array.from(
      documentsIn<T>(entry, (name) => name === collection),
      ([, key, value]) => [key, value],
    ),
  );
}
