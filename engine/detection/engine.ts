import {
  InputError,
  Signal,
  UnavailableError,
  asTruth,
  topicMatches,
  wasDetected,
  type Data,
  type Disposable,
  type EngineServices,
  type EventInit,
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
import { FirstSteps, type SharedStep, type Target } from './first-steps.ts';
import { GivenUp } from './given-up.ts';
import { topicsReadBy } from './graph.ts';
import { Heap } from '../collections/heap.ts';
import type { Key } from './keys.ts';
import type { MatchListener } from './match-maker.ts';
import { noteOf, readNote, type MatchNote } from './match-note.ts';
import { usesTables } from './placement.ts';
import { Repository } from './repository.ts';
import { Router } from './router.ts';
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
  /** Runs may share their first steps. Whoever stores them a key at a time must then store the shared tapes too. */
  shares?: boolean;
  /** In a cluster: whether a key of a subscription is detected here. */
  owns?: ((subscription: string) => (key: Key) => boolean) | undefined;
}

const NOTHING: readonly never[] = [];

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
  readonly firstSteps: FirstSteps;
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
  private readonly givenUp = new GivenUp();
  private tablesRevision: number | undefined;
  /** When something next leaves a shared tape, or earlier. */
  private expiresAt = Infinity;
  /** A shared tape has passed a cap, which is seen to between two events. */
  private overfull = false;

  constructor(private readonly options: EngineOptions) {
    this.caps = { ...DEFAULT_CAPS, ...options.caps };
    this.repository = new Repository(options.services, {
      tables: options.tables,
      onGiveUp: (call, cause) => this.givenUp.add(call, cause),
    });
    this.router = new Router(options.services, this.repository.compile);
    this.firstSteps = new FirstSteps(this.router, this.caps, (run) => this.schedule(run));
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
    const isAttached = this.isAttached(run);
    // The new machine may have another first step, or none.
    if (isAttached) this.detach(run);
    try {
      detection.unshare();
      detection.swap(machine);
    } finally {
      if (isAttached) this.guard(run, () => this.enter(run));
    }
  }

  /** Makes a run that gets nothing until it is attached. With a `listener`, its matches go there and nowhere else. */
  createRun(subscription: Subscription, revision: number, listener?: MatchListener): Run {
    const pattern = this.repository.pattern(subscription);
    const run: Run = new Run({
      ...{ subscription, pattern, revision, caps: this.caps, storeId: this.options.storeId, wall: this },
      machine: this.machineFor(subscription, pattern),
      listener: listener ?? ((...told) => this.publish(run, ...told)),
    });
    run.detection.owns = this.options.owns?.(subscription.id);
    return run;
  }

  attach(run: Run): void {
    this.guard(run, () => {
      this.enter(run);
      run.start(this.now);
    });
  }

  detach(run: Run): void {
    for (const route of this.routes.get(run) ?? []) route.dispose();
    this.routes.delete(run);
    this.wakes.remove(run);
    if (run.durable && run.detection.bookmarks) this.touched?.add(run);
    this.firstSteps.remove(run);
    run.detection.tidy();
    run.detection.wall = undefined;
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
      if (!this.isAttached(run)) return;
      this.firstSteps.regrade(run);
      this.schedule(run, true);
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
    for (const tape of this.firstSteps.shared.keys()) tape.shift(step);
    this.expiresAt = -Infinity;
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
    if (time >= this.expiresAt) this.expiresAt = this.firstSteps.expire(this.now);
  }

  /** @param targets What the router gives for it, if that is known already. */
  accept(event: TocsinEvent, targets?: readonly Target[]): void {
    this.advance(event.arrival);
    if (!this.routes.size) return;
    // Clients' selectors and deadlines use the same compiled calls.
    this.givenUp.take();
    this.turn = event.sequence;
    const found = targets ?? this.router.match(event);
    const lone = found.length === 1 && this.isOrdinary(event) ? found[0]! : undefined;
    if (lone?.isDirect) this.giveAlone(lone.run, event, lone.leaf!);
    else if (this.route(event, readNote(event)?.cause ?? event.sequence, found)) this.onDurable?.(event);
    this.drain();
  }

  /** For a replay: an event with the matches that it led to, once their time has been reached. */
  acceptTogether(events: readonly TocsinEvent[]): void {
    this.givenUp.take();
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
    return this.router.match(event).some(({ run, shared }) => (shared ? shared.durable.size > 0 : run.durable));
  }

  dispose(): void {
    this.router.dispose();
  }

  private enter(run: Run): void {
    const { subscription, detection, eventClock } = run;
    if (!eventClock) detection.wall = this;
    const targetOf = (topic: string, leaf?: Leaf): Target => {
      const isDirect = leaf !== undefined && run.isPlain && !leaf.extras.length;
      return {
        run,
        leaf,
        filter: leaf && subscription.filter,
        topic,
        condition: leaf?.source.condition,
        shared: undefined,
        isDirect,
      };
    };
    const targets = detection.pattern.leaves.map((leaf) => targetOf(leaf.source.topic, leaf));
    if (eventClock) targets.push(...topicsReadBy(subscription).map((topic) => targetOf(topic)));
    const routes: (Disposable & { target: Target })[] = [];
    this.routes.set(run, routes);
    const first = this.options.shares ? this.firstSteps.add(run, targets) : undefined;
    for (const target of targets)
      routes.push({ ...(target === first ? this.router.list(target) : this.router.add(target)), target });
    if (detection.bookmarks) this.expiresAt = -Infinity;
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
    const outer = given ? NOTHING : this.givenUp.take();
    const targets = given ?? this.router.match(event);
    if (!this.givenUp.isEmpty || event.fault !== undefined)
      this.givenUp.showOnEach(this.router.conditional(event.topic), event);
    if (outer.length) for (const [call, cause] of outer) this.givenUp.add(call, cause);
    // With the events too, all that a reader makes of the match would be closed to those whom it is shared with.
    if (event.sharing === 'fields') return this.route(event.redacted(), cause);
    let durable = false;
    for (let at = 0; at < targets.length; at++) {
      const target = targets[at]!;
      if (target.shared ? this.giveShared(target.shared, event, cause) : this.give(target, event, cause))
        durable = true;
    }
    return durable;
  }

  /** Whether {@link route} has nothing to check of it. */
  private isOrdinary(event: TocsinEvent): boolean {
    return (
      this.givenUp.isEmpty && event.provenance === undefined && event.native === undefined && event.fault === undefined
    );
  }

  /** Most events concern one node of one run, and then there is no order to settle. */
  private giveAlone(run: Run, event: TocsinEvent, leaf: Leaf): void {
    if (run.durable) this.onDurable?.(event);
    try {
      run.detection.acceptOne(event, this.now, leaf, event.sequence);
      this.finish(run, event);
    } catch (error) {
      this.fail(run, error);
    }
  }

  private finish(run: Run, event: TocsinEvent | undefined): void {
    if (!this.givenUp.isEmpty) this.givenUp.showOn(run, event);
    this.schedule(run);
  }

  /** True if its run is durable, and gets the event. */
  private give({ run, leaf }: Target, event: TocsinEvent, cause: number): boolean {
    const { provenance } = event;
    // A subscription never receives its own matches.
    if (event.form === 'match' && event.source === sourceOf(run.subscription.id)) return false;
    if (
      event.native !== undefined &&
      run.subscription.at === 'publisher' &&
      wasDetected(event.native, run.subscription.id)
    )
      return false;
    if (provenance !== undefined && event.sharing !== 'redacted' && !run.takes(provenance)) return false;
    if (leaf?.extras.length && !this.passesExtras(run, leaf, event)) return false;
    this.offer(run, event, leaf, cause);
    return run.durable;
  }

  private giveShared(step: SharedStep, event: TocsinEvent, cause: number): boolean {
    if (!step.take(event, this.now))
      return [...step.members.values()].filter((target) => this.give(target, event, cause)).length > 0;
    this.expiresAt = Math.min(this.expiresAt, step.tape.nextEnd);
    this.overfull ||= this.firstSteps.isOverfull(step);
    return step.durable.size > 0;
  }

  private offer(run: Run, event: TocsinEvent, leaf: Leaf | undefined, cause: number): void {
    if (run.offer(event, leaf, cause)) this.busySorted = this.busy.push(run) === 1;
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
        this.finish(run, run.consume(this.now));
      } catch (error) {
        this.fail(run, error);
      }
    }
    this.turn = undefined;
    if (this.overfull) this.firstSteps.handOver();
    this.overfull = false;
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
