import {
  InputError,
  Signal,
  TocsinError,
  UnavailableError,
  backOffDelay,
  disposable,
  every,
  fromProblemDetails,
  isRecord,
  messageOf,
  parseJson,
  quote,
  stringifyJson,
  type Clock,
  type Disposable,
  type MessageFields,
  type ProblemDetails,
} from '../sdk/internal.ts';
import type { Transport, Wire } from './transport.ts';
import { abortable, deferred, type Deferred } from './waiting.ts';

/** A match holds its events' data, and those may be matches. */
export const MAX_DEPTH = 1000;
const UNANSWERED = 'it was closed unanswered. See that the port is the native one, and whether it wants TLS';

export interface ConnectionOptions {
  /** Such as `tcp://127.0.0.1:4773` or `ws://127.0.0.1:4773`. */
  url: string;
  token?: string;
  username?: string;
  password?: string;
  /** Names the source of its events, and its proxy in the console. */
  name?: string;
  /** In milliseconds: the first pause before it tries again, which doubles up to the longest. */
  retry?: { first?: number; longest?: number };
  /** In milliseconds. A broker that is silent for this long is asked for a sign of life, and after as long again given up. */
  heartbeat?: number;
}

export type ConnectionState = 'connecting' | 'online' | 'offline' | 'closed';

/** The connection went, or was not there. What was asked may or may not have been done. */
export class ConnectionLostError extends UnavailableError {}
/** The client was closed. */
export class ClosedError extends UnavailableError {}

function addressOf(url: string): URL {
  if (URL.canParse(url)) return new URL(url);
  throw new InputError(`${quote(url)} is no address. Give one such as ws://127.0.0.1:4773.`);
}

/**
 * A signed-in connection that comes back by itself. It knows only `hello` and `authenticate`: any other exchange, a
 * plug-in's too, is run with {@link request}, {@link on} and {@link onOpen}.
 */
export class Connection {
  state: ConnectionState = 'offline';
  /** Why it is offline or closed. */
  reason: TocsinError | undefined;
  /** The source of its events, as the broker last named it. */
  source = '';
  /** The names of the exchanges that were on offer when it connected. */
  exchanges: string[] = [];
  readonly changed = new Signal<ConnectionState>();
  private wire: Wire | undefined;
  private timer: Disposable | undefined;
  private failures = 0;
  private lastId = 0;
  private silentBeats = 0;
  private readonly requests = new Map<number, Deferred<MessageFields>>();
  private readonly listeners = new Map<string, Signal<never>>();
  private readonly setUps = new Set<() => unknown>();
  private whenOnline = deferred();

  constructor(
    private options: ConnectionOptions,
    private readonly transport: Transport,
    private readonly clock: Clock,
  ) {}

  /** Connects now, in place of any connection that it has. With `changes`, to another broker or as another user. */
  open(changes: Partial<ConnectionOptions> = {}): void {
    if (this.state === 'closed') throw this.reason!;
    const url = addressOf(changes.url ?? this.options.url);
    this.options = { ...this.options, ...changes };
    this.suspend();
    const ifCurrent =
      <Args extends unknown[]>(act: (...args: Args) => void) =>
      (...args: Args): void =>
        this.wire === wire ? act(...args) : undefined;
    const wire: Wire = this.transport(url, {
      opened: ifCurrent(() => void this.greet(wire)),
      message: ifCurrent((text) => this.receive(text)),
      closed: ifCurrent((cause) => this.lose(cause ?? (this.state === 'online' ? 'it was closed' : UNANSWERED))),
    });
    this.wire = wire;
    this.silentBeats = 0;
    this.timer = every(this.clock, this.options.heartbeat ?? 15_000, () => this.beat());
    this.moveTo('connecting');
  }

  /** Goes offline, and stays so until {@link open}. */
  suspend(reason: TocsinError = new ConnectionLostError('The client went offline.')): void {
    const { wire } = this;
    this.wire = undefined;
    this.timer?.dispose();
    wire?.close();
    for (const request of this.requests.values()) request.reject(reason);
    this.requests.clear();
    if (this.state === 'closed' || !wire) return;
    if (this.state === 'online') this.whenOnline = deferred();
    this.reason = reason;
    this.moveTo('offline');
  }

  close(reason: TocsinError = new ClosedError('The client is closed.')): void {
    if (this.state === 'closed') return;
    this.suspend(reason);
    this.reason = reason;
    this.whenOnline.reject(reason);
    this.moveTo('closed');
  }

