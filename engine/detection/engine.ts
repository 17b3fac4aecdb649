import {
  InputError,
  Signal,
  UnavailableError,
  asTruth,
  printExpression,
  topicMatches,
  wasDetected,
  type Data,
  type Disposable,
  type EngineServices,
  type EventInit,
  type Expression,
  type Finding,
  type LookupTables,
  type Machine,
  type Match,
  type Notify,
  type Subscription,
  type TocsinEvent,
} from '../contracts/index.ts';
import { DEFAULT_CAPS, type Caps } from './caps.ts';
import type { CompiledPattern, Leaf } from './compile.ts';
import { topicsReadBy } from './graph.ts';
import { Heap } from '../collections/heap.ts';
import type { Key } from './keys.ts';
import type { MatchListener } from './match-maker.ts';
import { noteOf, readNote, type MatchNote } from './match-note.ts';
import { usesTables } from './placement.ts';
import { Repository } from './repository.ts';
import { Router, type Routed } from './router.ts';
import { Run } from './run.ts';

/** A match as it leaves the engine. */
export interface Outcome {
  readonly run: Run;
  readonly notify: Notify;
  readonly match: Match;
  readonly event: TocsinEvent;
}

export interface EngineOptions {
  services: EngineServices;
  /** Goes into every match's id. */
  storeId: string;
  caps?: Partial<Caps>;
  tables?: LookupTables;
  /** Makes the event that a match is. */
  createEvent(init: EventInit, arrival: number): TocsinEvent;
  onMatch(outcome: Outcome): void;
  /** A service threw while this run used it. The run has been detached, and the rest carry on. */
  onFault(run: Run, error: unknown): void;
  /** In a cluster: whether a key of a subscription is detected here. */
  owns?: ((subscription: string) => (key: Key) => boolean) | undefined;
}

export interface Target extends Routed {
  readonly run: Run;
  /** Absent for the target that only moves an event clock. */
  readonly leaf?: Leaf;
}

const MAX_GIVEN_UP = 100;
const NOTHING: readonly never[] = [];
const texts = new WeakMap<Expression, string>();

const textOf = (condition: Expression): string =>
  texts.get(condition) ?? texts.set(condition, printExpression(condition)).get(condition)!;

const describeGiveUp = ([call, cause]: [Expression, string]): string => `${printExpression(call)} gave up: ${cause}`;

/** Upstream first. The revision settles the rest, so that no order depends on which filter found them. */
const runOrder = (a: Run, b: Run): number => a.rank - b.rank || a.revision - b.revision;

export const sourceOf = (subscription: string): string => `subscription:${subscription}`;

/**
 * Runs subscriptions over one stream of events. It never reads a clock: time is the arrival of each event, and what
 * {@link advance} is told. The broker, a backtest and a recovery all drive this same class.
 */
export class Engine implements Disposable {
  readonly repository: Repository;
  readonly caps: Caps;
  now = -Infinity;
  /** Its matches go nowhere, since they were handed on before, and those who read them get them from the log. */
  isReplaying = false;
  /** Collects the durable runs that may have changed. */
  touched: Set<Run> | undefined;
  /** Told of each event that a durable run is about to get. */
  onDurable: ((event: TocsinEvent) => void) | undefined;
  /** Told before time passes for a durable run. */
  onDurableWake: (() => void) | undefined;
  readonly router: Router<Target>;
  /** Emitted with a run whose rank or durability has changed. */
  readonly regraded = new Signal<Run>();
  private readonly routes = new Map<Run, (Disposable & { target: Target })[]>();
  private readonly wakes = new Heap<Run>(
    (run) => run.wakeAt,
    (a, b) => runOrder(a, b) < 0,
  );
  /** The runs that have something offered, last first. */
  private readonly busy: Run[] = [];
  private busySorted = true;
  /** The sequence number of the first event among those that reach the runs together. */
  private turn: number | undefined;
  /** The calls that gave up since this was last emptied. Subscriptions share conditions, so a call cannot say whose it is. */
  private readonly givenUp = new Map<Expression, string>();

  private tablesRevision: number | undefined;

