import { Items } from './items.ts';
import { countRows, prune } from './rows.ts';
import { Told } from './told.ts';
import type { Business } from '../people/business.ts';
import type { Destination } from '../people/person.ts';
import { FROM_NO_TOPIC, messageOf, systemClock } from '../../../../sdk/internal.ts';
import type { ClusterNode } from '../../../kernel/services/cluster-node.ts';
import { Alerts } from './alerts.ts';
import { DeadLetters } from './dead-letters.ts';
import { Deliveries } from './deliveries.ts';
import { HEAD_START, type Reply } from './delivery.ts';
import { FanOut } from './fan-out.ts';
import { Jobs, RECEIPTS, type FanOutNote, type Job, type ReceiptNote } from './jobs.ts';
import type { LaneDependencies } from './lane.ts';
import type { OutboxParts, OutboxDependencies } from './parts.ts';
import { Post } from './post.ts';
import { Receipts } from './receipts.ts';
import { RelayEnd } from './relay.ts';
import { Scopes } from './scopes.ts';
import { Sender } from './sender.ts';

/** How long a stop waits for the answers to sends that are under way. */
const GRACE = 2000;
/** Entries in alarms' timelines, for each match that the inbox may hold. */
const ENTRIES_FOR_EACH = 10;
/** After so long, the end of an alarm goes only to those whom its `<send>` then means. */
const TOLD_FOR = 365 * 86_400_000;

/** What waits to be sent, and what works through it. `stages.ts` has the way from a match to a person. */
export class Outbox {
  readonly parts: OutboxParts;
  readonly fanOut: FanOut;
  readonly post: Post;
  readonly receipts: Receipts;
  readonly deadLetters: DeadLetters;
  private readonly sender: Sender;
  private relayEnd: RelayEnd | undefined;
  private pruning = false;

  constructor(dependencies: OutboxDependencies) {
    const { store, storeId, clock, log, nextPosition, now } = dependencies;
    const lanes: LaneDependencies = {
      store,
      now,
      after: (delay, callback) => clock.after(delay, callback),
      fault: (error) => log.error(`The outbox will try again after a fault: ${messageOf(error)}`),
    };
    const handle = (job: Job): Promise<void> =>
      job.lane === RECEIPTS
        ? this.receipts.handle(job as Job<ReceiptNote>)
        : this.fanOut.handle(job as Job<FanOutNote>);
    const scopes = new Scopes(store);
    const alerts = new Alerts(store, scopes);
    this.parts = {
      ...dependencies,
      scopes,
      alerts,
      items: new Items(store, alerts),
      told: new Told(store),
      jobs: new Jobs(store, lanes, nextPosition, handle),
      deliveries: new Deliveries(store, lanes, storeId, nextPosition, dependencies.channels, (lane) =>
        this.sender.workFor(lane),
      ),
    };
    this.fanOut = new FanOut(this.parts);
    this.receipts = new Receipts(this.parts);
    this.post = new Post(this.parts);
    this.sender = new Sender(this.parts, this.post, this.receipts);
    this.deadLetters = new DeadLetters(this.parts, this.fanOut);
  }

  async load(): Promise<void> {
    await Promise.all([this.parts.jobs.load(), this.parts.deliveries.load()]);
  }

  /** Once the channels, and the protocol that links lead to, have started. */
  open(): void {
    this.parts.jobs.open();
    this.parts.deliveries.open();
  }

  /** On a cluster's steward. */
  sendForShards(cluster: ClusterNode): void {
    this.relayEnd = new RelayEnd(this.parts, this.post, this.receipts, cluster);
  }

  /** Answers a text, or asks an address to confirm. */
  reply(
    business: Business,
    recipient: string,
    address: Destination,
    { provenance = FROM_NO_TOPIC, ...reply }: Reply,
  ): void {
    const { deliveries, limits, counters, now } = this.parts;
    if ((deliveries.waiting.get(address.channel) ?? 0) >= limits.maxOutbox) return counters.outbox_dropped.add();
    const delivery = { business: business.name, recipient, subscription: null, alert: null, state: 'waiting' } as const;
    deliveries.add(
      { ...delivery, provenance, note: { kind: 'reply', route: [address], ...reply, urgent: true } },
      now() - HEAD_START,
    );
  }

  /** A silence may have ended early, so all that waits for one is looked at again. */
  wakeParked(): void {
    if (this.parts.jobs.count || this.parts.deliveries.hasAny) this.parts.store.beforeCommit(this.release);
  }

  /** Their quiet hours have changed, or the zone that those are in. */
  wakeFor(business: string, recipient: string): void {
    this.fanOut.storms.forget(recipient);
    this.parts.deliveries.release('quiet', business, recipient);
  }

  private readonly release = (): void => {
    this.parts.jobs.release(this.parts.now());
    this.parts.deliveries.release('silence');
  };

  /** The wall clock was set. Each wait keeps its length, and what is held for a time of day is looked at again. */
  shift(step: number): void {
    const { store, jobs, deliveries, now } = this.parts;
    store.run("UPDATE jobs SET due = iif(note ->> 'parked', ?, due + ?)", now(), step);
    store.run("UPDATE deliveries SET due = iif(state = 'held', ?, due + ?) WHERE lane IS NOT NULL", now(), step);
    this.fanOut.storms.sweep(Infinity);
    this.post.forgetTimes();
    for (const { lanes } of [jobs, deliveries]) lanes.wakeAll();
  }

  /** Forgets what has run out, in memory and on disk. */
  async sweep(): Promise<void> {
    const { store, alerts, items, told, deliveries, jobs, businesses, limits, counters, log } = this.parts;
    const now = this.parts.now();
    this.fanOut.storms.sweep(now);
    this.post.sweep(now);
    this.sender.sequencer.sweep(now);
    deliveries.sweep(now);
    this.fanOut.marks.sweep(now);
    // People are the steward's.
    for (const { mutes, marks } of this.parts.askSteward ? [] : businesses.all()) {
      mutes.sweep(now);
      // A match that still waits is judged by the marks as they were when it came.
      for (const [mark, until] of marks.entries()) if (until <= now - (jobs.count ? 86_400_000 : 0)) marks.delete(mark);
    }
    if (this.pruning) return;
    this.pruning = true;
    try {
      counters.delivery_log_forgotten.add(await deliveries.prune(limits.maxDeliveryLog, now));
      counters.inbox_forgotten.add(await alerts.prune(limits.maxInbox, now));
      await prune(
        store,
        'alarm_log',
        '1',
        (await countRows(store, 'alarm_log')) - ENTRIES_FOR_EACH * limits.maxInbox,
        now,
      );
      items.prune();
      told.prune(now - TOLD_FOR);
    } catch (error) {
      if (!jobs.lanes.isClosed) log.warn(`The delivery log could not be shortened: ${messageOf(error)}`);
    }
    this.pruning = false;
  }

  async close(): Promise<void> {
    const { jobs, deliveries, desks, lookup } = this.parts;
    // In real time, since a stop must end even where the clock that was handed in stands still.
    const timer = systemClock.after(GRACE, () => [this.post, desks].forEach((each) => each.abort()));
    await Promise.all([jobs.lanes.close(), deliveries.lanes.close(), lookup.dispose(), this.relayEnd?.close()]);
    timer.dispose();
    this.post.abort();
  }
}
