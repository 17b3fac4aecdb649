import { setTimeout as sleep } from 'node:timers/promises';
import {
  JetStreamApiCodes,
  JetStreamApiError,
  jetstream,
  jetstreamManager,
  type JetStreamClient,
  type JetStreamManager,
  type JetStreamPublishOptions,
  type StreamState,
} from '@nats-io/jetstream';
import { ClosedConnectionError, connect, nanos, type NatsConnection } from '@nats-io/transport-node';
import { Signal, TocsinError, UnavailableError, messageOf, type Disposable, type Log } from '../../../sdk/internal.ts';
import { readAddress } from './address.ts';

/** For one request. Short, since the usual reason for no answer is that its server has died. */
export const TIMEOUT = 2000;
/** Longer than NATS takes to choose a new leader for a stream, which is up to nine seconds. */
export const PATIENCE = 20_000;
const RETRY_DELAY = 200;
/** A write that is tried again within this time is stored once. */
const DUPLICATE_WINDOW = 120_000;
const COPIES = 3;
/** JetStream's code for "temporarily unavailable". */
const NO_QUORUM = 10_008;
/** Its codes for the limits of an account's storage and of a server's. */
const NO_ROOM = [10_002, 10_023];

/** Not a `TocsinError`, so that what met it is tried again. */
const DISCONNECTED = new Error('the connection is lost');

function explain(error: unknown): string {
  return error instanceof JetStreamApiError && error.code !== NO_QUORUM
    ? `NATS refuses: ${messageOf(error)}. See its log.`
    : `NATS does not answer: ${messageOf(error)}. See that most of its servers are up.`;
}

const DELETED_AT_ONCE = 64;

/** Tries again until it works, or throws a `TocsinError`, or the signal aborts. Then it throws what went wrong last. */
export async function persist<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (signal.throwIfAborted(); ;) {
    try {
      return await work();
    } catch (error) {
      if (error instanceof TocsinError) throw error;
      if (error instanceof ClosedConnectionError) throw new UnavailableError('This node has left the cluster.');
      await sleep(RETRY_DELAY, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) throw new UnavailableError(explain(error));
    }
  }
}

export const isCode = (error: unknown, code: number): boolean =>
  error instanceof JetStreamApiError && error.code === code;

/** One node's connection to NATS, and the names that its cluster has there. */
export class Nats {
  /** Set while the connection is down. */
  failure: UnavailableError | undefined;
  readonly lost = new Signal<UnavailableError>();
  /** Emitted at each write that NATS has no room for. */
  readonly overflowed = new Signal();
  readonly client: JetStreamClient;

  private constructor(
    readonly connection: NatsConnection,
    readonly manager: JetStreamManager,
    readonly name: string,
    log: Log,
  ) {
    this.client = jetstream(connection, { timeout: TIMEOUT });
    void this.follow(log);
  }

  static async connect(text: string, client: string, log: Log): Promise<Nats> {
    const { servers, name, tls, login } = readAddress(text);
    const where = servers.join(', ');
    const connection = await connect({
      ...{ servers, ...login, name: client, tls, timeout: TIMEOUT },
      ...{ maxReconnectAttempts: -1, reconnectTimeWait: RETRY_DELAY, pingInterval: TIMEOUT, maxPingOut: 3 },
      noAsyncTraces: true,
    }).catch((error: unknown) => {
      const advice = /authoriz/i.test(messageOf(error))
        ? 'Give a login that it knows, as nats://USER:PASSWORD@HOST'
        : /certificate|tls|ssl/i.test(messageOf(error))
          ? 'Name its authority, and a certificate if it asks for one, as tls://HOST?ca=FILE&cert=FILE&key=FILE'
          : 'Start it with nats-server --jetstream, or mend the address';
      throw new UnavailableError(`NATS at ${where} cannot be reached: ${messageOf(error)}. ${advice}.`);
    });
    if (!connection.info?.jetstream) {
      await connection.close();
      throw new UnavailableError(`NATS at ${where} has no JetStream. Start it with --jetstream.`);
    }
    return new Nats(connection, await jetstreamManager(connection, { timeout: TIMEOUT, checkAPI: false }), name, log);
  }

