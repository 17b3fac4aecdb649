import { ClosedError, ConnectionLostError } from '../connection.ts';
import { readEvent, type ReceivedEvent } from '../events.ts';
import type { Parts } from '../parts.ts';
import type { Standing } from '../standing-requests.ts';
import { abortable, deferred } from '../waiting.ts';

/** In seconds. A request that waits is renewed this often. */
const LONG_WAIT = 60;

export interface PullOptions {
  max?: number;
  signal?: AbortSignal;
}

/** Events wait for it in the broker's memory, for as long as the connection lasts, and travel only when it asks. */
export class PullConsumer<Body = ReceivedEvent['data']> implements AsyncIterable<ReceivedEvent<Body>> {
  /** What came for a pull that was aborted, which the next one gets. */
  private readonly taken: ReceivedEvent<Body>[] = [];
  private taking: Promise<number> | undefined;
  private isWaitingLong = false;
  private readonly standing: Standing;
  private readonly ended = deferred<never>();
  private failure: Error | undefined;

  /** @internal */
  constructor(
    private readonly parts: Parts,
    request: { topic: string; when?: string; signal?: AbortSignal },
    private readonly admit: (event: ReceivedEvent) => ReceivedEvent | undefined,
  ) {
    const { topic, when, signal } = request;
    signal?.throwIfAborted();
    const begin = (name: string): Promise<unknown> => parts.connection.requestNow('hold', { name, topic, when });
    this.standing = parts.standings.open({ begin, end: 'hold-end', over: (error) => this.end(error) }, signal);
    const abort = (): void => this.end(signal!.reason);
    signal?.addEventListener('abort', abort);
    this.ended.promise.catch(() => signal?.removeEventListener('abort', abort));
  }

  /** @internal */
  get begun(): Promise<void> {
    return this.standing.begun;
  }

  /** Waits until there is at least one event. */
  async pull({ max = 100, signal }: PullOptions = {}): Promise<ReceivedEvent<Body>[]> {
    while (!this.taken.length) await abortable(this.take(max, LONG_WAIT), signal);
    return this.taken.splice(0, max);
  }

  /** Gives what waits now, which may be nothing. While the client is offline, nothing does. */
  async tryPull({ max = 100, signal }: PullOptions = {}): Promise<ReceivedEvent<Body>[]> {
    const { connection } = this.parts;
    if (this.failure) throw this.failure;
    // A pull that still waits gets whatever there is, before the answer to this.
    if (this.isWaitingLong && connection.state === 'online') await connection.request('ping', {}, signal);
    while (!this.taken.length && !this.isWaitingLong && connection.state === 'online')
      if (!(await abortable(this.take(max, 0), signal))) break;
    return this.taken.splice(0, max);
  }

  async *[Symbol.asyncIterator](): AsyncIterator<ReceivedEvent<Body>> {
    try {
      for (;;) yield* await this.pull();
    } catch (error) {
      if (!(error instanceof ClosedError)) throw error;
    } finally {
      this.close();
    }
  }

  close(): void {
    this.end();
  }

  private end(reason: unknown = new ClosedError('The consumer is closed.')): void {
    this.failure ??= reason as Error;
    this.ended.reject(reason);
    this.standing.dispose();
  }

  /** Gives how many came, whether or not the proxy's filters let them through. */
  private take(max: number, wait: number): Promise<number> {
    if (this.failure) return Promise.reject(this.failure);
    return (this.taking ??= this.ask(max, wait).finally(() => {
      [this.taking, this.isWaitingLong] = [undefined, false];
    }));
  }

  private async ask(max: number, wait: number): Promise<number> {
    const { connection } = this.parts;
    this.isWaitingLong = wait > 0;
    try {
      if (connection.state !== 'online') await Promise.race([connection.online(), this.ended.promise]);
      const { name } = this.standing;
      const { events } = await connection.requestNow<{ events: object[] }>('hold-take', { name, max, wait });
      this.taken.push(...(events.flatMap((fields) => this.admit(readEvent(fields)) ?? []) as ReceivedEvent<Body>[]));
      return events.length;
    } catch (error) {
      if (error instanceof ConnectionLostError) return 0;
      throw this.failure ?? error;
    }
  }
}