  constructor(private readonly options: EngineOptions) {
    this.caps = { ...DEFAULT_CAPS, ...options.caps };
    this.repository = new Repository(options.services, {
      tables: options.tables,
      onGiveUp: (call, cause) => this.givenUp.size < MAX_GIVEN_UP && this.givenUp.set(call, cause),
    });
    this.router = new Router(options.services, this.repository.compile);
  }

  get nextWake(): number {
    return this.wakes.firstTime;
  }

  /** Those that are attached. */
  get runs(): Iterable<Run> {
    return this.routes.keys();
  }

  /** The machine that runs this pattern now. Throws if its detector is stopped. */
  machineFor({ detector: pinned }: Subscription, pattern: CompiledPattern): Machine | undefined {
    if (pattern.root.kind === 'event') return undefined;
    const { services } = this.options;
    const detector = services.instance('detector', pinned);
    if (detector) return this.repository.machine(detector, pattern);
    throw new UnavailableError(`The service ${pinned ?? services.activeId('detector')} is stopped. Start it first.`);
  }

  /** Moves a run's state to the detector that should have it. If that throws, the run is as it was. */
  followDetector(run: Run): void {
    const { detection, subscription } = run;
    const machine = this.machineFor(subscription, detection.pattern);
    if (!machine || machine === detection.machine) return;
    detection.swap(machine);
    this.guard(run);
  }

  /** Makes a run that gets nothing until it is attached. With a `listener`, its matches go there and nowhere else. */
  createRun(subscription: Subscription, revision: number, listener?: MatchListener): Run {
    const pattern = this.repository.pattern(subscription);
    const run: Run = new Run({
      ...{ subscription, pattern, revision, caps: this.caps, storeId: this.options.storeId, wall: this.now },
      machine: this.machineFor(subscription, pattern),
      listener: listener ?? ((...told) => this.publish(run, ...told)),
    });
    run.detection.owns = this.options.owns?.(subscription.id);
    return run;
  }

  attach(run: Run): void {
    const { subscription, detection, eventClock } = run;
    const { filter } = subscription;
    const targets: Target[] = detection.pattern.leaves.map((leaf) => ({
      run,
      leaf,
      filter,
      topic: leaf.source.topic,
      condition: leaf.source.condition,
    }));
    if (eventClock) targets.push(...topicsReadBy(subscription).map((topic) => ({ run, topic })));
    const routes: (Disposable & { target: Target })[] = [];
    this.routes.set(run, routes);
    this.guard(run, () => {
      for (const target of targets) routes.push({ ...this.router.add(target), target });
      run.start(this.now);
    });
  }

  detach(run: Run): void {
    for (const route of this.routes.get(run) ?? []) route.dispose();
    this.routes.delete(run);
    this.wakes.remove(run);
  }

  targetsOf(run: Run): Target[] {
    return (this.routes.get(run) ?? []).map(({ target }) => target);
  }

  isAttached(run: Run): boolean {
    return this.routes.has(run);
  }

  /** Changes a run, or its rank, from outside the stream of events. */
  guard(run: Run, change?: () => void): void {
    try {
      change?.();
      if (this.isAttached(run)) this.schedule(run, true);
    } catch (error) {
      this.fail(run, error);
    }
  }

  /** Nothing was heard from where its time stands until `time`, because the broker was down or asleep. */
  resume(time: number): void {
    const downtime = Math.max(0, time - this.now);
    for (const run of [...this.runs]) this.guard(run, () => run.resume(time, downtime));
  }

  /** The wall clock was set by `step`. All that waits moves with it. */
  shift(step: number): void {
    this.now += step;
    for (const run of [...this.runs]) this.guard(run, () => run.shift(step, this.now));
  }

  /** Switches a run on after a pause, in which events may have passed it by. */
  reattach(run: Run): void {
    this.attach(run);
    this.guard(run, () => {
      // The clock may have been set back meanwhile.
      const stood = run.eventClock?.heardAt ?? run.detection.now;
      if (stood > this.now) run.shift(this.now - stood, this.now);
      run.resume(this.now);
    });
    this.drain();
  }

