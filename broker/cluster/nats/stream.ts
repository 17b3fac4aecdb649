import { randomUUID } from 'node:crypto';
import { DeliverPolicy, JetStreamApiCodes, type ConsumerMessages } from '@nats-io/jetstream';
import { ConflictError, Signal, UnavailableError } from '../../../sdk/internal.ts';
import type { Contents } from '../records.ts';
import type { Blob, Blobs } from './blobs.ts';
import { readFrame, writeFrame, type Frame } from './frame.ts';
import { TIMEOUT, isCode, persist, type Nats } from './nats.ts';

export const STREAM = 'stream';

/** In entries, of half a megabyte at most. With a bound in bytes, the client and NATS 2.9 miscount, and reading stalls. */
const READ_AHEAD = 100;
/** Every node writes at least once a second, so a consumer that is silent for this long has lost its server. */
const SILENCE = 2500;

export const REWOUND = new UnavailableError('NATS has lost writes that it had stored. See its log.');

export interface Entry<Head = unknown> extends Frame<Head & Contents> {
  /** From 1, with no gaps. */
  readonly position: number;
  /** By the clock of the NATS server that stored it. After a change of leader it may be earlier than the one before. */
  readonly time: number;
  readonly subject: string;
}

/** Somebody else has written to a subject since the position that was expected. */
export class FencedError extends ConflictError {}

/** The cluster's one order of all that happens: batches of events, heartbeats, matches, and the writes of the store. */
export class Stream {
  /** Emitted when NATS gives a new entry a position that another has had, and so has lost what it had stored. */
  readonly rewound = new Signal();
  private newest = 0;
  private readonly name: string;
  private readonly prefix: string;

  /** @param stamp The charter's. */
  constructor(
    private readonly nats: Nats,
    private readonly blobs: Blobs,
    stamp: string,
  ) {
    this.name = nats.streamName(STREAM);
    this.prefix = nats.subject(`${STREAM}.${stamp}.`);
  }

  /**
   * Stores a frame exactly once, trying until the signal aborts, and gives its position. With `after` it is a
   * compare-and-set: it throws a {@link FencedError} unless that is the position of the subject's last entry.
   */
  async append(subject: string, frame: Uint8Array, signal: AbortSignal, after?: number): Promise<number> {
    const { nats } = this;
    const msgID = randomUUID();
    const isLarge = frame.length > nats.maxBytes;
    const data = isLarge ? writeFrame({ blob: await this.blobs.put('entries', [frame], signal) }) : frame;
    const expect = after === undefined ? undefined : { lastSubjectSequence: after };
    const { newest } = this;
    return persist(async () => {
      try {
        return this.checked(await nats.store(this.prefix + subject, data, { msgID, expect }), newest);
      } catch (error) {
        if (!isCode(error, JetStreamApiCodes.StreamWrongLastSequence)) throw error;
        // It may be this very entry, whose answer was lost; or a new leader may not have caught up.
        const last = await nats.manager.streams.getMessage(this.name, { last_by_subj: this.prefix + subject });
        if (!last || last.seq <= after!) throw error;
        if (last.header.get('Nats-Msg-Id') === msgID) return last.seq;
        throw new FencedError(`Another node has taken the lease on ${subject}.`);
      }
    }, signal);
  }

  /** For what a later entry makes needless, such as a heartbeat. */
  offer(subject: string, frame: Uint8Array): void {
    const { nats, newest } = this;
    nats
      .store(this.prefix + subject, frame)
      .then((position) => this.checked(position, newest))
      .catch(() => undefined);
  }

  async last<Head>(subject: string, signal: AbortSignal): Promise<Entry<Head> | undefined> {
    const request = { last_by_subj: this.prefix + subject };
    const message = await persist(() => this.nats.manager.streams.getMessage(this.name, request), signal);
    return message ? this.entryOf<Head>(message, message.time.getTime(), signal) : undefined;
  }

  /** Every entry after a position, until the signal aborts. Throws if the next one has been trimmed away. */
  async *read(after: number, signal: AbortSignal): AsyncGenerator<Entry> {
    while (!signal.aborted) {
      const messages = await persist(() => this.consume(after + 1), signal).catch(() => undefined);
      if (!messages) return;
      const stop = (): void => messages.stop();
      let isWaiting = true;
      const watchdog = setTimeout(() => isWaiting && stop(), SILENCE);
      signal.addEventListener('abort', stop);
      try {
        for await (const message of ending(messages)) {
          if (signal.aborted) return;
          if (message.seq <= after) continue;
          isWaiting = false;
          this.newest = Math.max(this.newest, message.seq);
          // A consumer may be on a server that lacks some, as after its restart. The leader has the last word.
          while (message.seq > after + 1) yield await this.at(++after, signal);
          yield await this.entryOf(message, Number(message.timestampNanos / 1_000_000n), signal);
          after = message.seq;
          isWaiting = true;
          watchdog.refresh();
        }
      } finally {
        clearTimeout(watchdog);
        signal.removeEventListener('abort', stop);
        stop();
      }
    }
  }

  private async at(seq: number, signal: AbortSignal): Promise<Entry> {
    const message = await persist(() => this.nats.manager.streams.getMessage(this.name, { seq }), signal);
    if (!message)
      throw new UnavailableError(`This node has fallen behind what the stream still has, which lacks entry ${seq}.`);
    return this.entryOf(message, message.time.getTime(), signal);
  }

  private checked(position: number, newest: number): number {
    if (position > newest) return position;
    this.rewound.emit();
    throw REWOUND;
  }

  private async consume(from: number): Promise<ConsumerMessages> {
    const options = {
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: from,
      inactive_threshold: 5 * TIMEOUT,
    };
    return (await this.nats.client.consumers.get(this.name, options)).consume({ max_messages: READ_AHEAD });
  }

  private async entryOf<Head>(
    { seq, subject, data }: { seq: number; subject: string; data: Uint8Array },
    time: number,
    signal: AbortSignal,
  ): Promise<Entry<Head>> {
    if (!subject.startsWith(this.prefix)) throw new UnavailableError('The cluster has been founded anew.');
    const frame = readFrame<Head & Contents & { blob?: Blob }>(data);
    const { head, bytes } = frame.head.blob
      ? readFrame<Head & Contents>(await this.blobs.get(frame.head.blob, signal))
      : frame;
    return { position: seq, time, subject: subject.slice(this.prefix.length), head, bytes };
  }
}

/** A consumer that fails has only ended: another is made in its place. */
async function* ending<T>(items: AsyncIterable<T>): AsyncGenerator<T> {
  try {
    yield* items;
  } catch {
    return;
  }
}
