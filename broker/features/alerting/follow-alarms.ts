/** Keeps the alarms in step with the subscriptions, and the rest of the broker with the alarms. */
import { holdsBack, type HeldBack } from '../../../engine/detection/match-maker.ts';
import { raisedKeysOf } from '../../../engine/detection/raised.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { formatTime, type Match, type Notification, type Notify, type Subscription } from '../../../sdk/internal.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { provenanceOfEntry } from '../../kernel/subscribe/manager.ts';
import type { AlertNote } from './outbox/alerts.ts';
import type { Alerting } from './outbox/alerting.ts';
import { isActive, rankOf, showAlarm, topicOf, OWN } from './alarms/alarm.ts';
import type { Change, Raising } from './alarms/alarms.ts';
import { matchOf } from './alarms/silencer.ts';

type Parts = Pick<Kernel, 'authenticator' | 'cluster' | 'pipeline' | 'store' | 'subscriptions'>;

const raisesAlarm = ({ ends }: Subscription, { severity }: Notify): boolean => ends || severity !== undefined;

const namesOf = (sends: Notify['sends']): string => sends.map(({ to }) => to).join();

export class AlarmFollower {
  /** Those whose event could not be retained, since the disk refused writes. */
  private readonly unannounced = new Map<string, Change>();
  /** The subscriptions that some `<inhibit>` has named. */
  private readonly inhibitors = new Set<string>();
  /** The alarms with messages that wait for the end of a limit. */
  private readonly owing = new Set<string>();
  /** How many keys each run had dropped when its alarms were last held against it. */
  private readonly droppedKeys = new WeakMap<Run, number>();

