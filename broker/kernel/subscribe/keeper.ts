import type { Run } from '../../../engine/detection/run.ts';

export interface StoredSubscription {
  id: string;
  /** As the user wrote it, or as printed from their shorthand. */
  xml: string;
  revision: number;
  /** Epoch milliseconds. */
  saved: number;
  /** The last sequence number before its first version was stored. */
  created?: number | undefined;
  paused: boolean;
  /** The user whose rights say what it may read and publish. */
  owner: string;
}

/** Where subscriptions, and what waits in the durable ones, are kept. All that one turn does to it commits together. */
export interface SubscriptionKeeper {
  save(stored: StoredSubscription): void;
  delete(id: string): void;
  /** From now on this run's state is saved, in place of any other of its subscription. */
  keep(run: Run): void;
  forget(id: string): void;
  /** Saves the state of the kept runs. It follows every change to subscriptions, so a replay never crosses one. */
  checkpoint(): void;
}

const nothing = (): void => undefined;

/** For subscriptions that are stored elsewhere, as those of a cluster's partitions and shards are. */
export const NO_KEEPER: SubscriptionKeeper = {
  save: nothing,
  delete: nothing,
  keep: nothing,
  forget: nothing,
  checkpoint: nothing,
};
