import { SessionInterest } from '../publish/session-interest.ts';
import type { NotifyManager } from '../notify/manager.ts';
import type { Remote } from '../notify/remote.ts';
import { Pacemaker } from './pacemaker.ts';
import { EventCheck } from '../publish/check-event.ts';
import type { EventLog, Position } from '../log/event-log.ts';
import { SavedTraffic } from '../publish/saved-traffic.ts';
import type { Retained } from '../publish/retained.ts';
import { Router } from '../../../engine/detection/router.ts';
import { Traffic, type Flow } from '../publish/traffic.ts';
import {
  Signal,
  TocsinEvent,
  describeDuration,
  disposable,
  messageOf,
  type Clock,
  type Disposable,
  type EventInit,
  type EventOrigin,
  type Finding,
  type Interest,
  type Log,
  type LookupTables,
  type ServiceRegistry,
} from '../../../sdk/internal.ts';
import type { BrokerLimits } from '../services/limits.ts';
import type { Identity } from '../store/identity.ts';
import { Journal } from '../subscribe/journal.ts';
import type { Store } from '../store/store.ts';
import { Engine, type EngineOptions, type Outcome } from '../../../engine/detection/engine.ts';
import { LoggedRewinds, type Rewinds } from '../subscribe/rewinds.ts';
import type { Run } from '../../../engine/detection/run.ts';

const [BEATS_PER_SAVE, BEATS_PER_CHECKPOINT] = [5, 30];
/** The bodies of topics' last values and samples. */
const MAX_LAST_VALUE_BYTES = 16 * 2 ** 20;

export interface PipelineParts {
  services: ServiceRegistry;
  store: Store;
  events: EventLog;
  /** For what only this process knows. On a single broker it is the store. */
  local: Store;
  identity: Identity;
  origin: EventOrigin;
  notify: NotifyManager;
  retained: Retained;
  limits: Readonly<BrokerLimits>;
  tables?: LookupTables;
  /** Another pipeline's, for one that counts no events itself. */
  traffic?: Traffic;
  owns?: EngineOptions['owns'];
  clock: Clock;
  log: Log;
}

/** The way of an event: into the log, to the receivers of its topic, through the engine, and out again as matches. */
export class Pipeline implements Disposable {
  readonly engine: Engine;
  readonly journal: Journal;
  readonly rewinds: Rewinds;
  readonly traffic: Traffic;
  readonly savedTraffic: SavedTraffic;
  readonly receivers: Router<Interest>;
  readonly check: EventCheck;
  /** Emitted once a second, with how many seconds that makes. */
  readonly beat = new Signal<number>();
  /** Emitted with each event and each match, in order, while someone listens. In a cluster, with those that this node gets. */
  readonly tap = new Signal<TocsinEvent>();
  /** Emitted when the wall clock was set, with by how much. */
  readonly stepped = new Signal<number>();
  readonly fault = new Signal<{ run: Run; error: unknown }>();
  /** Present in a cluster. */
  readonly remote: Remote | undefined;
  private pacemaker: Pacemaker | undefined;
  /** The in-event queue: what was published while another event was on its way. */
  private readonly waiting: { init: EventInit; source: string }[] = [];
  /** So until the start, too: what a protocol publishes as it starts waits for the receivers that later ones restore. */
  private busy = true;
  private opened = false;
  private hasStarted = false;
  /** That of the first event since the start. */
  firstSequence = 0;

  constructor(protected readonly parts: PipelineParts) {
    const { services, store, events, identity, origin, limits, tables, owns } = parts;
    this.engine = new Engine({
      ...{ services, tables, owns, storeId: identity.id, caps: limits, shares: true },
      createEvent: (init, arrival) => this.createEvent(init, '', arrival),
      // Until then it is recovering, and its matches were handed on before.
      onMatch: (outcome) => this.opened && this.matched(outcome),
      // Later in this turn, when the engine is between two events.
      onFault: (run, error) => queueMicrotask(() => this.fault.emit({ run, error })),
    });
    this.journal = new Journal(store, events, this.engine, origin);
    this.rewinds = this.createRewinds();
    this.traffic = parts.traffic ?? new Traffic({ maxFlows: limits.maxTopics, maxBytes: MAX_LAST_VALUE_BYTES });
    this.savedTraffic = new SavedTraffic(this.traffic, parts.local, events);
    this.receivers = new Router(services, this.engine.repository.compile);
    this.check = new EventCheck(limits);
  }

