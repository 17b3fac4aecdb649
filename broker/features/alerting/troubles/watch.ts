import { messageOf, type Disposable } from '../../../../sdk/internal.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { OWN, isActive } from '../alarms/alarm.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { Findings, keyOf, type Report, type Sighting } from './findings.ts';
import { CONDITIONS, COUNTS, type Facts } from './list.ts';
import { SendHealth } from './send-health.ts';

const BEATS_PER_LOOK = 5;
/** A condition is over once it has been gone for so many seconds, so one that comes and goes is one alarm. */
const GONE_FOR = 30;
/** Another node's report stands for so many beats, since its looks are not in step with the steward's. */
const REPORT_HOLDS = 2 * BEATS_PER_LOOK;
const TROUBLES = 'troubles';

/**
 * Keeps the broker's own alarms in step with its troubles. In a cluster each node looks at itself, and tells the steward. Its
 * time is the count of beats.
 */
export class TroubleWatch implements Disposable {
  private readonly findings: Findings;
  private readonly sends: SendHealth;
  private answering: Disposable | undefined;
  private isWriter = false;
  /** For each condition that holds, since when. */
  private since = new Map<string, number>();
  /** For each condition that is raised, when it last held. */
  private readonly lastSeen = new Map<string, number>();
  /** The conditions that other nodes have told of, and when. */
  private readonly elsewhere = new Map<string, { sighting: Sighting; beat: number }>();
  private beats = 0;
  private isDue = false;

  /** Once the subscriptions are back. */
  constructor(
    private readonly alerting: Alerting,
    private readonly kernel: Omit<Facts, 'sends'> & Pick<Kernel, 'pipeline'>,
  ) {
    const { cluster, counters, events, pipeline, queues, services, store, subscriptions } = kernel;
    const sends = (this.sends = new SendHealth(alerting, subscriptions));
    this.findings = new Findings({ cluster, counters, events, queues, services, store, subscriptions, sends });
    pipeline.beat.listen(() => {
      if (++this.beats % BEATS_PER_LOOK !== 0 || this.isDue) return;
      this.isDue = true;
      // Beats that come in a burst share one look.
      queueMicrotask(() => this.look());
    });
  }

  /** From now on it raises the alarms itself. */
  lead(): void {
    for (const { key } of this.alerting.alarms.of(OWN).filter(isActive)) {
      const [kind, name] = key!.split(':');
      if (CONDITIONS.some((each) => each.kind === kind)) this.lastSeen.set(key!, this.beats);
      if (kind === 'channel') this.sends.presumeDead(name!);
    }
    this.isWriter = true;
    this.answering = this.kernel.cluster?.answer<Report>(TROUBLES, (report) => this.hear(report));
  }

  dispose(): void {
    this.answering?.dispose();
  }

  private look(): void {
    this.isDue = false;
    if (this.alerting.jobs.lanes.isClosed) return;
    try {
      const { holding, grown, told } = this.findings.look();
      if (this.isWriter) {
        this.followConditions(holding);
        // Each would be one more write that waits in memory. They have still grown when the disk is back.
        if (this.kernel.store.failure) return;
        this.raiseCounts(grown);
        told();
      } else if (!holding.length && !grown.length) told();
      // With no steward just now, the next look finds the same.
      else this.kernel.cluster!.askSteward(TROUBLES, { holding, grown }).then(told, () => undefined);
    } catch (error) {
      this.alerting.log.warn(`Tocsin could not look for its own troubles: ${messageOf(error)}`);
    }
  }

  private hear({ holding, grown }: Report): null {
    for (const sighting of holding) this.elsewhere.set(keyOf(sighting), { sighting, beat: this.beats });
    this.raiseCounts(grown);
    return null;
  }

  private followConditions(own: Sighting[]): void {
    const { beats, lastSeen, elsewhere } = this;
    const { alarms } = this.alerting;
    for (const [key, { beat }] of elsewhere) if (beats - beat >= REPORT_HOLDS) elsewhere.delete(key);
    const since = new Map<string, number>();
    for (const sighting of [...own, ...Array.from(elsewhere.values(), (each) => each.sighting)]) {
      const [key, condition] = [keyOf(sighting), CONDITIONS.find(({ kind }) => kind === sighting.kind)];
      since.set(key, this.since.get(key) ?? beats);
      if (!condition || (!lastSeen.has(key) && beats - since.get(key)! < condition.after)) continue;
      lastSeen.set(key, beats);
      alarms.trouble(key, sighting.title, condition.severity, true);
    }
    this.since = since;
    for (const [key, seen] of lastSeen) {
      if (beats - seen < GONE_FOR) continue;
      lastSeen.delete(key);
      alarms.resolve(key);
    }
  }

  private raiseCounts(grown: Sighting[]): void {
    for (const sighting of grown) {
      // A newer node may know of more.
      const { severity = 'minor' } = COUNTS.find(({ kind }) => kind === sighting.kind) ?? {};
      this.alerting.alarms.trouble(keyOf(sighting), sighting.title, severity, false);
    }
  }
}
