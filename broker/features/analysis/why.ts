/** Answers "why?" by replaying the log through a traced copy of a subscription as it was. The running one is not touched. */
import { Explainer } from '../../../engine/detection/explainer.ts';
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { Replay } from '../../../engine/detection/replay.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { loadSnapshot, saveHead, saveKey, type Snapshot } from '../../../engine/detection/snapshot.ts';
import { NotFoundError, UnavailableError, checkSubscription, formatTime } from '../../../sdk/internal.ts';
import type { TocsinEvent, WhyStep } from '../../../sdk/internal.ts';
import { MARKS } from '../../kernel/blocks/retention.ts';
import type { Caller } from '../../kernel/control/handlers.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Position } from '../../kernel/log/event-log.ts';
import { scan } from '../../kernel/log/scan.ts';
import { engineAside, type AsideParts } from '../../kernel/subscribe/engine-aside.ts';
import type { StoredSubscription } from '../../kernel/subscribe/keeper.ts';
import { provenanceOfEntry, type Entry } from '../../kernel/subscribe/manager.ts';
import { BROKER_MARKS, applyBrokerMark, marksOfRun, pointOf } from '../../kernel/subscribe/marks.ts';
import type { BrokerNote, RewindPoint } from '../../kernel/subscribe/marks.ts';
import type { Explanation } from './api/index.ts';
import { PastTables } from './past-tables.ts';

type Parts = Omit<AsideParts, 'tables'> & Pick<Kernel, 'authenticator' | 'events' | 'identity' | 'pipeline' | 'tables'>;
type Answer = Pick<Explanation, 'steps' | 'caveat'>;

const MAX_STEPS = 200;
/** With no state to begin from, it replays up to so many sequence numbers before the event. */
const BLIND_RUN_UP = 100_000;
/** For so long it follows an event that goes on waiting. */
const SECONDS = 10;

const eventsIn = ({ head, keys }: Snapshot): TocsinEvent[] =>
  [head.everyKey, head.eventClock ?? { events: [] }, ...keys].flatMap(({ events }) => events);

/** Follows one event from its arrival until it waits nowhere, through every version and pause that came meanwhile. */
class Inquiry {
  private readonly steps: WhyStep[] = [];
  private leftOut = 0;
  private caveat: string | undefined;
  /** Those that the event has reached. */
  private readonly keys = new Set<string | null>();
  private readonly end: Position;
  private readonly id: string;
  private giveUp = Infinity;

  constructor(
    private readonly kernel: Parts,
    private readonly entry: Entry,
    private readonly target: TocsinEvent,
    private readonly caller: Caller,
  ) {
    this.end = kernel.pipeline.position();
    this.id = entry.stored.id;
  }

  async answer(): Promise<Answer> {
    const { target } = this;
    if (target.expires <= target.arrival) this.say('failed', 'it had expired when it came');
    else if (target.sequence <= (this.entry.stored.created ?? 0)) this.tooEarly();
    else await this.follow();
    const { steps, leftOut, caveat } = this;
    const text = `${leftOut} steps in the middle are left out`;
    if (leftOut)
      steps.splice(MAX_STEPS / 2, 0, { ...steps[MAX_STEPS / 2]!, node: null, label: '', outcome: 'noted', text });
    return { steps, caveat };
  }

  private async follow(): Promise<void> {
    let point: RewindPoint | undefined = await this.firstPoint();
    if (!this.mayKnow(point)) return this.tooEarly();
    if (point.state !== 'running') return this.missed(`while the subscription was ${point.state}`);
    for (let snapshot = point.snapshot(); (point = await this.replayFrom(point, snapshot));) {
      const change = point.state === 'running' ? 'changed' : point.state;
      this.say('noted', `the subscription was ${change}`, point.time);
      while (point && point.state !== 'running')
        point = await this.kernel.pipeline.rewinds.find(this.id, { after: point.sequence });
      if (!point || !this.mayKnow(point)) return;
      snapshot = point.snapshot();
      if (!snapshot) return void (this.caveat = `What waited from ${formatTime(point.time)} on is no longer kept.`);
      const how = change === 'changed' ? 'by that change' : 'when the subscription went on';
      if (!eventsIn(snapshot).some(this.isTarget)) return this.say('ended', `it was dropped ${how}`, point.time);
      if (change !== 'changed') this.say('noted', 'the subscription went on', point.time);
    }
  }

