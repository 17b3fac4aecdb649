/**
 * All that can be wrong with Tocsin itself. A title names the thing and never quotes an error, which may hold a secret.
 * Nor has it a figure: each new title is an event, and a subscription may send that to the very thing that is broken.
 */
import type { Severity, SubscriptionCounters } from '../../../../sdk/internal.ts';
import { droppedByQueues } from '../../../kernel/control/metrics.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { hideUrls } from '../people/person.ts';
import type { SendHealth } from './send-health.ts';

export type Facts = Pick<
  Kernel,
  'cluster' | 'counters' | 'events' | 'queues' | 'services' | 'store' | 'subscriptions'
> & {
  sends: SendHealth;
};

interface Trouble<Finding> {
  /** The alarm's key, or what comes before the colon in it. */
  kind: string;
  severity: Severity;
  find(facts: Facts): Finding[];
}

export interface Found {
  name?: string;
  title: string;
}

/** It is raised once it has held for `after` seconds, and ends by itself. */
export type Condition = Trouble<Found> & { after: number };

/** It is raised when the count grows, and stays until it is acknowledged. */
export type Count = Trouble<Found & { count: number }>;

export const CONDITIONS: Condition[] = [
  {
    ...{ kind: 'disk', severity: 'critical', after: 0 },
    find: ({ store }) => (store.failure ? [{ title: 'The disk refuses writes' }] : []),
  },
  {
    ...{ kind: 'nats', severity: 'critical', after: 0 },
    find: ({ cluster }) => (cluster?.wasFull ? [{ title: 'NATS has no room for events' }] : []),
  },
  {
    ...{ kind: 'service', severity: 'major', after: 10 },
    find: ({ services }) =>
      services.ids
        .filter((id) => services.describe(id).state === 'failed')
        .map((name) => ({ name, title: `The service ${name} has failed` })),
  },
  {
    ...{ kind: 'suspended', severity: 'major', after: 10 },
    find: ({ subscriptions, cluster }) =>
      [...subscriptions.all(), ...(cluster?.detecting() ?? [])]
        .filter(({ reason, stored }) => reason !== undefined && !stored.paused)
        .map(({ stored: { id } }) => ({ name: id, title: `The subscription ${id} is suspended` })),
  },
  {
    ...{ kind: 'link', severity: 'major', after: 30 },
    find: ({ services }) =>
      services.running('link').flatMap(({ id, instance }) =>
        (instance?.peers() ?? [])
          .filter(({ state }) => state !== 'up')
          .map(({ name }) => hideUrls(name))
          .map((name) => ({ name: `${id}:${name}`, title: `The connection of ${id} to ${name} is down` })),
      ),
  },
  {
    ...{ kind: 'channel', severity: 'major', after: 60 },
    find: ({ sends }) =>
      sends.failing().map((name) => ({ name, title: `Sends through the channel ${name} keep failing` })),
  },
];

const ofSubscriptions =
  (count: (counters: SubscriptionCounters) => number, title: (id: string) => string): Count['find'] =>
  ({ subscriptions, cluster }) => {
    const own = subscriptions
      .all()
      .map(({ stored, run, snapshot }) => ({ stored, counters: run?.counters ?? snapshot?.head.counters }));
    const counts = new Map<string, number>();
    for (const { stored, counters } of cluster?.detecting() ?? own)
      if (counters) counts.set(stored.id, (counts.get(stored.id) ?? 0) + count(counters));
    return Array.from(counts, ([id, sum]) => ({ name: id, title: title(id), count: sum }));
  };

const ofBroker =
  (name: string, title: string): Count['find'] =>
  ({ counters }) => [{ title, count: counters.list().find((each) => each.name === name)?.value ?? 0 }];

const ofServices =
  (names: string[], title: (id: string) => string): Count['find'] =>
  ({ services }) =>
    services.ids.map((name) => {
      const counters = services.describe(name).counters.filter((each) => names.includes(each.name));
      return { name, title: title(name), count: counters.reduce((sum, { value }) => sum + value, 0) };
    });

/** The counters in which services count the events that they had taken on, and lost. */
const LOSSES = ['dropped', 'slow_clients'];

export const COUNTS: Count[] = [
  {
    ...{ kind: 'dead-letters', severity: 'major' },
    find: (facts) => [
      { title: 'A send reached nobody, and is a dead letter', count: facts.sends.deadLetters },
      ...ofServices(['dead_letters'], (id) => `The far end of ${id} refused an event, which is a dead letter`)(facts),
    ],
  },
  {
    ...{ kind: 'outbox', severity: 'major' },
    find: ofBroker('outbox_dropped', 'The outbox was full, and dropped notifications'),
  },
  {
    ...{ kind: 'capped', severity: 'major' },
    find: ofSubscriptions(
      (counters) => counters.droppedOccurrences + counters.droppedKeys + counters.droppedEvents + counters.cutShort,
      (id) => `The subscription ${id} reached a cap, and may have missed matches`,
    ),
  },
  {
    ...{ kind: 'late', severity: 'minor' },
    find: ofSubscriptions(
      ({ late }) => late,
      (id) => `Events came too late for the subscription ${id}`,
    ),
  },
  {
    ...{ kind: 'queues', severity: 'minor' },
    find: (facts) => [{ title: 'A queue was full, and dropped or refused events', count: droppedByQueues(facts) }],
  },
  {
    ...{ kind: 'slow-clients', severity: 'minor' },
    find: ofBroker('slow_client_drops', 'A client was too slow, and missed events'),
  },
  {
    ...{ kind: 'dropped', severity: 'minor' },
    find: ofServices(LOSSES, (id) => `The service ${id} dropped events`),
  },
  {
    ...{ kind: 'history', severity: 'minor' },
    find: ({ events }) => [{ title: 'Events were left out of history', count: events.skipped }],
  },
];
