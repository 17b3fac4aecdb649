import type { Store } from '../kernel/store/store.ts';
import type { Entry } from './nats/stream.ts';
import type { Unpacked } from './packing.ts';
import type { Place } from './records.ts';
import type { Choice } from './unpacker.ts';

/** With this many writes that a store has not sent, the node reads no further. */
const MAX_UNSAVED = 50_000;

/** What stores the stream under a lease: a shard, or the steward. It catches up by itself, and then keeps in step with its node. */
export interface Follower {
  readonly place: Place;
  readonly choose: Choice;
  /** What to wait for before it takes more. */
  congestion(): Promise<unknown> | undefined;
  /** All in one turn, so that what it writes is stored together with its new place. */
  take(entry: Entry, place: Place, unpacked: Unpacked): void;
}

export function congestionOf(store: Store): Follower['congestion'] {
  let saved = store.writes;
  return () => {
    if (store.writes - saved < MAX_UNSAVED) return undefined;
    saved = store.writes;
    return store.saved().catch(() => undefined);
  };
}
