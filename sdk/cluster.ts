import type { Disposable } from '../engine/contracts/disposable.ts';
import type { TocsinEvent } from '../engine/contracts/event.ts';
import type { Data } from '../engine/contracts/index.ts';

/** Messages between two nodes, whole and in order. If any would be lost, the trunk closes. */
export interface Trunk {
  onMessage?: ((message: Uint8Array) => void) | undefined;
  /** Called once, whichever end closed it. */
  onClose?: (() => void) | undefined;
  /** `taken` is called when the other end has handled it and is not paused. Bound what is sent by that. */
  send(message: Uint8Array, taken?: () => void): void;
  pause(): void;
  resume(): void;
  close(): void;
}

/**
 * The cluster as a service sees it. Only the steward writes to the store, so on any other node what a service puts into its
 * storage or a durable queue is not kept. What is opened through this is closed when the service stops.
 */
export interface ClusterAccess {
  /** It does not change while the service runs. */
  readonly isSteward: boolean;
  /** Tells of each document that the service on the steward puts or deletes. Never called on the steward. */
  onStored<T>(collection: string, listener: (key: string, value: T | undefined) => void): void;
  /** Tells the same service on every other node that can be reached just now. */
  announce(note: Data): void;
  onAnnounced(listener: (note: Data) => void): void;
  /** Opens a trunk to the same service on the steward, waiting a while if there is none. */
  callSteward(note: Data): Promise<Trunk>;
  onCalled(accept: (trunk: Trunk, note: Data) => void): void;
  /** A node gets every event that it wants. Of those that take turns under one name, each event is the turn of one. */
  takeTurns(name: string): Disposable & { isMine(event: TocsinEvent): boolean };
}