  /** Gives these nodes of an attached run the retained values of their topics, as if those came now. */
  prime(run: Run, leaves: readonly Leaf[], retained: readonly TocsinEvent[]): void {
    const { now, repository } = this;
    for (const stored of retained.toSorted((a, b) => a.sequence - b.sequence)) {
      // An event clock that has passed a value's own time takes it at the time where it stands.
      const time =
        run.eventClock && Math.max(stored.ownTime === stored.arrival ? now : stored.ownTime, run.detection.now);
      const event = time === undefined ? stored : stored.with({ time });
      for (const leaf of stored.expires > now ? leaves : []) {
        const { topic, condition } = leaf.source;
        if (!topicMatches(topic, event.topic) || (condition && !asTruth(repository.compile(condition)(event))))
          continue;
        if (this.passesExtras(run, leaf, event)) this.offer(run, event, leaf, event.sequence);
      }
    }
    this.drain();
  }

  /** Passes every deadline up to and at `time`. */
  advance(time: number): void {
    if (this.options.tables?.revision !== this.tablesRevision) this.followTables();
    for (let run; this.nextWake <= time && (run = this.wakes.first);) {
      if (run.wakeAt > this.now) this.now = run.wakeAt;
      if (run.durable) this.onDurableWake?.();
      try {
        run.wake(this.now);
        this.schedule(run);
      } catch (error) {
        this.fail(run, error);
      }
      this.drain();
    }
    if (time > this.now) this.now = time;
  }

  /** @param targets What the router gives for it, if that is known already. */
  accept(event: TocsinEvent, targets?: readonly Target[]): void {
    this.advance(event.arrival);
    // Clients' selectors and deadlines use the same compiled calls.
    this.takeGivenUp();
    this.turn = event.sequence;
    if (this.route(event, readNote(event)?.cause ?? event.sequence, targets)) this.onDurable?.(event);
    this.drain();
  }

  /** For a replay: an event with the matches that it led to, once their time has been reached. */
  acceptTogether(events: readonly TocsinEvent[]): void {
    this.takeGivenUp();
    for (const event of events) this.route(event, readNote(event)?.cause ?? event.sequence);
    this.drain();
  }

  /** Takes in what a publisher found. No replay would make such a match again, so it goes on as any event does. */
  adopt(run: Run, finding: Finding, cause: number): void {
    if ('cleared' in finding) return run.matches.onCleared?.(finding.cleared);
    const { match: found, places } = finding;
    const [notify, time] = [run.subscription.notify[finding.notify], Date.parse(found.time)];
    if (!notify || Number.isNaN(time) || places.some(([, position]) => position >= found.events.length))
      throw new InputError(`The match does not fit the subscription ${run.subscription.id} as it is now.`);
    const match = run.matches.adopt(notify, found, time, cause);
    this.accept(this.handOn(run, notify, match, time, { cause, revision: run.revision, places }));
  }

  wantsDurably(event: TocsinEvent): boolean {
    return this.router.match(event).some(({ run }) => run.durable);
  }

  dispose(): void {
    this.router.dispose();
  }

  /** A table may list the keys that count from the start. */
  private followTables(): void {
    this.tablesRevision = this.options.tables?.revision;
    for (const run of [...this.runs])
      if (run.detection.pattern.operators.some(({ rule }) => rule.startKeys) && usesTables(run.subscription))
        this.guard(run, () => {
          if (!run.eventClock) run.detection.advance(this.now);
          run.start(this.now);
        });
  }

