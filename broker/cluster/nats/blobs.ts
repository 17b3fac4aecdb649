import { randomUUID } from 'node:crypto';
import type { StoredMsg } from '@nats-io/jetstream';
import { UnavailableError } from '../../../sdk/internal.ts';
import { persist, type Nats } from './nats.ts';

/**
 * Each kind has a stream of its own, since NATS 2.9 miscounts its storage, and then fails to find messages, after a purge by subject.
 * `blobs` has the snapshots. In the first format it had all kinds.
 */
export type BlobKind = 'blobs' | 'entries' | 'images' | 'definitions' | `shard-${number}`;

/** So many pieces, or bytes, are asked for at once. */
const [MOST_PIECES, MOST_BYTES] = [128, 4 * 2 ** 20];

export interface Blob {
  subject: string;
  /** The place of its first piece in the stream. */
  first: number;
  pieces: number;
  /** Absent in the first format. */
  bytes?: number;
}

export const kindOf = ({ subject }: Blob): BlobKind => subject.split('.')[1] as BlobKind;

/**
 * What is too large for one message, in pieces. Unlike NATS's object store this can be read without
 * a consumer, which cannot be made while a server is being missed, and all that is old goes with one purge.
 */
export class Blobs {
  constructor(private readonly nats: Nats) {}

  /** @param onto One that this node has put. The result is that with the data behind it, and it stays good itself. */
  async put(
    kind: BlobKind,
    data: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
    signal: AbortSignal,
    onto?: Blob,
  ): Promise<Blob> {
    const { nats } = this;
    const blob = { subject: nats.subject(`${kind}.${randomUUID()}`), first: 0, pieces: 0, bytes: 0, ...onto };
    const id = blob.subject.split('.').at(-1)!;
    for await (const chunk of data) {
      for (let at = 0; at < chunk.length;) {
        const piece = chunk.subarray(at, at + nats.maxBytes);
        at += piece.length;
        const msgID = `${id}-${blob.pieces++}`;
        const seq = await persist(() => nats.store(blob.subject, piece, { msgID }), signal);
        blob.bytes += piece.length;
        blob.first ||= seq;
      }
    }
    return blob;
  }

  async *pieces(blob: Blob, signal: AbortSignal): AsyncGenerator<Uint8Array> {
    const { subject, first, pieces, bytes = Infinity } = blob;
    const stream = this.nats.streamName(kindOf(blob));
    const ask = (seq: number): Promise<StoredMsg | null> => {
      const request = { seq, next_by_subj: subject };
      return persist(() => this.nats.manager.streams.getMessage(stream, request), signal);
    };
    const most = Math.min(MOST_PIECES, Math.max(1, Math.floor((MOST_BYTES * pieces) / bytes)));
    for (let [next, left] = [first, pieces]; left > 0;) {
      // Where another blob's piece lies between them, two of the answers are the same.
      for (const message of await Promise.all(
        Array.from({ length: Math.min(left, most) }, (_, at) => ask(next + at)),
      )) {
        if (!message) throw new UnavailableError(`NATS no longer has ${subject}.`);
        if (message.seq < next) continue;
        [next, left] = [message.seq + 1, left - 1];
        yield message.data;
      }
    }
  }

  async get(blob: Blob, signal: AbortSignal): Promise<Buffer> {
    const pieces: Uint8Array[] = [];
    for await (const piece of this.pieces(blob, signal)) pieces.push(piece);
    return Buffer.concat(pieces);
  }
}