  /** Resolves when it is online, and rejects once it is closed. */
  online(signal?: AbortSignal): Promise<void> {
    return abortable(this.whenOnline.promise, signal);
  }

  /** Sends a request once it is online, and gives the answer. Rejects with the refusal, or a {@link ConnectionLostError}. */
  async request<Answer = MessageFields>(type: string, fields: object = {}, signal?: AbortSignal): Promise<Answer> {
    signal?.throwIfAborted();
    while (this.state !== 'online') await this.online(signal);
    return abortable(this.requestNow<Answer>(type, fields), signal);
  }

  /** Like {@link request}, but it does not wait to be online. For a set-up, or what holds for one connection only. */
  async requestNow<Answer = MessageFields>(type: string, fields: object = {}): Promise<Answer> {
    if (!this.wire) throw this.reason ?? new ConnectionLostError('The client is offline.');
    const [id, answer] = [++this.lastId, deferred<MessageFields>()];
    this.wire.send(stringifyJson({ ...fields, type, id }));
    this.requests.set(id, answer);
    return answer.promise as Promise<Answer>;
  }

  /** Sends a message that needs no answer. While it is not online, the message is lost. */
  send(type: string, fields: object = {}): void {
    if (this.state === 'online') this.wire!.send(stringifyJson({ ...fields, type }));
  }

  /** Listens for the messages of one type that come unasked, on this connection and later ones. */
  on<Fields = MessageFields>(type: string, listener: (fields: Fields) => void): Disposable {
    if (!this.listeners.has(type)) this.listeners.set(type, new Signal());
    return this.listeners.get(type)!.listen(listener);
  }

  /**
   * Runs after each later sign-in, in the order of adding, before the client counts as online. It asks with
   * {@link requestNow}. If it throws anything but an `UnavailableError`, the client is closed with that.
   */
  onOpen(setUp: () => unknown): Disposable {
    const own = (): unknown => setUp();
    this.setUps.add(own);
    return disposable(() => this.setUps.delete(own));
  }

  private async greet(wire: Wire): Promise<void> {
    const { token, username, password, name: client } = this.options;
    try {
      const [welcome, identity] = await Promise.all([
        this.requestNow<{ exchanges: string[] }>('hello', { versions: [1] }),
        this.requestNow<{ source: string }>('authenticate', { token, username, password, client }),
      ]);
      [this.exchanges, this.source] = [welcome.exchanges, identity.source];
      for (const setUp of this.setUps) if (this.wire === wire) await setUp();
    } catch (error) {
      if (this.wire !== wire) return;
      // Trying again with a wrong password would only lock the account.
      const mayPass = error instanceof TocsinError && [429, 503].includes(error.status);
      return mayPass
        ? this.lose(error.message)
        : this.close(error instanceof TocsinError ? error : new TocsinError(messageOf(error)));
    }
    if (this.wire !== wire) return;
    [this.failures, this.reason] = [0, undefined];
    this.whenOnline.resolve();
    this.moveTo('online');
  }

  private receive(text: string): void {
    let message: unknown;
    try {
      message = parseJson(text, MAX_DEPTH);
    } catch {
      // A connection that breaks may end in half a line, so this is no reason to give up for good.
    }
    if (!isRecord(message)) return this.lose('what came is not the native protocol');
    this.silentBeats = 0;
    const { type, id, ...fields } = message as MessageFields;
    if (fields.closing) return this.lose(String(fields.detail));
    const request = this.requests.get(id as number);
    this.requests.delete(id as number);
    if (!request) this.listeners.get(type as string)?.emit(fields as never);
    else if (type === 'error') request.reject(fromProblemDetails(fields as unknown as ProblemDetails));
    else request.resolve(fields);
  }

  private beat(): void {
    if (++this.silentBeats > 1) this.lose('it does not answer');
    else if (this.state === 'online') this.requestNow('ping').catch(() => undefined);
  }

  private lose(cause: string): void {
    const { url, retry: { first = 100, longest = 10_000 } = {} } = this.options;
    this.suspend(new ConnectionLostError(`There is no connection to ${url}: ${cause.replace(/\.$/, '')}.`));
    // A listener may have closed or opened it.
    if (this.state !== 'offline') return;
    // Spread, so that a broker that comes back is not met by all its clients at once.
    const pause = backOffDelay({ first, longest, jitter: 0.5 }, this.failures++);
    this.timer = this.clock.after(pause, () => this.open());
  }

  private moveTo(state: ConnectionState): void {
    this.changed.emit((this.state = state));
  }
}
