/** Keeps the alarms in step with the subscriptions, and the rest of the broker with the alarms. */
import { holdsBack, type HeldBack } from '../../../engine/detection/match-maker.ts';
import { raisedKeysOf } from '../../../engine/detection/raised.ts';
import type { Run } from '../../../engine/detection/run.ts';
import type { Match, Notification, Notify } from '../../../sdk/internal.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { BEGUN_ANEW } from '../../kernel/subscribe/journal.ts';
import { provenanceOfEntry } from '../../kernel/subscribe/manager.ts';
import type { Actions } from './actions/actions.ts';
import type { Alerting } from './outbox/alerting.ts';
import {
  ALARM_SOURCE,
  OWN,
  isActive,
  nameOf,
  plainTitle,
  raisesAlarm,
  rankOf,
  showAlarm,
  topicOf,
} from './alarms/alarm.ts';
import type { Alarm } from './alarms/alarm.ts';
import type { Change, Raising } from './alarms/alarms.ts';
import { matchOf } from './alarms/silencer.ts';
import { placesAfter, tiersAfter, withTier, writtenOf, type Tier } from './alarms/tiers.ts';
import { AllClears } from './all-clears.ts';

type Parts = Pick<Kernel, 'authenticator' | 'cluster' | 'pipeline' | 'store' | 'subscriptions'>;

const worstOf = (notifies: readonly Notify[]): Notify | undefined =>
  notifies.toSorted((a, b) => rankOf(a.severity ?? 'minor') - rankOf(b.severity ?? 'minor'))[0];

export class AlarmFollower {
  /** Those whose event could not be retained, since the disk refused writes. */
  private readonly unannounced = new Map<string, Change>();
  /** The subscriptions that some `<inhibit>` has named. */
  private readonly inhibitors = new Set<string>();
  /** The alarms with a tier that waits for the end of a limit. */
  private readonly limited = new Set<string>();
  /** While a subscription is being edited, the `<notify>`s that it had. */
  private readonly superseded = new Map<string, readonly Notify[]>();
  private readonly allClears: AllClears;
  /** How many keys each run had dropped when its alarms were last held against it. */
  private readonly droppedKeys = new WeakMap<Run, number>();

  constructor(
    private readonly alerting: Alerting,
    private readonly actions: Actions,
    private readonly kernel: Parts,
  ) {
    this.allClears = new AllClears(alerting);
    const { alarms, outbox, titles } = alerting;
    const { pipeline, subscriptions } = kernel;
    alarms.changed.listen((change) => {
      if (change.what !== 'comment') this.announce(change);
      const mayInhibit = this.inhibitors.has(change.alarm.subscription);
      if (change.what === 'returned' || (change.what === 'over' && mayInhibit)) outbox.wakeParked();
    });
    subscriptions.dropped.listen((id) =>
      this.endAll(id, `The subscription was ${subscriptions.find(id) ? 'changed' : 'deleted'}.`),
    );
    subscriptions.changed.listen((id) => {
      titles.prepare(subscriptions.find(id)?.subscription);
      for (const { by } of alerting.silencer.inhibitsOf(id)) this.inhibitors.add(by);
      const before = this.superseded.get(id);
      this.superseded.delete(id);
      if (before) this.edited(id, before);
    });
    subscriptions.superseded.listen(({ id }) => {
      this.superseded.set(id, subscriptions.get(id).subscription?.notify ?? []);
      outbox.wakeParked();
    });
    subscriptions.warmed.listen((id) => this.adopt(id, true));
    pipeline.stepped.listen((step) => alarms.shift(step));
    pipeline.beat.listen(() => {
      alarms.beat();
      this.endForgotten();
      for (const id of this.limited) this.release(id);
      if (!kernel.store.failure) for (const change of [...this.unannounced.values()]) this.announce(change);
    });
  }

  /** For a shard, before its subscriptions are back. It ends their alarms then, and so before any new match. */
  async endAfterMove(): Promise<void> {
    const { store, subscriptions } = this.kernel;
    const ids = await store.list(BEGUN_ANEW);
    subscriptions.changed.listen((id) => {
      if (!ids.delete(id)) return;
      store.delete(BEGUN_ANEW, id);
      this.endAll(id, 'The broker moved into a cluster, and the subscription began anew.');
    });
  }

  /** Once the subscriptions are back. */
  open(): void {
    const { subscriptions, cluster } = this.kernel;
    for (const { id, tiers } of this.alerting.alarms.all())
      if (tiers.some((tier) => tier.heldBack)) this.limited.add(id);
    for (const entry of cluster ? [] : subscriptions.all()) {
      if (entry.run?.durable) this.adopt(entry.stored.id);
      else if (entry.run) this.endAll(entry.stored.id, 'The broker restarted, and the subscription is not durable.');
    }
  }

