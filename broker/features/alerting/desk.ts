import type { Data, Metric, Provenance } from '../../../sdk/internal.ts';
import type { ShardPlace } from '../../kernel/control/feature.ts';
import type { CallHandlers } from '../../kernel/control/handlers.ts';
import { subscriptionCalls } from '../../kernel/control/subscription-calls.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { MatchListener } from '../../kernel/notify/manager.ts';
import { Actions } from './actions/actions.ts';
import { Endpoints } from './actions/endpoints.ts';
import { AlarmLog } from './alarms/alarm-log.ts';
import { Alarms } from './alarms/alarms.ts';
import { Silencer, type SilencerParts } from './alarms/silencer.ts';
import { alertingCalls } from './calls/index.ts';
import type { CallParts } from './calls/parts.ts';
import { AlarmFollower } from './follow-alarms.ts';
import { ForeignAlarms } from './foreign-alarms.ts';
import { outboxMetrics } from './metrics.ts';
import type { Alerting } from './outbox/alerting.ts';
import { Desks } from './outbox/desks.ts';
import { Eraser } from './outbox/eraser.ts';
import { Handovers } from './outbox/handovers.ts';
import { raiseTrouble, wakeFor } from './outbox/orders.ts';
import { Outbox } from './outbox/outbox.ts';
import { outboxCounters, type OutboxDependencies } from './outbox/parts.ts';
import { Titles } from './outbox/titles.ts';
import { Channels } from './people/addresses.ts';
import { Businesses } from './people/businesses.ts';
import { GroupLookup } from './people/group-lookup.ts';
import { Links } from './people/links.ts';
import { People } from './people/people.ts';
import { DIGEST_MIGRATION, OLD_DIGEST } from './schema.ts';

const BEATS_PER_SWEEP = 60;

/** What all the desks of one process share. */
type Shared = Pick<OutboxDependencies, 'businesses' | 'channels' | 'counters' | 'latencies' | 'links'> & {
  endpoints: Endpoints;
  /** Also those that are in other shards. */
  subscriptions: Kernel['subscriptions'];
};

export async function loadShared(kernel: Kernel): Promise<Shared> {
  const { authenticator, collections, latencies, limits, services, store, subscriptions, tables } = kernel;
  const businesses = new Businesses(collections, tables, limits.maxRecipients, (account) =>
    authenticator.rightsOf(account),
  );
  const [links, endpoints] = await Promise.all([
    Links.load(store, services),
    Endpoints.load(collections),
    businesses.load(),
  ]);
  return {
    ...{ businesses, links, endpoints, subscriptions, channels: new Channels(services) },
    counters: outboxCounters(kernel.counters),
    latencies: {
      send: latencies.add('outbox_send', 'For a channel to answer one send', ['channel']),
      delay: latencies.add(
        'outbox_delay',
        'From when a notification was made until it was sent, with any time that it was held',
        ['channel'],
      ),
    },
  };
}

/** The alarms, the inbox, the outbox and the actions of one store. It is empty, and does nothing, until it is loaded. */
export class Desk {
  readonly alerting: Alerting & { calls: Partial<CallHandlers> };
  readonly parts: CallParts;
  private readonly actions: Actions;
  private readonly foreign: ForeignAlarms | undefined;
  private follower: AlarmFollower | undefined;

