import type { Alarms } from '../alarms/alarms.ts';
import type { Silencer } from '../alarms/silencer.ts';
import type { Titles } from './titles.ts';
import type { Items } from './items.ts';
import type { Told } from './told.ts';
import type { Clock, Counter, Log, Reader } from '../../../../sdk/internal.ts';
import type { ClusterNode } from '../../../kernel/services/cluster-node.ts';
import type { Latency } from '../../../kernel/services/latencies.ts';
import type { BrokerLimits } from '../../../kernel/services/limits.ts';
import type { Counters } from '../../../kernel/services/scope.ts';
import type { Store } from '../../../kernel/store/store.ts';
import type { Channels } from '../people/addresses.ts';
import type { Businesses } from '../people/businesses.ts';
import type { GroupLookup } from '../people/group-lookup.ts';
import type { Links } from '../people/links.ts';
import type { Alerts } from './alerts.ts';
import type { Deliveries } from './deliveries.ts';
import type { Desks } from './desks.ts';
import type { Jobs } from './jobs.ts';
import type { Scopes } from './scopes.ts';

const COUNTERS = {
  unsent: 'Notifications that became dead letters',
  outbox_dropped: 'Notifications and matches dropped because the outbox was full',
  notifications_limited: "Notifications held back by an offer's limit",
  notifications_muted: 'Matches and notifications that a mute held back',
  notifications_digested: 'Matches that joined a digest',
  notifications_fallen_back: 'Times that a notification moved on to another address',
  escalations: 'Escalations and reminders that were made',
  template_faults: 'Messages sent in plain words because their template was missing or failed',
  group_lookup_failures: "Times that a business's system did not say who is in a group",
  receipts_unknown: 'Delivery receipts that named no notification',
  storms_untracked: 'Notifications sent alone because too many storms were being followed',
  inbox_forgotten: 'Matches forgotten at the limit on the inbox',
  delivery_log_forgotten: 'Notifications forgotten at the limit on the delivery log',
  texts_unanswered: 'Texts that got no reply because their sender had sent too many',
};

export type OutboxCounters = Record<keyof typeof COUNTERS, Counter>;

export function outboxCounters(counters: Counters): OutboxCounters {
  const made = Object.entries(COUNTERS).map(([name, summary]) => [name, counters.counter(name, summary)]);
  return Object.fromEntries(made) as OutboxCounters;
}

/** What the outbox is given. */
export interface OutboxDependencies {
  readonly store: Store;
  readonly desks: Desks;
  /** Present in a shard, whose messages go out through the steward's channels. */
  readonly askSteward: ClusterNode['askSteward'] | undefined;
  readonly storeId: string;
  readonly clock: Clock;
  readonly log: Log;
  readonly limits: Readonly<BrokerLimits>;
  readonly counters: OutboxCounters;
  readonly latencies: Record<'send' | 'delay', Latency>;
  readonly businesses: Businesses;
  readonly channels: Channels;
  readonly links: Links;
  readonly lookup: GroupLookup;
  /** It goes backwards only when the clock is set. */
  readonly now: () => number;
  readonly alarms: Alarms;
  readonly silencer: Silencer;
  readonly titles: Titles;
  readonly nextPosition: () => number;
  readonly readerOf: (account: string) => Reader;
  /** The account that stored a subscription. Undefined once it is gone. */
  readonly ownerOf: (subscription: string) => string | undefined;
}

/** What its stages share. */
export interface OutboxParts extends OutboxDependencies {
  readonly scopes: Scopes;
  readonly alerts: Alerts;
  readonly items: Items;
  readonly told: Told;
  readonly jobs: Jobs;
  readonly deliveries: Deliveries;
}