  /** The one for patterns that are only watched for a while. */
  get watching(): Engine {
    return this.engine;
  }

  /** All that a hot swap must move. */
  get engines(): Engine[] {
    return [this.engine];
  }

  /** False while the log is being replayed. */
  get isOpen(): boolean {
    return this.opened;
  }

  /** After the log was replayed: from now on matches are handed on. */
  open(): void {
    this.opened = true;
    this.firstSequence = this.position().sequence + 1;
  }

  /** Lets time move, which first passes what fell due while the broker was down. */
  start(): void {
    const { engine, journal, rewinds } = this;
    const slept = (until: number): void => {
      // No downtime comes before the first start.
      if (this.hasStarted || this.position().sequence)
        rewinds.markBroker({ stood: engine.now, until, isStart: !this.hasStarted });
      engine.resume(until);
      journal.checkpoint();
    };
    const stepped = (step: number): void => {
      rewinds.markBroker({ stood: engine.now, step });
      this.parts.log.warn(`The clock was set ${step > 0 ? 'forward' : 'back'} by ${describeDuration(Math.abs(step))}.`);
      engine.shift(step);
      journal.checkpoint();
      this.stepped.emit(step);
    };
    const wake = (): void => this.between(() => undefined);
    const pulse = { nextWake: () => engine.nextWake, wake, beat: this.onBeat.bind(this), slept, stepped };
    this.pacemaker = new Pacemaker(this.parts.clock, pulse, engine.now);
    this.pacemaker.start();
    this.hasStarted = true;
    wake();
    rewinds.beat(this.now(), []);
  }

  /** It stands still while an event is on its way. */
  now(): number {
    return this.busy ? (this.pacemaker?.latest ?? this.parts.clock.now()) : this.tick();
  }

  /** When the match, or the end, that is being handed on was detected. Only in a cluster is that earlier than now. */
  detectedAt(): number {
    return this.now();
  }

  position(): Position {
    return { sequence: this.parts.identity.events.last, time: this.engine.now };
  }

  createEvent(init: EventInit, source: string, arrival = this.now()): TocsinEvent {
    return new TocsinEvent(init, this.parts.identity.events.next(), arrival, source, this.parts.origin);
  }

  /** For an event that has passed {@link check}. Gives a promise if it must reach the disk before it is acknowledged. */
  publish(init: EventInit, source: string, told?: (event: TocsinEvent) => void): Promise<void> | undefined {
    if (this.busy) return void this.waiting.push({ init, source });
    this.busy = true;
    try {
      return this.send(init, source, told);
    } finally {
      this.finish();
    }
  }

  /** For what a publisher detected. Gives a promise if it must reach the disk before it is acknowledged. */
  adopt(run: Run, finding: Finding): Promise<void> | undefined {
    const { store, identity } = this.parts;
    if (run.durable && store.failure) throw store.failure;
    const writes = store.writes;
    this.between(() => this.engine.adopt(run, finding, identity.events.next()));
    return store.writes === writes ? undefined : store.saved();
  }

  /** Runs a change to the engine between two events, with its clock up to date. */
  between<T>(change: () => T): T {
    this.busy = true;
    try {
      this.engine.advance(this.tick());
      return change();
    } finally {
      this.finish();
    }
  }

  /** Throws while the disk is full, if something durable wants the event. */
  refuseIfUnsafe(event: TocsinEvent): void {
    const { failure } = this.parts.store;
    if (!failure) return;
    const queued = event.qos > 0 && this.receivers.match(event).some(({ durable }) => durable);
    if (queued || event.retained || this.engine.wantsDurably(event)) throw failure;
  }

  /** Calls back once the retained values of these topic filters are here. Only those of a cluster's alarms may not be. */
  withRetained(_topics: readonly string[], use: () => void): void {
    use();
  }

  /** Calls back once {@link traffic} has the last values of a topic filter, as of now or later. Only in a cluster must that wait. */
  withLastValues(_topic: string, use: () => void): void {
    use();
  }

  /** Until the result is disposed, {@link tap} gets in a cluster too every event that a subscription reads. */
  hearAll(): Disposable {
    return disposable(() => undefined);
  }