  /** True if a durable run gets it. */
  private route(event: TocsinEvent, cause: number, given?: readonly Target[]): boolean {
    // A match is routed while the run that made it is still at work.
    const outer = this.takeGivenUp();
    const targets = given ?? this.router.match(event);
    if (this.givenUp.size || event.fault !== undefined) this.noteUntested(event);
    for (const [call, cause] of outer) this.givenUp.set(call, cause);
    const { provenance, sharing } = event;
    // With the events too, all that a reader makes of the match would be closed to those whom it is shared with.
    if (sharing === 'fields') return this.route(event.redacted(), cause);
    let durable = false;
    for (const { run, leaf } of targets) {
      // A subscription never receives its own matches.
      if (event.form === 'match' && event.source === sourceOf(run.subscription.id)) continue;
      if (
        event.native !== undefined &&
        run.subscription.at === 'publisher' &&
        wasDetected(event.native, run.subscription.id)
      )
        continue;
      if (provenance !== undefined && sharing !== 'redacted' && !run.takes(provenance)) continue;
      if (leaf?.extras.length && !this.passesExtras(run, leaf, event)) continue;
      durable ||= run.durable;
      this.offer(run, event, leaf, cause);
    }
    return durable;
  }

  private offer(run: Run, event: TocsinEvent, leaf: Leaf | undefined, cause: number): void {
    if (run.offer(event, leaf, cause)) this.busySorted = this.busy.push(run) === 1;
  }

  private takeGivenUp(): readonly [Expression, string][] {
    if (!this.givenUp.size) return NOTHING;
    const taken = [...this.givenUp];
    this.givenUp.clear();
    return taken;
  }

  /** The filter names only the conditions that are true, so those that could not be tested are looked for here. */
  private noteUntested(event: TocsinEvent): void {
    const calls = this.takeGivenUp().map((each) => ({ text: printExpression(each[0]), cause: describeGiveUp(each) }));
    for (const { run, condition } of this.router.conditional(event.topic)) {
      const cause = event.fault ?? calls.find(({ text }) => textOf(condition!).includes(text))?.cause;
      if (cause !== undefined && (!event.provenance || run.reader.covers(event.provenance)))
        run.skipped.untested(event, cause);
    }
  }

  private passesExtras(run: Run, { extras }: Leaf, event: TocsinEvent): boolean {
    try {
      return extras.every(({ test }) => test(event));
    } catch (error) {
      if (error instanceof InputError) run.skipped.untested(event, error.message);
      else this.fail(run, error);
      return false;
    }
  }

  private drain(): void {
    const { busy } = this;
    while (busy.length) {
      if (!this.busySorted) busy.sort((a, b) => runOrder(b, a));
      this.busySorted = true;
      const run = busy.pop()!;
      try {
        const event = run.consume(this.now);
        for (const call of this.takeGivenUp()) if (event) run.skipped.untested(event, describeGiveUp(call));
        this.schedule(run);
      } catch (error) {
        this.fail(run, error);
      }
    }
    this.turn = undefined;
  }

  private schedule(run: Run, always = false): void {
    if (run.durable) this.touched?.add(run);
    const wakeAt = run.nextWake();
    if (wakeAt === run.wakeAt && !always) return;
    run.wakeAt = wakeAt;
    if (wakeAt === Infinity || !this.isAttached(run)) this.wakes.remove(run);
    else this.wakes.place(run);
  }

  private fail(run: Run, error: unknown): void {
    this.detach(run);
    this.options.onFault(run, error);
  }

  private publish(run: Run, ...[notify, occurrence, verdict, cause]: Parameters<MatchListener>): void {
    run.observer?.(notify, occurrence, verdict, cause);
    if (!('match' in verdict) || this.isReplaying) return;
    const note = noteOf(run.detection.pattern, occurrence, cause, run.revision);
    if (this.turn !== undefined) note.turn = this.turn;
    const event = this.handOn(run, notify, verdict.match, occurrence.end, note);
    this.turn ??= event.sequence;
    if (this.route(event, cause)) this.onDurable?.(event);
  }

  private handOn(run: Run, notify: Notify, match: Match, time: number, native: MatchNote): TocsinEvent {
    const { id, topic, subscription } = match;
    const expires = notify.ttl === undefined ? undefined : this.now + notify.ttl;
    const [source, data] = [sourceOf(subscription), match as Data];
    const { provenance } = run;
    const sharing = notify.shares ? 'fields' : undefined;
    const init: EventInit = { id, topic, source, time, expires, data, form: 'match', native, provenance, sharing };
    const event = this.options.createEvent(init, this.now);
    this.options.onMatch({ run, notify, match, event });
    return event;
  }
}
