import type { ClusterAccess, Disposable, Manifest, SubscriptionCounters, TocsinError } from '../../../sdk/internal.ts';
import type { Scope } from './scope.ts';

/** A subscription in some of the cluster's partitions. */
export interface Detecting {
  stored: { id: string; paused: boolean };
  /** Why it is suspended there. */
  reason?: string | undefined;
  /** Without what was counted before they came to this node. */
  counters: SubscriptionCounters | undefined;
}

/** The cluster as the kernel and its features see it. It is only a type, so a single broker loads none of that code. */
export interface ClusterNode {
  /** What the console calls this node. */
  readonly name: string;
  /** It may become true while the node runs. */
  readonly isSteward: boolean;
  /** No other node is heard. */
  readonly isAlone: boolean;
  /** Set while NATS has no room for events. */
  readonly fullness: TocsinError | undefined;
  /** NATS is full, or was a moment ago. */
  readonly wasFull: boolean;
  /** Set while a client would be better off at another node. */
  readonly unreadiness: TocsinError | undefined;
  /** What this node's partitions detect. A subscription may be in it several times. */
  detecting(): Detecting[];
  /** Resolves once this node has had what all partitions detect in the events so far, but for one that is far behind. */
  awaitPartitions(): Promise<void>;
  runsHere(manifest: Manifest): boolean;
  accessFor(service: string, scope: Scope): ClusterAccess;
  /** Resolves once the other nodes have followed all that the steward has written. One that is silent does so later. */
  spread(): Promise<void>;
  askSteward<Answer>(purpose: string, request: unknown): Promise<Answer>;
  /** Asks the shard of a name, or without one every shard, once that has read all that this node has. */
  askShards<Answer>(purpose: string, request: unknown, name?: string): Promise<Answer[]>;
  /** Does the work once this node is the steward, before it hands anything on. If it is already, the result waits for that. */
  whenSteward(work: () => void | Promise<void>): Promise<void>;
  /** How many events the queues of its shards have dropped or refused. */
  readonly droppedInShards: number;
  /** On the steward: answers what the others ask for this purpose. */
  answer<Request>(purpose: string, handle: (request: Request) => unknown): Disposable;
  /** What the nodes find wrong with their configuration files, as one text. */
  configurationProblems(): Promise<string | undefined>;
}
