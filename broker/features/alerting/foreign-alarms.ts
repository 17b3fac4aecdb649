import { ALARM_TOPICS, isRecord } from '../../../sdk/internal.ts';
import type { ShardPlace } from '../../kernel/control/feature.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { isActive, type Alarm } from './alarms/alarm.ts';
import type { Alerting } from './outbox/alerting.ts';
import { errand, type Desks } from './outbox/desks.ts';

/** `active` takes the place of those with these `ids`, or without them of all. */
type Changes = { version: number; ids?: string[] | undefined; active: Alarm[] };

export const activeAlarms = errand(
  'active alarms',
  ({ alarms }: Alerting, [subscription, known]: [string, number | undefined]): Changes => {
    const { version, ids } = alarms.changesSince(subscription, known);
    const changed = ids?.map((id) => alarms.withId(id)) ?? alarms.of(subscription);
    return { version, ids, active: changed.filter(isActive).map((alarm) => ({ ...alarm, tiers: [] })) };
  },
);

/** The alarms that inhibit a shard's own from other shards. Those are asked, and answer once they have read as far. */
export class ForeignAlarms {
  private readonly known = new Map<string, { version: number; alarms: Map<string, Alarm> }>();
  /** The last question about each, unless one of its alarms has ended since. */
  private readonly asked = new Map<string, { time: number; answered: Promise<void> }>();
  private readonly watched = new Set<string>();
  /** The last wait for the partitions, which gives the time of its end. */
  private awaited: { time: number; ended: Promise<number> } | undefined;
  private hasEnded = false;

  /** @param ended Called when an inhibition may be over. */
  constructor(
    private readonly kernel: Pick<Kernel, 'cluster' | 'pipeline'>,
    private readonly place: ShardPlace,
    private readonly desks: Desks,
    private readonly ended: () => void,
  ) {
    // Once more, since an answer from before the end may have come after it.
    kernel.pipeline.beat.listen(() => this.hasEnded && ((this.hasEnded = false), ended()));
  }

  of(id: string): Alarm[] | undefined {
    return this.place.owns(id) ? undefined : [...(this.known.get(id)?.alarms.values() ?? [])];
  }

  /** @param since It learns at least of the alarms that the events up to this time raise, whichever partition detects them. */
  async learn(ids: string[], since?: number): Promise<unknown> {
    const { asked } = this;
    const from = since !== undefined && ids.length ? await this.awaitPartitions(since) : Infinity;
    const foreign = [...new Set(ids)].filter((id) => !this.place.owns(id));
    return Promise.all(
      foreign.map((id) => {
        if ((asked.get(id)?.time ?? -Infinity) <= from)
          asked.set(id, { time: this.kernel.pipeline.now(), answered: this.ask(id) });
        return asked.get(id)!.answered;
      }),
    );
  }

  /** For a subscription that some `<inhibit>` names. */
  watch(id: string): void {
    if (this.place.owns(id) || this.watched.has(id)) return;
    this.watched.add(id);
    this.kernel.pipeline.receivers.add({
      topic: `${ALARM_TOPICS}${id}/#`,
      receive: ({ data }) => {
        if (!isRecord(data) || data.active !== false) return;
        this.asked.delete(id);
        this.hasEnded = true;
        this.ended();
      },
    });
  }

  private awaitPartitions(since: number): Promise<number> {
    const { cluster, pipeline } = this.kernel;
    if (!this.awaited || this.awaited.time <= since)
      this.awaited = { time: pipeline.now(), ended: cluster!.awaitPartitions().then(() => pipeline.now()) };
    return this.awaited.ended;
  }

  private async ask(subscription: string): Promise<void> {
    try {
      const known = this.known.get(subscription)?.version;
      const [{ version, ids, active }] = (await this.desks.ask(activeAlarms, [subscription, known], {
        subscription,
      })) as [Changes];
      const alarms = (ids && this.known.get(subscription)?.alarms) ?? new Map<string, Alarm>();
      for (const id of ids ?? []) alarms.delete(id);
      for (const alarm of active) alarms.set(alarm.id, alarm);
      this.known.set(subscription, { version, alarms });
    } catch (error) {
      this.asked.delete(subscription);
      throw error;
    }
  }
}
