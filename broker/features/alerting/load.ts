import { AlarmLog } from './alarms/alarm-log.ts';
import { Alarms } from './alarms/alarms.ts';
import { DIGEST_MIGRATION } from './schema.ts';
import { Silencer, type SilencerParts } from './alarms/silencer.ts';
import { Titles } from './outbox/titles.ts';
import type { Data, Provenance } from '../../../sdk/internal.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Alerting } from './outbox/alerting.ts';
import { Eraser } from './outbox/eraser.ts';
import { Outbox } from './outbox/outbox.ts';
import { outboxCounters } from './outbox/parts.ts';
import { Channels } from './people/addresses.ts';
import { Businesses } from './people/businesses.ts';
import { GroupLookup } from './people/group-lookup.ts';
import { Links } from './people/links.ts';
import { People } from './people/people.ts';

type Parts = Pick<
  Kernel,
  | 'authenticator'
  | 'clock'
  | 'collections'
  | 'counters'
  | 'identity'
  | 'latencies'
  | 'limits'
  | 'log'
  | 'pipeline'
  | 'services'
  | 'store'
  | 'subscriptions'
  | 'tables'
>;

export async function loadAlerting({
  clock,
  log,
  limits,
  store,
  collections,
  services,
  identity,
  counters,
  latencies,
  tables,
  pipeline,
  subscriptions,
  authenticator,
}: Parts): Promise<Alerting> {
  const businesses = new Businesses(store, tables, limits.maxRecipients, (account) => authenticator.rightsOf(account));
  const channels = new Channels(services);
  const [links] = await Promise.all([Links.load(store, services), businesses.load(collections)]);
  const nextPosition = (): number => identity.positions.next();
  const now = (): number => pipeline.now();
  const alarms = new Alarms(
    new AlarmLog(store, nextPosition),
    now,
    () => pipeline.detectedAt(),
    nextPosition,
    limits.maxAlarms,
  );
  await alarms.load(collections);
  const subscriptionOf: SilencerParts['subscriptionOf'] = (id) => {
    const { subscription, stored } = subscriptions.find(id) ?? {};
    return subscription && { subscription, reader: authenticator.rightsOf(stored!.owner) };
  };
  const outbox = new Outbox({
    alarms,
    silencer: new Silencer({ alarms, tables, subscriptionOf }),
    titles: new Titles(),
    store,
    storeId: identity.id,
    clock,
    log,
    limits,
    businesses,
    channels,
    links,
    nextPosition,
    now,
    counters: outboxCounters(counters),
    latencies: {
      send: latencies.add('outbox_send', 'For a channel to answer one send', ['channel']),
      delay: latencies.add(
        'outbox_delay',
        'From when a notification was made until it was sent, with any time that it was held',
        ['channel'],
      ),
    },
    lookup: new GroupLookup(clock, channels),
    readerOf: (account) => authenticator.rightsOf(account),
    ownerOf: (id) => subscriptions.find(id)?.stored.owner,
  });
  for (const sql of DIGEST_MIGRATION) store.run(sql);
  await outbox.load();
  const publish = (topic: string, data: Data, provenance?: Provenance): void =>
    void pipeline.publish({ topic, data, provenance }, 'people');
  return {
    ...outbox.parts,
    outbox,
    people: new People({
      channels,
      eraser: new Eraser(outbox.parts),
      quietChanged: (business, id) => outbox.wakeFor(business, id),
      now,
      nextKey: nextPosition,
      publish,
    }),
  };
}
