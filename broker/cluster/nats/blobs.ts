import { randomUUID } from 'node:crypto';
import { UnavailableError } from '../../../sdk/internal.ts';
import { persist, type Nats } from './nats.ts';

export const BLOBS = 'blobs';

export type BlobKind = 'entry' | 'image' | 'snapshot' | 'definitions';

export interface Blob {
  subject: string;
  /** The place of its first piece in the stream. */
  first: number;
  pieces: number;
  /** Absent in the first format. */
  bytes?: number;
}

/**
 * What is too large for one message, in pieces in a stream of its own. Unlike NATS's object store this needs no consumer
 * to read, which cannot be made while a server is being missed, and all that is old goes with one purge.
 */
export class Blobs {
  private readonly stream: string;

  constructor(private readonly nats: Nats) {
    this.stream = nats.streamName(BLOBS);
  }

  async put(
    kind: BlobKind,
    data: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
    signal: AbortSignal,
  ): Promise<Blob> {
    const { nats } = this;
    const id = randomUUID();
    const blob = { subject: nats.subject(`${BLOBS}.${kind}.${id}`), first: 0, pieces: 0, bytes: 0 };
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

  async *pieces({ subject, first, pieces }: Blob, signal: AbortSignal): AsyncGenerator<Uint8Array> {
    for (let seq = first, left = pieces; left > 0; left--) {
      const request = { seq, next_by_subj: subject };
      const message = await persist(() => this.nats.manager.streams.getMessage(this.stream, request), signal);
      if (!message) throw new UnavailableError(`NATS no longer has ${subject}.`);
      seq = message.seq + 1;
      yield message.data;
    }
  }

  async get(blob: Blob, signal: AbortSignal): Promise<Buffer> {
    const pieces: Uint8Array[] = [];
    for await (const piece of this.pieces(blob, signal)) pieces.push(piece);
    return Buffer.concat(pieces);
  }

  removeBefore(kind: BlobKind, first: number): Promise<void> {
    return this.nats.trim(BLOBS, first, this.nats.subject(`${BLOBS}.${kind}.*`));
  }
}
