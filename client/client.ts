import {
  InputError,
  LimitError,
  NAME_RULE,
  UnavailableError,
  isName,
  messageOf,
  quote,
  systemClock,
  type Assembly,
  type Clock,
  type Disposable,
  type Factory,
  type Match,
  type Problem,
  type ProxyChoices,
  type ProxyReport,
} from '../sdk/internal.ts';
import { Assembler } from './assembler.ts';
import { Connection, ConnectionLostError, type ConnectionOptions } from './connection.ts';
import { EventChannel } from './event-channel.ts';
import type { Feed, FeedOptions } from './feed.ts';
import type { Parts } from './parts.ts';
import { StateStore, type OfflineStore } from './publisher/state-store.ts';
import { Publisher } from './publisher/publisher.ts';
import { StandingRequests } from './standing-requests.ts';
import { Subscriber, type PutOptions, type SubscribeOptions } from './subscriber/subscriber.ts';
import type { Transport } from './transport.ts';
import { abortable, deferred } from './waiting.ts';

const REPORT_INTERVAL = 1000;

export interface ClientOptions extends ConnectionOptions, ProxyChoices {
  /** The topic filters on which it holds back what nobody wants, and runs subscriptions with `at="publisher"`. */
  publishes?: string[];
  /** Where events wait for the broker: a file in Node, an IndexedDB database in a browser. Without it, in memory. */
  store?: string | OfflineStore;
  /** How many events may wait, and their size. Past either, `publish` rejects. */
  maxWaiting?: number;
  maxWaitingBytes?: number;
  /** Do not wait for the first connection, and keep trying if it fails. */
  startOffline?: boolean;
  /** Lets the broker send its plug-ins, which then run with all this program's powers. */
  acceptCode?: boolean;
  /** Meta-services of the broker's plug-ins, for a program that brings their code itself. */
  services?: readonly Factory[];
  /** Told of what goes wrong while nobody waits for it, such as an event that the broker refused. */
  onError?: (error: Error) => void;
  /** Closes the client. */
  signal?: AbortSignal;
  clock?: Clock;
}

/** All that differs between Node and a browser. */
export interface Runtime {
  name: 'node' | 'browser';
  transport: Transport;
  openStore(name: string): Promise<OfflineStore>;
}

async function openStateStore({ store: given }: ClientOptions, runtime: Runtime): Promise<StateStore> {
  if (typeof given !== 'string') return new StateStore(given, (await given?.load()) ?? new Map<string, string>());
  try {
    const store = await runtime.openStore(given);
    return new StateStore(store, await store.load());
  } catch (error) {
    throw new UnavailableError(`The offline store ${given} cannot be opened: ${messageOf(error)}.`);
  }
}

/** One connection to a broker, with a publisher proxy and a subscriber proxy. */
export class Client extends EventChannel {
  /** Its state, and the way to run an exchange that the client does not know. */
  readonly connection: Connection;
  private readonly channels = new Map<string, EventChannel>();
  private choices: ProxyChoices;
  private reporting: Disposable | undefined;
  private closing: Promise<void> | undefined;

