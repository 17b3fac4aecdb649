import {
  ConflictError,
  TocsinError,
  UnavailableError,
  backOffDelay,
  systemClock,
  toProblemDetails,
  type Clock,
  type Disposable,
} from '../sdk/internal.ts';
import { ClosedError, type Connection, type ConnectionOptions } from './connection.ts';
import { readEvent, type ReceivedEvent } from './events.ts';
import { abortable, deferred } from './waiting.ts';

const BACK_OFF = { first: 50, longest: 2000 };

/** All that another program, or this one after a restart, needs to go on. The ticket is a secret. */
export interface Place {
  ticket: string;
  /** The position of the last notification that was read. */
  after?: number;
}

export type RoamOptions = (Place | { follow: readonly { topic: string; when?: string }[] }) & {
  /** Ends the reading, and leaves the hold. */
  signal?: AbortSignal;
  clock?: Clock;
};

export type HeldEvent = ReceivedEvent & { position: number };

/** The broker no longer knows this connection's stay, or has no mobility for now: its service was restarted. */
const isOutOfStep = (error: unknown): boolean => 'expected' in toProblemDetails(error);

/**
 * Notifications that follow a client about: in order, each once, across lost connections and linked brokers. It asks for
 * more only when all have been read, so a slow reader loses nothing. A connection carries one at a time.
 */
export class Roaming implements AsyncIterableIterator<HeldEvent> {
  /** How many the broker has had to drop, since the start, because the hold was full. */
  dropped = 0;
  private unread: HeldEvent[] = [];
  private visit: number | undefined;
  /** The `move-in` on the present connection. */
  private stay: Promise<void> | undefined;
  /** While it has moved out: resolved when it moves in or is closed. */
  private away: ReturnType<typeof deferred<void>> | undefined;
  private reading: Promise<unknown> = Promise.resolve();
  private readonly closing = new AbortController();
  private readonly signal: AbortSignal;
  private readonly watching: Disposable;

  /** @internal */
  constructor(
    private readonly connection: Connection,
    private readonly ticket: string,
    private after: number,
    private readonly options: Pick<RoamOptions, 'signal' | 'clock'>,
  ) {
    this.signal = AbortSignal.any([this.closing.signal, ...(options.signal ? [options.signal] : [])]);
    this.watching = connection.changed.listen((state) => state !== 'online' && (this.stay = undefined));
    this.signal.addEventListener('abort', () => this.watching.dispose());
  }

  get place(): Required<Place> {
    return { ticket: this.ticket, after: this.after };
  }

  /** The broker holds what comes from now on, and what has not been read. Reading waits until {@link moveIn}. */
  async moveOut(): Promise<Required<Place>> {
    const { stay, place, connection } = this;
    this.away ??= deferred();
    [this.stay, this.unread] = [undefined, []];
    try {
      if (stay) await stay.then(() => connection.requestNow('move-out', { after: place.after }));
    } catch (error) {
      // A broker that was not told holds them all the same, and the place says how far the reading has come.
      if (!(error instanceof TocsinError)) throw error;
    }
    return place;
  }

  /** Goes on from the last that was read. With `to`, the whole client first connects there. It waits for a link that is down. */
  async moveIn(to?: Partial<ConnectionOptions>): Promise<void> {
    if (to) this.connection.open(to);
    try {
      await this.persist(() => this.enter());
    } catch (error) {
      if (!(error instanceof ConflictError)) throw error;
      // Another has moved in meanwhile, and this is the call that takes over.
      this.visit = undefined;
      await this.persist(() => this.enter());
    }
    this.away?.resolve();
    this.away = undefined;
  }

  /** Removes the hold, with all that is in it. */
  async end(): Promise<void> {
    const { signal } = this.options;
    await this.return();
    await this.connection.request('move-end', { ticket: this.ticket }, signal);
  }

  next(): Promise<IteratorResult<HeldEvent, undefined>> {
    const result = this.reading.then(() => this.read());
    this.reading = result.catch(() => undefined);
    return result;
  }

  /** Moves out for good, as leaving a loop over it does. The hold stays, for whoever has its {@link place}. */
  async return(): Promise<IteratorResult<HeldEvent, undefined>> {
    const leaving = this.moveOut();
    this.closing.abort(new ClosedError('It is no longer read.'));
    await leaving;
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  private async read(): Promise<IteratorResult<HeldEvent, undefined>> {
    try {
      this.signal.throwIfAborted();
      while (!this.unread.length) await this.persist(() => this.fetch());
    } catch (error) {
      if (error instanceof ClosedError) return { done: true, value: undefined };
      throw error;
    }
    const value = this.unread.pop()!;
    this.after = value.position;
    return { done: false, value };
  }

  private async fetch(): Promise<void> {
    if (this.away) return Promise.race([this.away.promise, this.closed()]);
    await this.enter();
    const { stay } = this;
    if (!stay || this.away) return;
    try {
      const { events, dropped } = await this.connection.requestNow<{ events: object[]; dropped: number }>('move-next', {
        after: this.after,
      });
      if (stay !== this.stay || this.away) return;
      [this.unread, this.dropped] = [events.map((fields) => readEvent(fields) as HeldEvent).reverse(), dropped];
    } catch (error) {
      if (stay !== this.stay) return;
      if (isOutOfStep(error)) this.stay = undefined;
      throw error;
    }
  }

  private async enter(): Promise<void> {
    const { connection, ticket } = this;
    while (connection.state !== 'online') await connection.online(this.signal);
    const stay = (this.stay ??= connection
      .requestNow<{ visit: number }>('move-in', { ticket, visit: this.visit })
      .then(({ visit }) => void (this.visit = visit)));
    await stay.catch((error: unknown) => {
      if (this.stay === stay) this.stay = undefined;
      throw error;
    });
  }

  /** Rejects once the client is closed, unless it has moved in before. */
  private closed(): Promise<never> {
    const { connection, away } = this;
    return new Promise((_resolve, reject) => {
      const look = (): unknown => connection.state === 'closed' && reject(connection.reason!);
      const listening = connection.changed.listen(look);
      void away?.promise.then(() => listening.dispose());
      look();
    });
  }

  /** Tries again for as long as what stands in the way may pass. */
  private async persist(work: () => Promise<void>): Promise<void> {
    const { clock = systemClock } = this.options;
    for (let retries = 0; ; retries++) {
      try {
        return await abortable(work(), this.signal);
      } catch (error) {
        const mayPass = error instanceof UnavailableError || (isOutOfStep(error) && this.visit !== undefined);
        if (!mayPass || this.signal.aborted || this.connection.state === 'closed') throw error;
      }
      const paused = deferred();
      const timer = clock.after(backOffDelay(BACK_OFF, retries), paused.resolve);
      await abortable(paused.promise, this.signal).finally(() => timer.dispose());
    }
  }
}

/** Starts a hold on what `follow` names, or takes over the one of a {@link Place}, and moves in. */
export async function roam({ connection }: { connection: Connection }, options: RoamOptions): Promise<Roaming> {
  const { ticket, after = 0 }: Place =
    'ticket' in options
      ? options
      : await connection.request<Place>('move-start', { follow: options.follow }, options.signal);
  const roaming = new Roaming(connection, ticket, after, options);
  await roaming.moveIn().catch(async (error: unknown) => {
    await roaming.return();
    throw error;
  });
  return roaming;
}
