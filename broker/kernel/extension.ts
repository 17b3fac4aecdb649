import type {
  BrokerAccess,
  EventRecord,
  Expression,
  Metric,
  Principal,
  Problem,
  Send,
  Subscription,
} from '../../sdk/internal.ts';
import type { Stroke, Viewer } from './drawing.ts';
import type { RightsPolicy } from './interact/authenticator.ts';
import type { Rights } from './interact/rights.ts';
import type { MatchListener } from './notify/manager.ts';

/** Something stored that may read lookup tables, with a name such as `offer 7`. */
export interface TableReader {
  name: string;
  expressions: Expression[];
}

/** All that a feature can add to what the kernel does. The kernel asks each feature in turn, and knows none by name. */
export interface Extension extends RightsPolicy, MatchListener {
  /** May throw to refuse a subscription, or to suspend a stored one. */
  admit?(subscription: Subscription, owner: string): void;
  /** What looks wrong in the text of a subscription that someone checks or saves. */
  warnings?(text: string, by: Principal): Problem[];
  /** What else a stop of this service would do, a sentence for each thing. */
  impact?(service: string, by: Principal, rights: Rights): Promise<string[]>;
  /** Whom a `<send>` of this owner's would mean at that time, as far as `by` may know. */
  recipientsOf?(send: Send, time: number, owner: string, by: Principal): string[];
  /** Its nodes and edges on the map. They are taken a slice at a time, so a generator may give very many. */
  draw?(viewer: Viewer): Iterable<Stroke> | Promise<Iterable<Stroke>>;
  tableReaders?(): TableReader[];
  /** The fields of a configurable thing that its calls hide. They are compared with a file's, and never given out. */
  secretsOf?(tag: string, thing: Record<string, unknown>): object | undefined;
  /** They count over all topics, and are shown only to those who may read them all. */
  metrics?(): Metric[];
  /** What it lends to meta-services. */
  access?: Pick<BrokerAccess, 'proxies' | 'selfService'>;
  /** In a cluster: by their purposes, what other parts of it may ask or tell this one. */
  answers?: Readonly<Record<string, (request: never) => unknown>>;
  /** In a cluster's shard: the retained values of its alarms, as they are now. */
  retained?(): EventRecord[];
  /** In a cluster: what is wrong with this node's own files. */
  problem?(): string | undefined;

  /** Once what was stored has caught up, and before clients are let in. */
  open?(): void;
  /** After that, where the store is written: at once on a single broker, and in a cluster when the node is the steward. */
  lead?(): void;
  /** Once all services run. */
  start?(): void | Promise<void>;
  /** Before a cluster's shard moves, while it still serves: ends what would otherwise be done again by the next holder. */
  finish?(): Promise<void>;
  /** Before any service stops. */
  close?(): void | Promise<void>;
}
