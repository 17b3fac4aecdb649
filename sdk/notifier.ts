import type { Disposable } from '../engine/contracts/disposable.ts';
import type { TocsinEvent } from '../engine/contracts/event.ts';
import type { Notify } from '../engine/contracts/index.ts';
import type { Match } from './api/index.ts';

/** One match on its way out of one `<notify>`. */
export interface Notification {
  readonly match: Match;
  /** The match as the event that was published. */
  readonly event: TocsinEvent;
  readonly notify: Notify;
  /** Runs `leave` once the match may leave the broker: at once, or for a durable one when its cause is on disk. */
  whenSafe(leave: () => void): void;
}

/**
 * Gives a match as its receiver may have it, or nothing if they may not. An outlet that holds matches through an edit of
 * its subscription's topics must show each through this.
 */
export type Show = (event: TocsinEvent) => Match | undefined;

/** Where one subscription's matches go under one mode. The optional methods are what receivers can do with it. */
export interface Outlet extends Disposable {
  notify(notification: Notification): void;
  /** The newest matches, oldest first. */
  recent?(limit: number, show: Show): Match[];
  /** Takes matches from before the broker started, oldest first, to go before those that it has. */
  restore?(events: readonly TocsinEvent[]): void;
  /** First gives the matches that it still has from after the one with id `after`, and then each new one. */
  listen?(listener: (match: Match) => void, after: string | undefined, show: Show): Disposable;
  /** Leases the oldest matches. If there are none it waits `wait` milliseconds for one, or until aborted. */
  pull?(request: { max: number; wait: number; lease?: number; signal?: AbortSignal; show: Show }): Promise<Match[]>;
  /** Resolves, once that is safe, with how many of the ids it knew. */
  acknowledge?(ids: readonly string[], show: Show): Promise<number>;
  /** The subscription is gone or no longer has this mode, so what is stored for it goes too. Called before `dispose`. */
  destroy?(): void;
}

export interface Notifier {
  open(subscription: string): Outlet;
}