  private constructor(
    private readonly options: ClientOptions,
    private readonly runtime: Runtime,
    stateStore: StateStore,
  ) {
    const {
      clock = systemClock,
      acceptCode = false,
      services: own = [],
      filter,
      detector,
      filtering,
      detecting,
    } = options;
    const { maxWaiting = 100_000, maxWaitingBytes = 64 * 2 ** 20 } = options;
    const tell = options.onError ?? ((error: Error) => console.warn(`tocsin/client: ${error.message}`));
    const onError = (error: unknown): void => tell(error instanceof Error ? error : new Error(String(error)));
    const connection = new Connection(options, runtime.transport, clock);
    // First, so that whatever is asked for again finds its services running.
    connection.onOpen(() => this.ask(this.choices));
    const assembler = new Assembler({ clock, acceptCode, own, onError });
    const standings = new StandingRequests(connection);
    const parts: Parts = { connection, standings, assembler, clock, onError, changed: () => this.reportSoon() };
    const publisher = new Publisher(parts, stateStore, { maxWaiting, maxWaitingBytes });
    super({ parts, publisher, subscriber: new Subscriber(parts) }, '');
    this.connection = connection;
    this.choices = { filter, detector, filtering, detecting };

    connection.on<{ assembly: Assembly }>('proxy-assembly', ({ assembly }) => {
      assembler.apply(assembly).then(() => this.report(), onError);
    });
    connection.on<{ count: number }>('dropped', ({ count }) => {
      onError(new LimitError(`The broker dropped ${count} messages, which this client was too slow to read.`));
      // A change of its assembly or of the wants may have been among them.
      this.ask(this.choices).catch(() => undefined);
    });
    const abort = (): void => connection.close();
    options.signal?.addEventListener('abort', abort);
    connection.changed.listen((state) => {
      if (state === 'online') this.report();
      if (state !== 'closed') return;
      options.signal?.removeEventListener('abort', abort);
      this.reporting?.dispose();
      this.closing = assembler.settled().then(() => publisher.close().finally(() => assembler.close()));
      this.closing.catch(onError);
    });
  }

  /** @internal */
  static async open(options: ClientOptions, runtime: Runtime): Promise<Client> {
    options.signal?.throwIfAborted();
    const client = new Client(options, runtime, await openStateStore(options, runtime));
    const { connection, proxies } = client;
    const failed = deferred();
    const watching = connection.changed.listen((state) => state === 'offline' && failed.reject(connection.reason));
    try {
      const { storedAssembly } = proxies.publisher;
      if (storedAssembly) await proxies.parts.assembler.apply(storedAssembly);
      options.signal?.throwIfAborted();
      connection.open();
      if (!options.startOffline) await Promise.race([connection.online(options.signal), failed.promise]);
      return client;
    } catch (error) {
      await client.close();
      options.signal?.throwIfAborted();
      throw error;
    } finally {
      watching.dispose();
    }
  }

  /** What runs on this side, and the counts that the console shows. */
  get status(): ProxyReport {
    const { parts, publisher, subscriber } = this.proxies;
    const subscriptions = [
      ...publisher.detectors.ids.map((id) => ({ id, at: 'publisher' as const })),
      ...subscriber.ids.map((id) => ({ id, at: 'subscriber' as const })),
    ];
    return { services: parts.assembler.running, subscriptions, ...publisher.counts, error: parts.assembler.error };
  }

  /** The event channel of that name: the topics under `channels/NAME/`. */
  eventChannel(name: string): EventChannel {
    if (!isName(name)) throw new InputError(`${quote(name)} is not a name. ${NAME_RULE}`);
    if (!this.channels.has(name)) this.channels.set(name, new EventChannel(this.proxies, `channels/${name}/`));
    return this.channels.get(name)!;
  }

  /** What is wrong with a subscription, in XML or shorthand. It asks the broker nothing. */
  check(text: string): Problem[] {
    return this.proxies.subscriber.check(text).problems;
  }

  /** Checks a subscription, has it run, and gives its matches. */
  async subscribe(text: string, options: SubscribeOptions = {}): Promise<Feed<Match>> {
    if (options.at === 'subscriber') return this.proxies.subscriber.detect(text, options);
    const { id, after } = await this.proxies.subscriber.put(text, options);
    return this.matches(id, { ...options, after });
  }

  /** Checks a subscription, stores it at the broker, and gives its id. */
  async put(text: string, options: PutOptions = {}): Promise<string> {
    return (await this.proxies.subscriber.put(text, options)).id;
  }