  dispose(): void {
    this.pacemaker?.dispose();
    // The time since the last beat is no downtime. But nobody is left to be told of a match.
    const now = this.tick();
    if (this.engine.nextWake > now) this.engine.advance(now);
    this.journal.checkpoint();
    if (this.hasStarted) this.savedTraffic.save(this.position());
    this.receivers.dispose();
    this.engine.dispose();
  }

  private send(init: EventInit, source: string, told?: (event: TocsinEvent) => void): Promise<void> | undefined {
    const { store } = this.parts;
    const now = this.tick();
    this.engine.advance(now);
    const event = this.createEvent(init, source, now);
    this.refuseIfUnsafe(event);
    told?.(event);
    const writes = store.writes;
    this.record(event);
    if (event.expires <= now) return undefined;
    if (event.retained) this.parts.retained.set(event);
    this.deliverAll(event);
    this.engine.accept(event);
    return store.writes === writes ? undefined : store.saved();
  }

  private finish(): void {
    const { waiting, journal } = this;
    for (let i = 0; i < waiting.length; i++) {
      try {
        void this.send(waiting[i]!.init, waiting[i]!.source);
      } catch (error) {
        this.parts.log.warn(`An event of ${waiting[i]!.source} was refused: ${messageOf(error)}`);
      }
    }
    if (waiting.length) waiting.length = 0;
    this.busy = false;
    if (journal.isDue(this.parts.identity.events.last)) journal.checkpoint();
    this.pacemaker?.arm();
  }

  private tick(): number {
    return this.pacemaker?.now() ?? this.engine.now;
  }

  private onBeat(count: number): void {
    const { journal, traffic, parts } = this;
    // After a gap, its time tells since when nothing was heard.
    if (!this.busy) this.between(() => undefined);
    const isWritable = !parts.store.failure;
    if (isWritable) this.rewinds.beat(this.now(), traffic.fresh);
    traffic.beat(this.now());
    if (isWritable && count % BEATS_PER_SAVE === 0) {
      journal.tidy(count % BEATS_PER_CHECKPOINT === 0);
      this.savedTraffic.saveIfDue(this.position());
    }
    parts.events.beat(count, this.pacemaker!.isInDoubt);
    this.beat.emit(count);
  }

  protected createRewinds(): Rewinds {
    const { events, origin, identity } = this.parts;
    const next = (): Position => ({ sequence: identity.events.next(), time: this.engine.now });
    return new LoggedRewinds(events, this.journal, origin, next);
  }

  protected record(event: TocsinEvent, count = 1): Flow {
    this.parts.events.append(event);
    const flow = this.traffic.count(event, count);
    if (this.tap.size) this.tap.emit(event);
    return flow;
  }

  /** The event with those who want it, and for a match that shares its fields, the same for its redacted copy. */
  protected audiencesOf(event: TocsinEvent): [TocsinEvent, readonly Interest[]][] {
    const whole: [TocsinEvent, readonly Interest[]] = [event, this.receivers.match(event)];
    if (event.sharing !== 'fields') return [whole];
    // Routed anew, or a selector would tell of the events by what it lets through.
    const copy = event.redacted();
    return [whole, [copy, this.receivers.match(copy).filter((each) => each instanceof SessionInterest)]];
  }

  private deliverAll(event: TocsinEvent): void {
    if (event.sharing === undefined) return this.deliver(event, this.receivers.match(event));
    for (const [form, interests] of this.audiencesOf(event)) this.deliver(form, interests);
  }

  protected deliver(event: TocsinEvent, interests: readonly Interest[]): void {
    for (const interest of interests) {
      try {
        interest.receive(event);
      } catch (error) {
        this.parts.log.error(`A receiver of ${interest.topic} failed: ${messageOf(error)}`);
      }
    }
  }

  private matched({ run, notify, match, event }: Outcome): void {
    const { store } = this.parts;
    const whenSafe = (leave: () => void): void => (run.durable ? store.whenSaved(leave) : leave());
    this.record(event);
    // Those that store it do so now, in the same transaction as its cause. The rest must wait for that transaction.
    for (const [form, interests] of this.audiencesOf(event)) {
      this.deliver(
        form,
        interests.filter(({ durable }) => durable),
      );
      const others = interests.filter(({ durable }) => !durable);
      if (others.length) whenSafe(() => this.deliver(form, others));
    }
    this.parts.notify.notify({ match, event, notify, whenSafe });
  }
}
