import { messageOf } from '../../../../sdk/internal.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { OWN, isActive } from '../alarms/alarm.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { CONDITIONS, COUNTS, type Facts, type Found } from './list.ts';
import { SendHealth } from './send-health.ts';

const BEATS_PER_LOOK = 5;
/** A condition is over once it has been gone for so many seconds, so one that comes and goes is one alarm. */
const GONE_FOR = 30;

const keyOf = (kind: string, { name }: Found): string => (name === undefined ? kind : `${kind}:${name}`);

/** Looks through the list of troubles, and keeps the broker's own alarms in step. Its time is the count of beats. */
export class TroubleWatch {
  private readonly facts: Facts;
  /** For each condition that holds, since when. */
  private since = new Map<string, number>();
  /** For each condition that is raised, when it last held. */
  private readonly lastSeen = new Map<string, number>();
  private counts = new Map<string, number>();
  private beats = 0;
  private isDue = false;

  constructor(
    private readonly alerting: Alerting,
    private readonly kernel: Omit<Facts, 'sends'> & Pick<Kernel, 'pipeline'>,
  ) {
    const { counters, events, queues, services, store, subscriptions } = kernel;
    const sends = new SendHealth(alerting, subscriptions);
    this.facts = { counters, events, queues, services, store, subscriptions, sends };
  }

  /** Once the subscriptions are back. Some counts outlive a restart, and what they stand at then is no news. */
  open(): void {
    for (const { key } of this.alerting.alarms.of(OWN).filter(isActive)) {
      const [kind, name] = key!.split(':');
      if (CONDITIONS.some((each) => each.kind === kind)) this.lastSeen.set(key!, 0);
      if (kind === 'channel') this.facts.sends.presumeDead(name!);
    }
    for (const trouble of COUNTS)
      for (const found of trouble.find(this.facts)) this.counts.set(keyOf(trouble.kind, found), found.count);
    this.kernel.pipeline.beat.listen(() => {
      if (++this.beats % BEATS_PER_LOOK !== 0 || this.isDue) return;
      this.isDue = true;
      // Beats that come in a burst share one look.
      queueMicrotask(() => this.look());
    });
  }

  private look(): void {
    this.isDue = false;
    if (this.alerting.jobs.lanes.isClosed) return;
    try {
      this.lookAtConditions();
      // Each would be one more write that waits in memory. They have still grown when the disk is back.
      if (!this.facts.store.failure) this.lookAtCounts();
    } catch (error) {
      this.alerting.log.warn(`Tocsin could not look for its own troubles: ${messageOf(error)}`);
    }
  }

  private lookAtConditions(): void {
    const { beats, lastSeen } = this;
    const { alarms } = this.alerting;
    const since = new Map<string, number>();
    for (const trouble of CONDITIONS)
      for (const found of trouble.find(this.facts)) {
        const key = keyOf(trouble.kind, found);
        since.set(key, this.since.get(key) ?? beats);
        if (!lastSeen.has(key) && beats - since.get(key)! < trouble.after) continue;
        lastSeen.set(key, beats);
        alarms.trouble(key, found.title, trouble.severity, true);
      }
    this.since = since;
    for (const [key, seen] of lastSeen) {
      if (beats - seen < GONE_FOR) continue;
      lastSeen.delete(key);
      alarms.resolve(key);
    }
  }

  private lookAtCounts(): void {
    const counts = new Map<string, number>();
    for (const trouble of COUNTS)
      for (const found of trouble.find(this.facts)) {
        const key = keyOf(trouble.kind, found);
        counts.set(key, found.count);
        if (found.count > (this.counts.get(key) ?? 0))
          this.alerting.alarms.trouble(key, found.title, trouble.severity, false);
      }
    this.counts = counts;
  }
}