  /** A stored subscription as XML, and the revision to give as `ifRevision` when it is changed or deleted. */
  async get(
    subscription: string,
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<{ text: string; revision: number }> {
    const { text, revision } = await this.connection.request<{ text: string; revision: number }>(
      'stored-get',
      { subscription },
      signal,
    );
    return { text, revision };
  }

  async delete(subscription: string, { ifRevision, signal }: Omit<PutOptions, 'id'> = {}): Promise<void> {
    await this.connection.request('stored-delete', { subscription, ifRevision }, signal);
  }

  /** The matches of a stored subscription from now on, or from `after` the one with that id. */
  async matches(subscription: string, options: FeedOptions & { after?: string } = {}): Promise<Feed<Match>> {
    return this.proxies.subscriber.matches(subscription, options);
  }

  /** Leases the oldest matches of a subscription with `pull` or `persistent-pull`. Times are in milliseconds. */
  async pull(
    subscription: string,
    { max, wait = 0, lease, signal }: { max?: number; wait?: number; lease?: number; signal?: AbortSignal } = {},
  ): Promise<Match[]> {
    const request = { subscription, max, wait: wait / 1000, lease: lease && lease / 1000 };
    return (await this.connection.request<{ matches: Match[] }>('pull', request, signal)).matches;
  }

  /** A pulled match that is not acknowledged comes again. Gives how many the broker knew. */
  async acknowledge(subscription: string, matches: readonly Pick<Match, 'id'>[]): Promise<number> {
    const ids = matches.map(({ id }) => id);
    return (await this.connection.request<{ count: number }>('acknowledge', { subscription, ids })).count;
  }

  /** Asks for another assembly. What waits in its subscriptions moves to the new services. */
  async assemble(changes: ProxyChoices, { signal }: { signal?: AbortSignal } = {}): Promise<void> {
    await this.connection.online(signal);
    const choices = { ...this.choices, ...changes };
    await abortable(this.ask(choices), signal);
    this.choices = choices;
  }

  /**
   * Resolves when the broker has taken all that was published, and this client has heard of all that the broker did
   * before. It waits through any time offline. Rejects with the first refusal since the last call.
   */
  async flush({ signal }: { signal?: AbortSignal } = {}): Promise<void> {
    const { sendQueue } = this.proxies.publisher;
    await this.connection.online(signal);
    await abortable(sendQueue.drained(), signal);
    await this.roundTrip(signal);
    await this.proxies.parts.assembler.settled();
    const { refusal } = sendQueue;
    sendQueue.refusal = undefined;
    if (refusal) throw refusal;
  }

  /** {@link flush}, and then {@link close}. */
  async drain(options?: { signal?: AbortSignal }): Promise<void> {
    await this.flush(options).finally(() => this.close());
  }

  /** Ends the connection and every feed. What waits stays in the store, and without one is lost. */
  async close(): Promise<void> {
    const { stream } = this.proxies.publisher.sendQueue;
    if (!this.options.store) this.connection.send('proxy-forget', { stream });
    this.connection.close();
    await this.closing;
  }

  private async roundTrip(signal: AbortSignal | undefined): Promise<void> {
    for (;;) {
      try {
        return void (await this.connection.request('proxy-report', { report: this.status }, signal));
      } catch (error) {
        if (!(error instanceof ConnectionLostError)) throw error;
      }
    }
  }

  private async ask(choices: ProxyChoices): Promise<void> {
    const { assembler } = this.proxies.parts;
    const { publishes, acceptCode: acceptsCode } = this.options;
    const request = { ...choices, runtime: this.runtime.name, has: assembler.has, publishes, acceptsCode };
    await this.connection.requestNow('proxy-ask', { request });
    await assembler.settled();
  }

  private reportSoon(): void {
    if (this.connection.state === 'online')
      this.reporting ??= this.proxies.parts.clock.after(REPORT_INTERVAL, () => this.report());
  }

  private report(): void {
    this.reporting?.dispose();
    this.reporting = undefined;
    this.connection.send('proxy-report', { report: this.status });
  }
}
