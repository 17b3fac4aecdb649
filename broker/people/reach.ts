/** Joins people and the outbox to the rest of the broker. */
import type { Core } from '../core.ts';
import { Outbox } from '../notify/outbox/outbox.ts';
import { outboxCounters } from '../notify/outbox/parts.ts';
import {
  INCOMING_TOPIC,
  RECEIPT_TOPIC,
  isRecord,
  type Data,
  type Incoming,
  type Provenance,
  type Receipt,
  type Send,
} from '../sdk/index.ts';
import { provenanceOfEntry } from '../subscribe/manager.ts';
import { Channels } from './addresses.ts';
import { Businesses } from './businesses.ts';
import { Eraser } from './eraser.ts';
import { GroupLookup } from './group-lookup.ts';
import { Links } from './links.ts';
import type { Reach } from './parts.ts';
import { People } from './people.ts';
import { Texts } from './texts.ts';

const BEATS_PER_SWEEP = 60;

type Around = Pick<
  Core,
  | 'clock'
  | 'log'
  | 'limits'
  | 'store'
  | 'services'
  | 'identity'
  | 'counters'
  | 'tables'
  | 'pipeline'
  | 'subscriptions'
  | 'gate'
>;

export async function loadReach({
  clock,
  log,
  limits,
  store,
  services,
  identity,
  counters,
  tables,
  pipeline,
  subscriptions,
  gate,
}: Around): Promise<Reach> {
  const businesses = new Businesses(store, tables, limits.maxRecipients, (account) => gate.rightsOf(account));
  const channels = new Channels(services);
  const [links] = await Promise.all([Links.load(store, services), businesses.load()]);
  const nextPosition = (): number => identity.positions.next();
  const outbox = new Outbox({
    store,
    storeId: identity.id,
    clock,
    log,
    limits,
    businesses,
    channels,
    links,
    nextPosition,
    counters: outboxCounters(counters),
    lookup: new GroupLookup(clock, channels),
    readerOf: (account) => gate.rightsOf(account),
    ownerOf: (id) => subscriptions.find(id)?.stored.owner,
  });
  await outbox.load();
  const publish = (topic: string, data: Data, provenance?: Provenance): void =>
    void pipeline.publish({ topic, data, provenance }, 'people');
  return {
    ...outbox.parts,
    outbox,
    people: new People({
      channels,
      eraser: new Eraser(outbox.parts),
      now: outbox.parts.now,
      nextKey: nextPosition,
      publish,
    }),
  };
}

const hasTexts = (data: Data, ...names: string[]): boolean =>
  isRecord(data) && names.every((name) => typeof data[name] === 'string');

/** An id may have been another's, whose alerts were about topics that its present owner may not read. */
export function clearAlerts({ reach, subscriptions, gate }: Core, id: string, key: string | null): void {
  const entry = subscriptions.find(id);
  if (!entry) return;
  const { readsAll } = gate.rightsOf(entry.stored.owner);
  reach.alerts.clear(id, key, readsAll ? undefined : provenanceOfEntry(entry), reach.now());
}

export function connectReach(core: Core): void {
  const { reach, pipeline, subscriptions, services, notify, gate, store, cluster } = core;
  const { outbox, businesses, people, deliveries, channels } = reach;
  notify.onSend = ({ match, notify, event }) => outbox.fanOut.accept(match, notify, event.provenance!);
  subscriptions.changed.listen((id) => {
    const run = subscriptions.find(id)?.run;
    if (run?.subscription.notify.some(({ sends }) => sends.length))
      run.matches.onCleared = (key) => pipeline.isOpen && clearAlerts(core, id, key);
  });

  gate.furtherRights = (user) => businesses.rightsOf(user);
  gate.isForeignTo = (user, id) => {
    const { stored, subscription } = subscriptions.find(id) ?? {};
    const own = businesses.of(stored?.owner ?? '').name;
    const isOthers = ({ business = own }: Send): boolean => business !== businesses.of(user).name;
    return subscription?.notify.some(({ sends }) => sends.some(isOthers)) ?? false;
  };
  gate.deleted.listen((user) => businesses.forgetAccount(user));
  // Every node of a cluster gets the texts and receipts, and only the steward may act on them.
  if (cluster?.isSteward === false) return;

  const texts = new Texts(reach);
  pipeline.receivers.add({
    topic: INCOMING_TOPIC,
    durable: true,
    receive: ({ data }) => hasTexts(data, 'channel', 'from', 'to', 'text') && texts.receive(data as Incoming),
  });
  pipeline.receivers.add({
    topic: RECEIPT_TOPIC,
    durable: true,
    receive: ({ data }) => hasTexts(data, 'channel', 'reference', 'text') && outbox.receipts.receive(data as Receipt),
  });

  services.changed.listen(({ id }) => {
    const name = Channels.nameOf(id);
    if (name === undefined || !channels.find(name)) return;
    for (const business of businesses.all()) people.checkAddresses(business, name);
    deliveries.hurry(name);
  });
  pipeline.beat.listen((count) => count % BEATS_PER_SWEEP === 0 && !store.failure && void outbox.sweep());
}