  constructor(
    private readonly alerting: Alerting,
    private readonly kernel: Parts,
  ) {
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
    });
    subscriptions.superseded.listen(() => outbox.wakeParked());
    subscriptions.warmed.listen((id) => this.adopt(id, true));
    pipeline.stepped.listen((step) => alarms.shift(step));
    pipeline.beat.listen(() => {
      alarms.beat();
      this.endForgotten();
      for (const id of this.owing) this.tellOwed(id);
      if (!kernel.store.failure) for (const change of [...this.unannounced.values()]) this.announce(change);
    });
  }

  /** Once the subscriptions are back. */
  open(): void {
    const { subscriptions, cluster } = this.kernel;
    for (const { id, owed } of this.alerting.alarms.all()) if (owed?.length) this.owing.add(id);
    for (const entry of cluster ? [] : subscriptions.all()) {
      if (entry.run?.durable) this.adopt(entry.stored.id);
      else if (entry.run) this.endAll(entry.stored.id, 'The broker restarted, and the subscription is not durable.');
    }
  }

  /** Gives the kind of alarm that the match belongs to, if any. */
  matched(notification: Notification): AlertNote['alarm'] {
    const { match, notify } = notification;
    const raising = this.raisingOf(match.subscription, match.key, notify);
    if (raising && !match.cleared)
      this.raise({ ...raising, provenance: notification.event.provenance! }, match, notify);
    return raising && (raising.ends ? 'ends' : 'once');
  }

  private raise(raising: Raising, match: Match, notify: Notify): void {
    const { alarms, titles } = this.alerting;
    const alarm = alarms.raise({
      ...raising,
      match,
      title: titles.now(notify.title, match),
    });
    if (alarm?.owed?.length)
      alarms.update({ ...alarm, owed: alarm.owed.filter(({ sends }) => namesOf(sends) !== namesOf(notify.sends)) });
    if (!alarm || notify.title === undefined || titles.isReady) return;
    void titles.of(notify.title, match).then((title) => {
      const current = alarms.withId(alarm.id);
      if (title && current?.match === alarm.match) alarms.update({ ...current!, title });
    });
  }

  /** A `<limit>` spares people a message, and must not hide that something is wrong again. */
  heldBack(id: string, { key, notify, since, match: make }: HeldBack): void {
    const { alarms, now } = this.alerting;
    const [raising, old] = [this.raisingOf(id, key, notify), alarms.find(id, key)];
    if (!raising?.ends || (isActive(old) && old.since !== now())) return;
    const match = make('held-back');
    if (isActive(old) && old.match?.time !== match.time) return;
    this.raise(raising, match, notify);
    const alarm = alarms.find(id, key);
    if (!isActive(alarm)) return;
    const { sends, cleared, ttl, shares, topic, title, limit } = notify;
    const owed = { sends, cleared, ttl, shares, topic, title, limit, since, at: Date.parse(match.time) };
    alarms.update({ ...alarm, isSilent: !isActive(old) || old.isSilent, owed: [...(alarm.owed ?? []), owed] });
    this.owing.add(alarm.id);
  }

  private tellOwed(id: string): void {
    const { alarms, outbox, now } = this.alerting;
    const alarm = alarms.withId(id);
    if (!isActive(alarm) || alarm.isAcknowledged || !alarm.owed?.length) return void this.owing.delete(id);
    const due = alarm.owed.find(({ limit, since, at }) => !holdsBack(limit!, since, at + now() - alarm.since));
    if (!due || this.kernel.store.failure) return;
    alarms.update({ ...alarm, owed: alarm.owed.filter((each) => each !== due) });
    const match = { ...matchOf(alarm), id: `${id}-${alarm.episode}-late${alarm.owed.length}` };
    outbox.fanOut.accept(match, due, alarm.provenance, 'ends');
  }

  /** With a `reason`, it is not the pattern that has ended it. */
  cleared(id: string, key: string | null, reason?: string): void {
    const { alarms, alerts, outbox, now } = this.alerting;
    const entry = this.kernel.subscriptions.find(id);
    // The id may have been another's, whose alerts were about topics that its present owner may not read.
    const readsAll = !entry || reason !== undefined || this.kernel.authenticator.rightsOf(entry.stored.owner).readsAll;
    alerts.clear(id, key, readsAll ? undefined : provenanceOfEntry(entry), now());
    const alarm = alarms.find(id, key);
    if (!isActive(alarm) || !alarm.ends) return;
    alarms.end(alarm, reason);
    if (!alarm.endSends || (reason === undefined && !alarm.isSilent)) return;
    const match = {
      ...matchOf(alarm),
      id: `${alarm.id}-${alarm.episode}-over`,
      time: formatTime(now()),
      cleared: true as const,
      // It must not read as a recovery.
      ...(reason !== undefined && { fields: { ...matchOf(alarm).fields, reason } }),
    };
    outbox.fanOut.accept(
      match,
      { sends: alarm.endSends, cleared: true, toldOnly: alarm.isSilent },
      alarm.provenance,
      'ends',
    );
  }

  private raisingOf(id: string, key: string | null, notify: Notify): Raising | undefined {
    const entry = this.kernel.subscriptions.find(id);
    if (!entry?.subscription || !raisesAlarm(entry.subscription, notify)) return undefined;
    const own = this.alerting.businesses.of(entry.stored.owner).name;
    const endSends = notify.cleared ? notify.sends.map((send) => ({ business: own, ...send })) : [];
    return {
      ...{ subscription: id, key, severity: notify.severity ?? 'minor', ends: entry.subscription.ends },
      ...{ provenance: provenanceOfEntry(entry), endSends: endSends.length ? endSends : undefined },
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
    const [worst] = all
      .filter(({ when }) => !when)
      .sort((a, b) => rankOf(a.severity ?? 'minor') - rankOf(b.severity ?? 'minor'));
    for (const key of keys) {
      const alarm = alarms.find(id, key);
      if (!isActive(alarm) && worst) alarms.raise(this.raisingOf(id, key, worst)!);
      // The new state does not know that a match has told of it.
      else if (isActive(alarm) && isWarmed) alarms.update({ ...alarm, isSilent: true });
    }
  }

  private announce(change: Change): void {
    const { pipeline, store } = this.kernel;
    const { alarm, isGone } = change;
    const event = { topic: topicOf(alarm), provenance: alarm.provenance };
    const publish = (rest: object): void =>
      void pipeline.publish({ ...event, ...rest }, 'alarms')?.catch(() => undefined);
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
