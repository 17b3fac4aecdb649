import type { z } from 'zod';
import type { EventInit, TocsinEvent } from '../engine/contracts/event.ts';
import type { AttributeSpec, EngineInstances, LookupTables, TagSpec } from '../engine/contracts/index.ts';
import type { ApiHost, LinkPeer, Principal, ServiceKind } from './api/index.ts';
import type { Auth, Credentials } from './auth.ts';
import type { Channel } from './channel.ts';
import type { Clock } from './clock.ts';
import type { ClusterAccess } from './cluster.ts';
import type { Demand } from './demand.ts';
import type { Handler } from './handler.ts';
import type { Interaction } from './interaction.ts';
import type { Mesh } from './mesh.ts';
import type { Notifier } from './notifier.ts';
import type { ProxyHost } from './proxies.ts';
import type { Queue, QueueOptions } from './queue.ts';
import type { SelfService } from './self-service.ts';
import type { Session, SessionInfo } from './session.ts';
import type { Storage } from './storage.ts';

export interface Protocol {
  /** The ports that it listens on, by a short name such as `http`. */
  readonly ports: Readonly<Record<string, number>>;
  /** For one that serves recipients' own pages: what a token is put after, to make a link. */
  readonly pagesUrl?: string;
}

export interface Link {
  /** Its far ends as they are now, for the console's map. */
  peers(): LinkPeer[];
}

/** What a running service of each kind offers. Collectors and links act, through their context. */
export interface Instances extends EngineInstances {
  notifier: Notifier;
  channel: Channel;
  protocol: Protocol;
  auth: Auth;
  collector: void;
  link: Link | void;
  handler: Handler;
}

/** The kinds that need no broker around them, so that backtests and proxies can run them. */
export const ENGINE_KINDS = ['adapter', 'filter', 'operator', 'detector'] as const;
export const isEngineService = (id: string): boolean => ENGINE_KINDS.some((kind) => id.startsWith(`${kind}.`));
export type EngineKind = (typeof ENGINE_KINDS)[number];

export interface Manifest<Kind extends ServiceKind = ServiceKind, Settings = unknown> {
  /** Its id is `kind.name`. */
  kind: Kind;
  name: string;
  version: string;
  summary: string;
  runtimes: readonly ('node' | 'browser')[];
  /** The operating systems that it runs on, as Node names them. Without this, all. */
  systems?: readonly string[];
  /** The ids of services that must run before it does. */
  dependencies?: readonly string[];
  /** Checks its settings and fills in the defaults. */
  settings?: z.ZodType<Settings>;
  /** It stays stopped until someone starts it. */
  startsStopped?: boolean;
  /** For a protocol: in a cluster it runs on every node, and not on the steward alone. See {@link ClusterAccess}. */
  everyNode?: boolean;
  /** For a protocol or a notifier: in a cluster it is also started in each shard, to keep what belongs to that shard's names. */
  inShards?: boolean;
  /** The XML that it brings. */
  tags?: readonly TagSpec[];
  eventAttributes?: readonly AttributeSpec[];
  /** For a notifier, whose name is its mode. With `seesAll` it also gets the matches of every other mode. */
  mode?: { durable: boolean; seesAll?: boolean };
}

export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

export interface Counter {
  add(amount?: number): void;
}

export interface ServiceContext<Settings = unknown> {
  readonly settings: Settings;
  readonly clock: Clock;
  readonly log: Log;
  /** Has it disposed when the service stops or fails to start, last first. The stop waits for a returned promise. */
  own<T extends { dispose(): void | Promise<void> }>(resource: T): T;
  /** A counter that the console and `/metrics` show. Whatever is dropped or refused at a bound has one. */
  counter(name: string, summary: string): Counter;
  /** Stops the service and marks it as failed. */
  fail(error: unknown): void;
}

/** The broker as a service sees it. What is opened through it is closed when the service stops. */
export interface BrokerAccess {
  readonly api: ApiHost;
  /** Collections of this service's own. */
  readonly storage: Storage;
  /** Whether clients can be told apart. Without accounts, a listener binds only to loopback. */
  readonly hasAccounts: boolean;
  readonly limits: Readonly<Limits>;
  /** For a selector that the service tests itself. */
  readonly tables: LookupTables;
  readonly interaction: Interaction;
  readonly demand: Demand;
  readonly mesh: Mesh;
  /** Present on a node of a cluster. */
  readonly cluster?: ClusterAccess | undefined;
  /** Set, with the reason, while the broker refuses some or all of what clients send. */
  readonly unreadiness?: Error | undefined;
  /** How many events and matches the broker has had since it started. */
  readonly eventCount: number;
  /** For a protocol that carries proxies. Have the conversation own what is opened. */
  readonly proxies?: ProxyHost;
  readonly selfService?: SelfService;
  /** The time by which the broker dates arrivals. It never goes backwards. */
  now(): number;
  /** Rejects with an `UnauthorizedError`, or a `LimitError` after too many failures. `address` is the client's. */
  authenticate(credentials: Credentials, address: string): Promise<Principal>;
  /** Tells of each account that is deleted. Drop what is kept for it, or a new one of that name would inherit that. */
  onAccountDeleted(listener: (name: string) => void): void;
  /** Resolves once every protocol and link has started. What is published before then would miss their queues. */
  readonly opened: Promise<void>;
  /** The running handler of this name. */
  handler(name: string): Handler | undefined;
  /** An event that is not published, for a handler to read or a queue to hold. */
  createEvent(init: EventInit & { source: string }): TocsinEvent;
  openSession(info: SessionInfo): Session;
  /** A durable queue comes back with what it held. It can be open only once at a time. */
  openQueue(options: QueueOptions): Queue;
  /**
   * What gives an event with its body in a format such as `json` or `xml`, made once however many ask. An event whose
   * body nothing can read stays as it is. Throws an `InputError` if no running adapter writes that format.
   */
  converter(format: string): (event: TocsinEvent) => TocsinEvent;
}

export interface Limits {
  /** Of one event's body, and of one request that holds several. */
  maxEventBytes: number;
  maxRequestBytes: number;
}

export interface BrokerContext<Settings = unknown> extends ServiceContext<Settings> {
  readonly broker: BrokerAccess;
  /**
   * Has a change to only these settings show in `settings`, in place of a restart. The listener is then called, as it is
   * when they are saved unchanged. If it throws, the change is refused, and it is called again with the old ones.
   */
  followSettings(names: readonly string[], listener?: () => unknown): void;
  /** A context for something that may end before the service does. */
  part(): Part<Settings>;
}

export interface Part<Settings = unknown> extends BrokerContext<Settings> {
  /** Releases what was opened through it. It gives a promise only if something has to be waited for. */
  dispose(): void | Promise<void>;
}

/** Makes one meta-service, anew at each start. Heavy code is best imported inside `start`, so that it costs nothing until then. */
export interface Factory<Kind extends ServiceKind = ServiceKind, Settings = unknown> {
  readonly manifest: Manifest<Kind, Settings>;
  start(
    context: Kind extends EngineKind ? ServiceContext<Settings> : BrokerContext<Settings>,
  ): Instances[Kind] | Promise<Instances[Kind]>;
}

/** Brings factories in from somewhere: the built-in list, or a package. */
export interface Loader {
  readonly id: string;
  load(): Promise<readonly Factory[]>;
}

/** Checks a factory's types against its kind and its settings. */
export function defineService<Kind extends ServiceKind, Settings = undefined>(
  factory: Factory<Kind, Settings>,
): Factory {
  return factory;
}
