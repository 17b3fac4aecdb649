/** A copy of a subscription as it was, which history is replayed through. The running one is not touched. */
import type { Engine } from '../../../engine/detection/engine.ts';
import { Explainer } from '../../../engine/detection/explainer.ts';
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { Replay } from '../../../engine/detection/replay.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { loadSnapshot, type Snapshot } from '../../../engine/detection/snapshot.ts';
import { NotFoundError, UnavailableError, checkSubscription } from '../../../sdk/internal.ts';
import type { Subscription, TocsinEvent, WhyStep } from '../../../sdk/internal.ts';
import type { Gap } from '../../kernel/blocks/protocol.ts';
import { MARKS } from '../../kernel/blocks/retention.ts';
import type { Rights } from '../../kernel/interact/rights.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Position } from '../../kernel/log/event-log.ts';
import { scan } from '../../kernel/log/scan.ts';
import { engineAside, type AsideParts } from '../../kernel/subscribe/engine-aside.ts';
import { provenanceOfEntry, type Entry } from '../../kernel/subscribe/manager.ts';
import { BROKER_MARKS, applyBrokerMark, marksOfRun, pointOf } from '../../kernel/subscribe/marks.ts';
import type { BrokerNote, RewindPoint } from '../../kernel/subscribe/marks.ts';
import { PastTables } from './past-tables.ts';

export type RerunParts = Omit<AsideParts, 'tables'> &
  Pick<Kernel, 'authenticator' | 'events' | 'identity' | 'pipeline' | 'tables'>;

/** With no state to begin from, it replays up to so many sequence numbers before the place that is asked about. */
const BLIND_RUN_UP = 100_000;

/** The versions that one subscription has had, and its state from time to time. */
export class RunHistory {
  readonly id: string;

  constructor(
    readonly kernel: RerunParts,
    readonly entry: Entry,
  ) {
    this.id = entry.stored.id;
  }

  /** Without a mark before that place, a version that was saved before it and still stood later is known to have been in force. */
  async pointBefore({ sequence, time }: Position): Promise<RewindPoint> {
    const { rewinds } = this.kernel.pipeline;
    const [trimmed] = await this.kernel.events.gaps([`${marksOfRun(this.id)}+`]);
    const point = await rewinds.find(this.id, { before: sequence });
    if (point && point.sequence >= trimmed.last) return point;
    const { stored } = (await rewinds.find(this.id, { after: sequence })) ?? this.entry;
    if (stored.saved > time) throw new NotFoundError('The version that ran at that time is no longer kept.');
    const state = point?.state ?? 'running';
    return {
      sequence: 0,
      time: stored.saved,
      stored,
      state,
      isDurable: true,
      isBreak: true,
      snapshot: () => undefined,
    };
  }

  versionAt(point: RewindPoint): Subscription {
    const { subscription, problems } = this.read(point);
    if (!subscription) throw new UnavailableError(`The version of that time cannot run now. ${problems[0]?.message}`);
    return subscription;
  }

  /** An earlier version may have read topics that the caller may not. */
  isOpenTo(rights: Rights, point: RewindPoint): boolean {
    return rights.readsAll || rights.covers(provenanceOfEntry({ ...this.read(point), snapshot: point.snapshot() }));
  }

  private read({ stored }: RewindPoint): ReturnType<typeof checkSubscription> {
    const { stored: current, run } = this.entry;
    if (run && stored.revision === current.revision) return { subscription: run.subscription, problems: [] };
    return checkSubscription(stored.xml, this.kernel.services.vocabulary, { id: stored.id });
  }
}

export interface Listener {
  wants(event: TocsinEvent): boolean;
  hear(step: WhyStep): void;
}

interface Start extends Position {
  point: RewindPoint;
  snapshot: Snapshot | undefined;
  subscription: Subscription;
  past: PastTables;
  topics: string[];
  hole: Gap | undefined;
}

export class Rerun {
  readonly engine: Engine;
  readonly run: Run;
  readonly replay: Replay;
  /** The sequence number after which it reads on. */
  after: number;

  private constructor(
    private readonly history: RunHistory,
    private readonly start: Start,
    listener: Listener,
  ) {
    const { kernel, entry } = history;
    this.after = start.sequence;
    this.engine = engineAside({ ...kernel, tables: start.past.tables }, kernel.identity.id);
    try {
      this.engine.advance(start.time);
      this.run = this.engine.createRun(start.subscription, start.point.stored.revision);
      this.run.reader = kernel.authenticator.rightsOf(entry.stored.owner);
      if (start.snapshot) loadSnapshot(this.run, start.snapshot);
      const explainer = new Explainer(
        this.run,
        (event) => listener.wants(event),
        (_event, step) => listener.hear(step),
      );
      this.engine.attach(this.run);
      this.replay = new Replay(this.engine, (event) => explainer.arrives(event));
    } catch (error) {
      this.engine.dispose();
      throw error;
    }
  }