  /** @param place Present in a cluster's shard. */
  constructor(
    private readonly kernel: Kernel,
    shared: Shared,
    place?: ShardPlace,
  ) {
    const { authenticator, clock, cluster, identity, limits, log, pipeline, store, subscriptions, tables } = kernel;
    const { businesses, channels, counters, latencies, links } = shared;
    const [nextPosition, now] = [(): number => identity.positions.next(), (): number => pipeline.now()];
    const desks = new Desks(kernel, () => this.alerting);
    const detectedAt = (): number => pipeline.detectedAt();
    const alarms = new Alarms(
      new AlarmLog(store, nextPosition),
      now,
      detectedAt,
      nextPosition,
      limits.maxAlarms,
      store,
      place && ((trouble) => desks.tellSteward(raiseTrouble, trouble)),
    );
    const subscriptionOf: SilencerParts['subscriptionOf'] = (id) => {
      const { subscription, stored } = subscriptions.find(id) ?? shared.subscriptions.find(id) ?? {};
      return subscription && { subscription, reader: authenticator.rightsOf(stored!.owner) };
    };
    const foreign = (this.foreign = place && new ForeignAlarms(kernel, place, desks, () => outbox.wakeParked()));
    const outbox: Outbox = new Outbox({
      ...{
        businesses,
        channels,
        counters,
        latencies,
        links,
        alarms,
        desks,
        store,
        clock,
        log,
        limits,
        nextPosition,
        now,
      },
      silencer: new Silencer({ alarms, foreign, tables, subscriptionOf }),
      titles: new Titles(),
      storeId: identity.id,
      lookup: new GroupLookup(clock, channels),
      askSteward: place && ((purpose, request) => cluster!.askSteward(purpose, request)),
      readerOf: (account) => authenticator.rightsOf(account),
      ownerOf: (id) => subscriptions.find(id)?.stored.owner,
    });
    const eraser = new Eraser(outbox.parts);
    const publish = (topic: string, data: Data, provenance?: Provenance): void =>
      void pipeline.publish({ topic, data, provenance }, 'people');
    const quietChanged = (business: string, id: string): void => desks.tell(wakeFor, [business, id]);
    const people = new People({ channels, eraser, quietChanged, now, nextKey: nextPosition, publish });
    const alerting = (this.alerting = { ...outbox.parts, outbox, eraser, people, calls: {} });
    const actions = (this.actions = new Actions(kernel, alarms, shared.endpoints));
    this.parts = { ...kernel, actions, alerting, subscriptionCalls: subscriptionCalls(kernel) };
    alerting.calls = alertingCalls(this.parts);
  }

  /** What it does with its subscriptions' matches, once it is loaded. */
  get listener(): MatchListener {
    const { actions } = this;
    return {
      matched: (notification) => {
        this.follower!.matched(notification);
        actions.matched(notification);
      },
      ended: (match, notify, cause) => actions.ended(match, notify, cause),
      heldBack: (id, held) => this.follower!.heldBack(id, held),
      cleared: (id, key) => {
        actions.cleared(id, key);
        this.follower!.cleared(id, key);
      },
    };
  }

  /** Only where its store is written. */
  async load(): Promise<void> {
    const { alerting, actions, kernel, foreign } = this;
    const { pipeline, store, subscriptions } = kernel;
    const { alarms, outbox, silencer } = alerting;
    const handovers = new Handovers(alerting);
    const [old] = await Promise.all([
      store.select(OLD_DIGEST),
      alarms.load(),
      outbox.load(),
      actions.load(),
      handovers.load(),
    ]);
    for (const sql of old.length ? DIGEST_MIGRATION : []) store.run(sql);
    pipeline.beat.listen(() => handovers.beat());
    pipeline.stepped.listen((step) => outbox.shift(step));
    pipeline.beat.listen((count) => count % BEATS_PER_SWEEP === 0 && !store.failure && void outbox.sweep());
    if (foreign) subscriptions.changed.listen((id) => silencer.inhibitsOf(id).forEach(({ by }) => foreign.watch(by)));
    actions.follow();
    this.follower = new AlarmFollower(alerting, actions, kernel);
    if (foreign) await this.follower.endAfterMove();
  }

  /** Once the subscriptions are back, and the channels run. */
  open(): void {
    const { outbox } = this.alerting;
    this.kernel.pipeline.between(() => this.follower!.open());
    outbox.open();
    this.actions.open();
    // An inhibition may have ended unseen while the shard changed hands.
    if (this.foreign) outbox.wakeParked();
  }

  metrics(): Metric[] {
    return [...outboxMetrics(this.alerting), ...this.actions.metrics()];
  }

  async close(): Promise<void> {
    await Promise.all([this.alerting.outbox.close(), this.actions.close()]);
  }
}