  /** Raises the match's alarm, if it has one, and hands it to those who are to be told. */
  matched({ match, notify, event }: Notification): void {
    const provenance = event.provenance!;
    const raising = this.raisingOf(match.subscription, match.key, notify);
    if (raising && !match.cleared) this.raise({ ...raising, provenance }, match, { isTold: true });
    else if (raising && !this.allClears.admit(match, notify, raising.tier.place!, this.businessOf(match.subscription)))
      return;
    if (notify.sends.length)
      this.alerting.outbox.fanOut.accept(match, notify, provenance, raising && (raising.ends ? 'ends' : 'once'));
  }

  /** A `<limit>` spares people a message, and must not hide that something is wrong again. */
  heldBack(id: string, { key, notify, since, match: make }: HeldBack): void {
    const { alarms, now } = this.alerting;
    const [raising, old] = [this.raisingOf(id, key, notify), alarms.find(id, key)];
    if (!raising?.ends || (isActive(old) && old.tiers.some(({ place }) => place === raising.tier.place))) return;
    const match = make('held-back');
    const alarm = this.raise(raising, match, { heldBack: { since, skew: Date.parse(match.time) - now() } });
    if (alarm) this.limited.add(alarm.id);
    this.actions.heldBack(match, raising.tier.place!, raising.provenance);
  }

  /** With a `reason`, it is not the pattern that has ended it. */
  cleared(id: string, key: string | null, reason?: string): void {
    const { alarms, alerts, now } = this.alerting;
    const entry = this.kernel.subscriptions.find(id);
    // The id may have been another's, whose alerts were about topics that its present owner may not read.
    const readsAll = !entry || reason !== undefined || this.kernel.authenticator.rightsOf(entry.stored.owner).readsAll;
    alerts.clear(id, key, readsAll ? undefined : provenanceOfEntry(entry), now());
    const alarm = alarms.find(id, key);
    if (!isActive(alarm) || !alarm.ends) return;
    alarms.end(alarm, reason);
    if (reason !== undefined) return this.allClears.send(alarm, reason);
    // A publisher reports the end and its matches one by one.
    const toCome =
      entry?.subscription?.at === 'publisher' ? alarm.tiers.filter((tier) => tier.isTold && !tier.heldBack) : [];
    this.allClears.expect(
      alarm,
      toCome.flatMap(({ endSends }) => endSends),
    );
  }

  private raise(raising: Raising & { tier: Tier }, match: Match, state: Partial<Tier>): Alarm | undefined {
    const { alarms, titles } = this.alerting;
    const tier = { ...raising.tier, ...state, fields: match.fields };
    this.allClears.flush(nameOf(raising.subscription, raising.key));
    const alarm = alarms.raise({ ...raising, match, tier, title: titles.now(tier.title, match) });
    if (alarm?.severity === raising.severity) this.entitleLater(alarm, tier.title, match);
    return alarm;
  }

  /** For a title that could not be had at once, since Liquid was still loading. */
  private entitleLater(alarm: Alarm, source: string | undefined, match: Match): void {
    const { alarms, titles } = this.alerting;
    if (source === undefined || titles.isReady) return;
    void titles.of(source, match).then((title) => {
      const current = alarms.withId(alarm.id);
      if (title && current && current.match === alarm.match) alarms.update({ ...current, title });
    });
  }

  /** Lets go what a limit held back, once that has ended. An answer has spared people the message, and stops no action. */
  private release(id: string): void {
    const { alarms, outbox, now } = this.alerting;
    const alarm = alarms.withId(id);
    if (!isActive(alarm) || !alarm.tiers.some((tier) => tier.heldBack && !tier.isTold))
      return void this.limited.delete(id);
    const notifies = this.kernel.subscriptions.find(alarm.subscription)?.subscription?.notify;
    if (!notifies || this.kernel.store.failure) return;
    for (const tier of alarm.tiers) {
      const { place = -1, heldBack, topic, fields } = tier;
      const notify = notifies[place];
      if (!notify || !heldBack || tier.isTold) continue;
      if (notify.limit && holdsBack(notify.limit, heldBack.since, now() + heldBack.skew)) continue;
      const { isAcknowledged, episode, provenance, tiers } = alarms.withId(id)!;
      const released = isAcknowledged ? { heldBack: undefined } : { isTold: true };
      alarms.update({ ...alarms.withId(id)!, tiers: withTier(tiers, { ...tier, ...released }) });
      const match = { ...matchOf(alarm), id: `${id}-${episode}-late${place}`, topic, fields };
      if (!isAcknowledged && notify.sends.length) outbox.fanOut.accept(match, notify, provenance, 'ends');
      this.actions.released(match, notify, provenance, isAcknowledged);
    }
  }

