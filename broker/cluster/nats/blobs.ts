import { randomUUID } from 'node:crypto';
import { DeliverPolicy, type JsMsg } from '@nats-io/jetstream';
import { UnavailableError } from '../../../sdk/internal.ts';
import { TIMEOUT, persist, type Nats } from './nats.ts';

/**
 * Each kind has a stream of its own, since NATS 2.9 miscounts its storage, and then fails to find messages, after a purge by subject.
 * `blobs` has the snapshots. In the first format it had all kinds.
 */
export type BlobKind = 'blobs' | 'entries' | 'images' | 'definitions' | `shard-${number}`;

/** Fewer pieces, or larger ones, come as fast one by one. */
const [MANY, SMALL] = [32, 2 ** 16];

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
    let [seq, left] = [first, pieces];
    for await (const message of pieces > MANY && bytes / pieces < SMALL ? this.consume(stream, subject, first) : []) {
      signal.throwIfAborted();
      seq = message.seq + 1;
      yield message.data;
      if (--left === 0) return;
    }
    for (; left > 0; left--) {
      const request = { seq, next_by_subj: subject };
      const message = await persist(() => this.nats.manager.streams.getMessage(stream, request), signal);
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

  /** It is only the quicker way, so at any trouble it ends. */
  private async *consume(stream: string, subject: string, first: number): AsyncGenerator<JsMsg> {
    const options = {
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: first,
      inactive_threshold: 5 * TIMEOUT,
    };
    let stop = (): void => undefined;
    const watchdog = setTimeout(() => stop(), TIMEOUT);
    try {
      const consumer = await this.nats.client.consumers.get(stream, { ...options, filter_subjects: subject });
      const messages = await consumer.consume({ max_messages: 200 });
      stop = () => messages.stop();
      watchdog.refresh();
      for await (const message of messages) {
        watchdog.refresh();
        yield message;
      }
    } catch {
      return;
    } finally {
      clearTimeout(watchdog);
      stop();
    }
  }
}
