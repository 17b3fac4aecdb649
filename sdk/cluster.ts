import type { Disposable } from '../engine/contracts/disposable.ts';
import type { TocsinEvent } from '../engine/contracts/event.ts';
import type { Data } from '../engine/contracts/index.ts';

/** Messages between two nodes, whole and in order. If any would be lost, the trunk closes. */
export interface Trunk {
  onMessage?: ((message: Uint8Array) => void) | undefined;
  /** Called once, whichever end closed it. It was cut if that was the cluster's doing: a node has stopped, or lost touch. */
  onClose?: ((isCut: boolean) => void) | undefined;
  /** `taken` is called when the other end has handled it and is not paused. Bound what is sent by that. */
  send(message: Uint8Array, taken?: () => void): void;
  pause(): void;
  resume(): void;
  close(): void;
}

/**
 * The cluster as a service sees it. What a service puts into its storage or a durable queue is kept only on the steward, or in a
 * shard. What is opened through this is closed when the service stops.
 */
export interface ClusterAccess {
  /** When a node becomes the steward, a plug-in's protocol, notifier or auth service is started anew. */
  readonly isSteward: boolean;
  /** This start of the service is for one shard, whose storage and queues it has. See `inShards` in the manifest. */
  readonly isShard: boolean;
  /** Does the work once this node is the steward. If it is already, the result waits for that. */
  whenSteward(work: () => void | Promise<void>): Promise<void>;
  /** Tells of each document that the service on the steward puts or deletes. Never called on the steward. */
  onStored<T>(collection: string, listener: (key: string, value: T | undefined) => void): void;
  /** Tells the same service wherever else it runs, and can be reached just now. */
  announce(note: Data): void;
  onAnnounced(listener: (note: Data) => void): void;
  /** Opens a trunk to the same service on the steward, waiting a while if there is none. */
  callSteward(note: Data): Promise<Trunk>;
  /** The same, to the shard of a name. */
  callShard(name: string, note: Data): Promise<Trunk>;
  onCalled(accept: (trunk: Trunk, note: Data) => void): void;
  /**
   * A node gets every event that it wants. Of those that take turns under one name, each event is the turn of one.
   * @param topic The filter that those events fit.
   */
  takeTurns(name: string, topic?: string): Disposable & { isMine(event: TocsinEvent): boolean };
}