  /** The most that one message carries, with room left for its headers. */
  get maxBytes(): number {
    return Math.min(this.connection.info?.max_payload ?? Infinity, 2 ** 20) / 2;
  }

  /** Before 2.9.18, a server of a NATS cluster that restarts replays each purge as one of all that was stored by then. */
  private get mayPurge(): boolean {
    const version = this.connection.info?.version ?? '';
    return this.copies === 1 || version.localeCompare('2.9.18', 'en', { numeric: true }) >= 0;
  }

  get copies(): number {
    return this.connection.info?.cluster ? COPIES : 1;
  }

  subject(rest: string): string {
    return `${this.name}.${rest}`;
  }

  /**
   * One attempt. Gives the message's place in its stream. It fails with the connection: the client would wait out its
   * timeout for an answer that cannot come, and a lease can end in that time once NATS is back.
   */
  async store(subject: string, data: Uint8Array, options?: Partial<JetStreamPublishOptions>): Promise<number> {
    if (this.failure) throw DISCONNECTED;
    let listening: Disposable | undefined;
    const lost = new Promise<never>((_, reject) => (listening = this.lost.listen(() => reject(DISCONNECTED))));
    try {
      return (await Promise.race([this.client.publish(subject, data, options), lost])).seq;
    } catch (error) {
      if (NO_ROOM.some((code) => isCode(error, code))) this.overflowed.emit();
      throw error;
    } finally {
      listening!.dispose();
    }
  }

  /** Removes the messages before this one. */
  async trim(part: string, first: number): Promise<void> {
    const [{ streams }, stream] = [this.manager, this.streamName(part)];
    // To NATS, a purge up to 0 or 1 is a purge of everything.
    if (first <= 1) return;
    if (this.mayPurge) return void (await streams.purge(stream, { seq: first }));
    const remove = (seq: number): Promise<unknown> =>
      streams.deleteMessage(stream, seq, false).catch((error: unknown) => {
        // It has gone already, or else the next trim begins with it.
        if (!(error instanceof JetStreamApiError)) throw error;
      });
    for (let seq = (await this.stateOf(part)).first_seq; seq < first; seq += DELETED_AT_ONCE)
      await Promise.all(Array.from({ length: Math.min(DELETED_AT_ONCE, first - seq) }, (_, at) => remove(seq + at)));
  }

  async stateOf(part: string): Promise<StreamState> {
    return (await this.manager.streams.info(this.streamName(part))).state;
  }

  streamName(part: string): string {
    return `${this.name}-${part}`;
  }

  /** Gives nothing if NATS has no such stream. */
  descriptionOf(part: string): Promise<string | undefined> {
    return this.manager.streams.info(this.streamName(part)).then(
      ({ config }) => config.description ?? '',
      (error: unknown) => {
        if (isCode(error, JetStreamApiCodes.StreamNotFound)) return undefined;
        throw error;
      },
    );
  }

  /** Makes a stream unless it is there. Gives the description that it has, which for an old one is not this. */
  provideStream(part: string, description: string, signal: AbortSignal, under = part): Promise<string> {
    const make = async (): Promise<string> => {
      await this.manager.streams.add({
        ...{ name: this.streamName(part), description, subjects: [this.subject(`${under}.>`)] },
        ...{ duplicate_window: nanos(DUPLICATE_WINDOW), num_replicas: this.copies },
      });
      return description;
    };
    return persist(async () => (await this.descriptionOf(part)) ?? make(), signal);
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private async follow(log: Log): Promise<void> {
    for await (const { type } of this.connection.status()) {
      if (type === 'disconnect' && !this.failure) {
        this.failure = new UnavailableError(
          'NATS cannot be reached, so nothing is accepted. Try again when it is back.',
        );
        log.warn('The connection to NATS is lost.');
        this.lost.emit(this.failure);
      } else if (type === 'reconnect') {
        this.failure = undefined;
        log.info(`NATS is back, at ${this.connection.getServer()}.`);
      }
    }
  }
}