  /** The alarms that go on through an edit take their severity, title and all-clears from the new text. */
  private edited(id: string, before: readonly Notify[]): void {
    const { alarms, titles } = this.alerting;
    const { stored, subscription } = this.kernel.subscriptions.get(id);
    const [notifies, rights] = [subscription!.notify, this.kernel.authenticator.rightsOf(stored.owner)];
    const places = placesAfter(before, notifies);
    const worstIn = (tiers: readonly Tier[], all: readonly Notify[]): Notify | undefined =>
      worstOf(tiers.flatMap(({ place = -1 }) => all[place] ?? []).reverse());
    this.actions.edited(id, places, notifies);
    // The id may have been another's.
    for (const old of alarms.of(id).filter((each) => isActive(each) && rights.covers(each.provenance))) {
      const tiers = tiersAfter(old.tiers, places, notifies, this.businessOf(id));
      const worst = worstIn(tiers, notifies);
      const alarm = { ...old, tiers, severity: worst ? (worst.severity ?? 'minor') : old.severity };
      if (worst && old.match && worst.title !== worstIn(old.tiers, before)?.title) {
        const match = { ...old.match, fields: tiers.find(({ place }) => notifies[place!] === worst)!.fields };
        alarm.title = titles.now(worst.title, match) ?? plainTitle(id, old.key);
        this.entitleLater(alarm, worst.title, match);
      }
      alarms.update(alarm);
    }
  }

  private businessOf(id: string): string {
    return this.alerting.businesses.of(this.kernel.subscriptions.find(id)?.stored.owner ?? '').name;
  }

  private raisingOf(id: string, key: string | null, notify: Notify): (Raising & { tier: Tier }) | undefined {
    const entry = this.kernel.subscriptions.find(id);
    if (!entry?.subscription || !raisesAlarm(entry.subscription, notify)) return undefined;
    const place = entry.subscription.notify.indexOf(notify);
    return {
      ...{ subscription: id, key, severity: notify.severity ?? 'minor', ends: entry.subscription.ends },
      provenance: provenanceOfEntry(entry),
      tier: { ...writtenOf(notify, this.businessOf(id)), place, fields: {}, isTold: false },
    };
  }

  /** Nothing follows these alarms any more, so no match would ever end them. */
  private endAll(id: string, reason: string, but: ReadonlySet<string | null> = new Set()): void {
    for (const alarm of this.alerting.alarms.of(id))
      if (alarm.ends && isActive(alarm) && !but.has(alarm.key)) this.cleared(id, alarm.key, reason);
  }

  /** A key that was dropped at a cap is no longer raised, so its alarm would stay active for ever. */
  private endForgotten(): void {
    for (const { stored, run } of this.kernel.cluster ? [] : this.kernel.subscriptions.all()) {
      const dropped = run?.counters.droppedKeys;
      if (!dropped || dropped === this.droppedKeys.get(run)) continue;
      this.droppedKeys.set(run, dropped);
      const listed = Array.from(this.alerting.alarms.of(stored.id), ({ key }) => key);
      this.endAll(stored.id, 'Its key was forgotten at a cap.', new Set(raisedKeysOf(run, listed)));
    }
  }

  /** Lists what a run holds raised though no match has said so: after a warm-up, or from before there were alarms. */
  private adopt(id: string, isWarmed = false): void {
    const { alarms } = this.alerting;
    const run = this.kernel.subscriptions.get(id).run!;
    const { ends, notify: all } = run.subscription;
    const keys = ends ? raisedKeysOf(run) : [];
    if (isWarmed) this.endAll(id, 'The subscription was started from the past.', new Set(keys));
    const worst = worstOf(all.filter(({ when }) => !when));
    for (const key of keys) if (worst && !isActive(alarms.find(id, key))) alarms.raise(this.raisingOf(id, key, worst)!);
  }

  private announce(change: Change): void {
    const { pipeline, store } = this.kernel;
    const { alarm, isGone } = change;
    const event = { topic: topicOf(alarm), provenance: alarm.provenance };
    const publish = (rest: object): void =>
      void pipeline.publish({ ...event, ...rest }, ALARM_SOURCE)?.catch(() => undefined);
    const data = JSON.parse(JSON.stringify(showAlarm(alarm))) as object;
    if (store.failure) {
      this.unannounced.set(alarm.id, change);
      // That the disk is full is the one thing that must get out even so.
      try {
        if (alarm.subscription === OWN) publish({ data, qos: 0 });
      } catch {
        // A durable subscription wants it, and gets it when the disk takes writes again.
      }
      return;
    }
    this.unannounced.delete(alarm.id);
    publish({ data, retained: true });
    if (isGone) publish({ retained: true });
  }
}