  /** Without a mark before the event, a version that was saved before it and still stood later is known to have been in force. */
  private async firstPoint(): Promise<RewindPoint> {
    const { rewinds } = this.kernel.pipeline;
    const { sequence, arrival } = this.target;
    const [trimmed] = await this.kernel.events.gaps([`${marksOfRun(this.id)}+`]);
    const point = await rewinds.find(this.id, { before: sequence });
    if (point && point.sequence >= trimmed.last) return point;
    const { stored } = (await rewinds.find(this.id, { after: sequence })) ?? this.entry;
    if (stored.saved > arrival) throw new NotFoundError('The version that ran when this event came is no longer kept.');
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

  private read(stored: StoredSubscription): ReturnType<typeof checkSubscription> {
    const { stored: current, run } = this.entry;
    if (run && stored.revision === current.revision) return { subscription: run.subscription, problems: [] };
    return checkSubscription(stored.xml, this.kernel.services.vocabulary, { id: stored.id });
  }

  /** An earlier version may have read topics that the caller may not. */
  private mayKnow(point: RewindPoint): boolean {
    const { rights } = this.caller;
    const { subscription } = rights.readsAll ? {} : this.read(point.stored);
    return rights.readsAll || rights.covers(provenanceOfEntry({ subscription, snapshot: point.snapshot() }));
  }

  private tooEarly(): void {
    const { readsAll } = this.caller.rights;
    this.missed(readsAll ? 'before the subscription was made' : 'before any version that you may see');
  }

  /** Gives the point at which the run was changed, if the event still waited then. */
  private async replayFrom(point: RewindPoint, snapshot: Snapshot | undefined): Promise<RewindPoint | undefined> {
    const { kernel, target, id } = this;
    const { subscription, problems } = this.read(point.stored);
    if (!subscription) throw new UnavailableError(`The version of that time cannot run now. ${problems[0]?.message}`);
    const past = new PastTables(kernel, [subscription]);
    const topics = [...topicsReadBy(subscription), ...past.filters, `${BROKER_MARKS}+`, `${marksOfRun(id)}+`];
    const [trimmed] = await kernel.events.gaps(topics);
    let { sequence: after, time } = point;
    if (!snapshot || trimmed.last > after) {
      if (after > target.sequence) return void (this.caveat = `What came after ${formatTime(time)} is no longer kept.`);
      snapshot = undefined;
      after = Math.min(Math.max(after, trimmed.last, target.sequence - BLIND_RUN_UP), target.sequence - 1);
      await scan(kernel.events, { topics, after, includesAged: true }, ({ arrival }) => ((time = arrival), false), {
        expected: 1,
      });
      time = Math.min(time, target.arrival);
      if (subscription.pattern.kind !== 'event' || subscription.notify.some(({ limit }) => limit))
        this.caveat = `What waited before ${formatTime(time)} is no longer kept, so this leaves it out.`;
    }
    await past.moveTo(after);
    const engine = engineAside({ ...kernel, tables: past.tables }, kernel.identity.id);
    try {
      engine.advance(time);
      const run = engine.createRun(subscription, point.stored.revision);
      run.reader = kernel.authenticator.rightsOf(this.entry.stored.owner);
      if (snapshot) loadSnapshot(run, snapshot);
      const explainer = new Explainer(run, this.isTarget, (_event, step) => this.tell(step));
      engine.attach(run);
      const replay = new Replay(engine, (event) => explainer.arrives(event));
      let [hasCome, sinceLook, nextLook] = [after > target.sequence, 0, 1];
      let stop: TocsinEvent | 'over' | undefined;
      const come = (): void => {
        replay.take(target);
        [hasCome, this.giveUp] = [true, performance.now() + SECONDS * 1000];
      };
      const take = (event: TocsinEvent): boolean => {
        // It may be on a topic that the subscription does not read.
        if (!hasCome && event.sequence >= target.sequence) come();
        if (event.sequence === target.sequence) return true;
        if (!event.topic.startsWith(MARKS)) replay.take(event);
        else if (this.endsStretch(event, point, past)) stop = event;
        else if (event.topic.startsWith(BROKER_MARKS)) applyBrokerMark(event, replay, engine);
        if (!stop && replay.through >= target.sequence && ++sinceLook >= nextLook) {
          [sinceLook, nextLook] = [0, Math.min(2 * nextLook, 1000 + run.detection.size)];
          if (!this.waitsIn(run) || performance.now() > this.giveUp) stop = 'over';
        }
        return !stop;
      };
      const read = async (): Promise<typeof stop> => {
        stop = undefined;
        await scan(
          kernel.events,
          { topics, after, before: this.end.sequence + 1, includesAged: true },
          take,
          this.caller,
        );
        return stop;
      };
      let mark = await read();
      for (let table; typeof mark === 'object' && (table = past.changedBy(mark)); mark = await read()) {
        replay.settle(mark.arrival);
        await past.moveTo((after = mark.sequence), [table]);
      }
      if (!hasCome) come();
      replay.settle(mark === 'over' ? undefined : (mark?.arrival ?? this.end.time));
      if (!this.waitsIn(run)) return undefined;
      if (mark === 'over')
        this.say('waiting', 'it was still waiting then, and has been followed no further', engine.now);
      else if (mark?.topic.startsWith(BROKER_MARKS))
        this.say('ended', 'it was lost at a restart, since the subscription is not durable', mark.arrival);
      else if (mark) return pointOf(mark, kernel.origin);
      else this.tellIfHeld(run);
      return undefined;
    } finally {
      engine.dispose();
    }
  }

  /** Whether the copy cannot simply go on past this mark. */
  private endsStretch(mark: TocsinEvent, { isDurable }: RewindPoint, past: PastTables): boolean {
    if (past.changedBy(mark)) return true;
    // Only a replay that began with no state can meet one of the others so early.
    if (mark.sequence < this.target.sequence) return false;
    if (!mark.topic.startsWith(BROKER_MARKS)) return pointOf(mark, this.kernel.origin).isBreak;
    const note = mark.native as BrokerNote;
    return !isDurable && 'isStart' in note && note.isStart;
  }

  private readonly isTarget = ({ sequence }: TocsinEvent): boolean => sequence === this.target.sequence;

  private waitsIn(run: Run): boolean {
    const keys = [...this.keys].flatMap((key) => run.detection.keys.get(key) ?? []).map((entry) => saveKey(run, entry));
    return eventsIn({ head: saveHead(run), keys }).some(this.isTarget);
  }

  private tellIfHeld({ eventClock }: Run): void {
    const all = [...(eventClock?.buffer.all() ?? []), ...(eventClock?.ahead.all() ?? [])];
    const held = all.find(({ event, leaves }) => this.isTarget(event) && leaves.length);
    if (held)
      this.say('waiting', `it waits for the event clock to reach ${formatTime(held.event.time)}`, this.end.time);
  }

  private missed(when: string): void {
    const isRead = this.target.retained && !!this.entry.run?.detection.pattern.primed.length;
    this.say('failed', `it came ${when}${isRead ? ', and could count only as the retained value at a start' : ''}`);
  }

  private say(outcome: WhyStep['outcome'], text: string, time = this.target.arrival): void {
    this.tell({ node: null, label: '', key: null, time: formatTime(time), outcome, text });
  }

  private tell(step: WhyStep): void {
    this.keys.add(step.key);
    // The end matters most, so it is the middle that goes.
    if (this.steps.push(step) > MAX_STEPS && ++this.leftOut) this.steps.splice(MAX_STEPS / 2, 1);
  }
}

export function explainEvent(kernel: Parts, entry: Entry, target: TocsinEvent, caller: Caller): Promise<Answer> {
  return new Inquiry(kernel, entry, target, caller).answer();
}