  /** Undefined if the point lies after the `target`, and what came since is no longer kept. Its engine is to be disposed of. */
  static async open(
    history: RunHistory,
    point: RewindPoint,
    snapshot: Snapshot | undefined,
    target: Position,
    listener: Listener,
  ): Promise<Rerun | undefined> {
    const { kernel, id } = history;
    const subscription = history.versionAt(point);
    const past = new PastTables(kernel, [subscription]);
    const topics = [...topicsReadBy(subscription), ...past.filters, `${BROKER_MARKS}+`, `${marksOfRun(id)}+`];
    // Marks are trimmed, but no hole has any. And in a cluster, a topic with a rule is whole where others are not.
    const [[trimmed], [, ...holes]] = await Promise.all([
      kernel.events.gaps(topics),
      kernel.events.gaps(topicsReadBy(subscription)),
    ]);
    holes.sort((a, b) => a.first - b.first);
    const lost = holes.reduce(
      (at, { first, last }) => (first < target.sequence ? Math.max(at, last) : at),
      trimmed.last,
    );
    let { sequence, time } = point;
    if (!snapshot || lost > sequence) {
      if (sequence > target.sequence) return undefined;
      snapshot = undefined;
      sequence = Math.min(Math.max(sequence, lost, target.sequence - BLIND_RUN_UP), target.sequence - 1);
      const range = { topics, after: sequence, includesAged: true };
      await scan(kernel.events, range, ({ arrival }) => ((time = arrival), false), { expected: 1 });
      time = Math.min(time, target.time);
    }
    await past.moveTo(sequence);
    const hole = holes.find(({ last }) => last > Math.max(sequence, target.sequence));
    return new Rerun(history, { sequence, time, point, snapshot, subscription, past, topics, hole }, listener);
  }

  /** The first that goes on beyond the target. A replay across it would tell of what never happened. */
  get hole(): Gap | undefined {
    return this.start.hole;
  }

  /** If it has had to begin with nothing waiting, and that can matter: when. */
  get blindBefore(): number | undefined {
    const { snapshot, time, subscription } = this.start;
    const remembers = subscription.pattern.kind !== 'event' || subscription.notify.some(({ limit }) => limit);
    return !snapshot && remembers ? time : undefined;
  }

  /**
   * Replays the log up to a sequence number. It gives the first mark after `from` that the copy cannot go on past, if there is one.
   * @param look Sees each entry first. It may have the replay `stop` there, or `skip` that entry.
   */
  async read(
    { from, before, signal }: { from: number; before: number; signal: AbortSignal | undefined },
    look: (entry: TocsinEvent) => 'stop' | 'skip' | undefined = () => undefined,
  ): Promise<TocsinEvent | 'stop' | undefined> {
    const { past, topics } = this.start;
    for (;;) {
      let stop = undefined as TocsinEvent | 'stop' | undefined;
      const take = (event: TocsinEvent): boolean => {
        const verdict = look(event);
        if (verdict === 'stop') stop = verdict;
        else if (verdict === 'skip') return true;
        else if (!event.topic.startsWith(MARKS)) this.replay.take(event);
        // Only a replay that began with no state can meet a break before `from`.
        else if (past.changedBy(event) || (event.sequence >= from && this.isBreak(event))) stop = event;
        else if (event.topic.startsWith(BROKER_MARKS)) applyBrokerMark(event, this.replay, this.engine);
        return !stop;
      };
      await scan(this.history.kernel.events, { topics, after: this.after, before, includesAged: true }, take, {
        signal,
      });
      if (typeof stop !== 'object' || !past.changedBy(stop)) return stop;
      this.replay.settle(stop.arrival);
      await past.moveTo((this.after = stop.sequence), [past.changedBy(stop)!]);
    }
  }

  private isBreak(mark: TocsinEvent): boolean {
    if (!mark.topic.startsWith(BROKER_MARKS)) return pointOf(mark, this.history.kernel.origin).isBreak;
    const note = mark.native as BrokerNote;
    return !this.start.point.isDurable && 'isStart' in note && note.isStart;
  }
}
