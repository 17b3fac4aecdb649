/** Answers "why?" by replaying the log through a traced copy of a subscription as it was. */
import { viewKey } from '../../../engine/detection/views.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { saveHead, saveKey, type Snapshot } from '../../../engine/detection/snapshot.ts';
import { formatTime, type TocsinEvent, type WhyStep } from '../../../sdk/internal.ts';
import type { Caller } from '../../kernel/control/handlers.ts';
import type { Position } from '../../kernel/log/event-log.ts';
import type { Entry } from '../../kernel/subscribe/manager.ts';
import { BROKER_MARKS, pointOf, type RewindPoint } from '../../kernel/subscribe/marks.ts';
import type { Explanation } from './api/index.ts';
import { Rerun, RunHistory, type RerunParts as Parts } from './rerun.ts';

type Answer = Pick<Explanation, 'steps' | 'caveat'>;

const MAX_STEPS = 200;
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
  private readonly history: RunHistory;
  private readonly place: Position;
  private giveUp = Infinity;

  constructor(
    private readonly kernel: Parts,
    private readonly entry: Entry,
    private readonly target: TocsinEvent,
    private readonly caller: Caller,
  ) {
    this.end = kernel.pipeline.position();
    this.history = new RunHistory(kernel, entry);
    this.place = { sequence: target.sequence, time: target.arrival };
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
    let point: RewindPoint | undefined = await this.history.pointBefore(this.place);
    if (!this.mayKnow(point)) return this.tooEarly();
    if (point.state !== 'running') return this.missed(`while the subscription was ${point.state}`);
    for (let snapshot = point.snapshot(); (point = await this.replayFrom(point, snapshot));) {
      const change = point.state === 'running' ? 'changed' : point.state;
      this.say('noted', `the subscription was ${change}`, point.time);
      while (point && point.state !== 'running')
        point = await this.kernel.pipeline.rewinds.find(this.history.id, { after: point.sequence });
      if (!point || !this.mayKnow(point)) return;
      snapshot = point.snapshot();
      if (!snapshot) return void (this.caveat = `What waited from ${formatTime(point.time)} on is no longer kept.`);
      const how = change === 'changed' ? 'by that change' : 'when the subscription went on';
      if (!eventsIn(snapshot).some(this.isTarget)) return this.say('ended', `it was dropped ${how}`, point.time);
      if (change !== 'changed') this.say('noted', 'the subscription went on', point.time);
    }
  }

  private mayKnow(point: RewindPoint): boolean {
    return this.history.isOpenTo(this.caller.rights, point);
  }

  private tooEarly(): void {
    const { readsAll } = this.caller.rights;
    this.missed(readsAll ? 'before the subscription was made' : 'before any version that you may see');
  }

  /** Gives the point at which the run was changed, if the event still waited then. */
  private async replayFrom(point: RewindPoint, snapshot: Snapshot | undefined): Promise<RewindPoint | undefined> {
    const { kernel, target } = this;
    const rerun = await Rerun.open(this.history, point, snapshot, this.place, {
      wants: this.isTarget,
      hear: (step) => this.tell(step),
    });
    if (!rerun) return void this.lostAfter(point.time);
    const { engine, run, replay, blindBefore, hole } = rerun;
    const isCut = hole && hole.first <= this.end.sequence;
    const end = isCut
      ? { sequence: Math.max(hole.first - 1, target.sequence), time: Math.max(hole.since, target.arrival) }
      : this.end;
    if (blindBefore !== undefined)
      this.caveat = `What waited before ${formatTime(blindBefore)} is no longer kept, so this leaves it out.`;
    try {
      let [hasCome, sinceLook, nextLook] = [rerun.after > target.sequence, 0, 1];
      const come = (): void => {
        replay.take(target);
        [hasCome, this.giveUp] = [true, performance.now() + SECONDS * 1000];
      };
      const range = { from: target.sequence, before: end.sequence + 1, signal: this.caller.signal };
      const mark = await rerun.read(range, ({ sequence }) => {
        // It may be on a topic that the subscription does not read.
        if (!hasCome && sequence >= target.sequence) come();
        if (sequence === target.sequence) return 'skip';
        if (replay.through < target.sequence || ++sinceLook < nextLook) return undefined;
        [sinceLook, nextLook] = [0, Math.min(2 * nextLook, 1000 + run.detection.holdings.size)];
        return !this.waitsIn(run) || performance.now() > this.giveUp ? 'stop' : undefined;
      });
      if (!hasCome) come();
      replay.settle(mark === 'stop' ? undefined : (mark?.arrival ?? end.time));
      if (!this.waitsIn(run)) return undefined;
      if (mark === 'stop')
        this.say('waiting', 'it was still waiting then, and has been followed no further', engine.now);
      else if (mark?.topic.startsWith(BROKER_MARKS))
        this.say('ended', 'it was lost at a restart, since the subscription is not durable', mark.arrival);
      else if (mark) return pointOf(mark, kernel.origin);
      else if (isCut) this.lostAfter(end.time);
      else this.tellIfHeld(run);
      return undefined;
    } finally {
      engine.dispose();
    }
  }

  private lostAfter(time: number): void {
    this.caveat = `${this.caveat ?? ''} What came after ${formatTime(time)} is no longer kept.`.trim();
  }

  private readonly isTarget = ({ sequence }: TocsinEvent): boolean => sequence === this.target.sequence;

  private waitsIn(run: Run): boolean {
    const keys = [...this.keys].flatMap((key) => viewKey(run.detection, key) ?? []).map((view) => saveKey(run, view));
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
