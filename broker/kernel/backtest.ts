import type { Caps } from '../../engine/detection/caps.ts';
import type { Prepared } from '../../engine/detection/compile.ts';
import { Engine } from '../../engine/detection/engine.ts';
import { Explainer } from '../../engine/detection/explainer.ts';
import type { Target } from '../../engine/detection/first-steps.ts';
import { Graph } from '../../engine/detection/graph.ts';
import { timesItems } from '../../engine/detection/items.ts';
import { placesOf } from '../../engine/detection/match-note.ts';
import { zeroCounters, type Run } from '../../engine/detection/run.ts';
import {
  InputError,
  ManualClock,
  TocsinEvent,
  isEngineService,
  messageOf,
  type EventInit,
  type EventOrigin,
  type FilledPlace,
  type Loader,
  type LookupTables,
  type Match,
  type Problem,
  type ServiceRegistry,
  type SkippedEvents,
  type Subscription,
  type SubscriptionCounters,
  type TriedMatch,
  type WhyStep,
} from '../../sdk/internal.ts';
import { checkLiquid } from './notify/action-check.ts';
import { showEnds, withActions } from './notify/action-trial.ts';
import { Adapters } from './publish/adapters.ts';
import { ServiceManager } from './services/manager.ts';

const NOBODY: readonly number[] = [];

export interface BacktestOptions {
  loaders: readonly Loader[];
  /** Ids or short names. */
  filter?: string;
  detector?: string;
  caps?: Partial<Caps>;
  tables?: LookupTables;
  /** Its events are as a broker gets them: each has a time of arrival, and may give another time and an id of its own. */
  isLive?: boolean;
  onMatch?: (match: TriedMatch) => void;
  /** Asks why, about the events that are `wanted`. A match that is wanted is told of with its places. */
  why?: {
    wanted(event: TocsinEvent): boolean;
    onStep(event: TocsinEvent, step: WhyStep, subscription: string): void;
    onPlaces(match: Match, places: FilledPlace[]): void;
  };
}

/** A backtest notifies nobody, so a mode or a channel need not run for its words to be valid. */
function asIfNotifiersRan(services: ServiceRegistry): ServiceRegistry {
  const { vocabulary } = services;
  const valid = <T>(words: T[]): T[] => words.map((word) => ({ ...word, stopped: false }));
  const words = {
    ...vocabulary,
    tags: valid(vocabulary.tags),
    modes: valid(vocabulary.modes),
    recipients: valid(vocabulary.recipients),
  };
  return Object.create(services, { vocabulary: { value: words } }) as ServiceRegistry;
}

/** Starts what detects, of some loaders' services. */
export async function startEngineServices(
  options: Pick<BacktestOptions, 'loaders' | 'filter' | 'detector'>,
): Promise<ServiceRegistry> {
  const services = new ServiceManager({ clock: new ManualClock(), log: () => undefined });
  for (const loader of options.loaders) await services.addLoader(loader);
  for (const kind of ['filter', 'detector'] as const) {
    try {
      if (options[kind] !== undefined) services.activate(services.resolve(options[kind], kind));
    } catch (error) {
      throw new InputError(messageOf(error));
    }
  }
  for (const id of services.ids) if (isEngineService(id)) await services.start(id);
  return asIfNotifiersRan(services);
}

/** Runs subscriptions over past events, on the engine that the broker runs, with the events' own times as its clock. */
export class Backtest {
  /** Those that were added, as they were written. */
  readonly subscriptions: Subscription[] = [];
  private readonly engine: Engine;
  private readonly origin: EventOrigin;
  private readonly runs: Run[] = [];
  private readonly graph = new Graph<Run>(() => undefined);
  private readonly why: BacktestOptions['why'];
  private readonly onMatch: BacktestOptions['onMatch'];
  private readonly explainers: Explainer[] = [];
  /** Numbered alike in all backtests that have the same subscriptions. */
  private targets: Target[] = [];
  private readonly numbers = new Map<Target, number>();
  private sequence = 0;
  private started = false;

  constructor(services: ServiceRegistry, { caps, tables, isLive, onMatch, why }: Omit<BacktestOptions, 'loaders'>) {
    this.why = why;
    this.onMatch = onMatch;
    const adapters = new Adapters(services);
    this.origin = { idPrefix: 'e', isBacktest: !isLive, read: (event) => adapters.read(event) };
    this.engine = new Engine({
      ...{ services, caps, tables, storeId: 'backtest', shares: true },
      createEvent: (init, arrival) => new TocsinEvent(init, this.sequence, arrival, '', this.origin),
      onMatch: ({ match, event, run, notify }) => {
        onMatch?.(withActions(match, notify));
        if (why?.wanted(event)) why.onPlaces(match, placesOf(event, run.subscription));
      },
      onFault(_run, error) {
        throw error;
      },
    });
    this.engine.repository.furtherCheck = checkLiquid;
  }

  static async open(options: BacktestOptions): Promise<Backtest> {
    return new Backtest(await startEngineServices(options), options);
  }

  /** For each subscription: how often each of its nodes has occurred. */
  get occurrences(): readonly (readonly number[])[] {
    return this.runs.map(({ detection }) => detection.occurrences);
  }

  get nextDeadline(): number {
    return this.engine.nextWake;
  }

  /** Those of all the subscriptions, added up. */
  get counters(): SubscriptionCounters {
    const total = zeroCounters();
    for (const { counters } of this.runs)
      for (const name of Object.keys(total) as (keyof typeof total)[]) total[name] += counters[name];
    return total;
  }

  /** The events that they could not use. */
  get skipped(): SkippedEvents[] {
    return this.runs.flatMap(({ skipped }) => skipped.list());
  }

  check(text: string, options: { fallbackId?: string } = {}): Problem[] {
    return this.engine.repository.prepare(text, options).problems;
  }

  /** Adds a subscription, before the first event, unless one of the problems is an error. */
  add(text: string, options: { fallbackId?: string } = {}): Problem[] {
    const { prepared, problems } = this.engine.repository.prepare(text, options);
    const clash = prepared && this.findClash(prepared);
    if (clash)
      return [{ severity: 'error', message: clash, line: 1, column: 1, endLine: 1, endColumn: 1 }, ...problems];
    if (!prepared) return problems;
    // Each event arrives at its own time, in order, so the two clocks are one.
    const keepsClock = !this.origin.isBacktest || timesItems(prepared.subscription);
    const clock = keepsClock ? prepared.subscription.clock : 'arrival';
    const run = this.engine.createRun({ ...prepared.subscription, clock }, this.runs.length + 1);
    if (this.onMatch) showEnds(run, this.onMatch);
    this.subscriptions.push(prepared.subscription);
    this.runs.push(run);
    this.graph.add(run);
    const { why } = this;
    if (why)
      this.explainers.push(
        new Explainer(
          run,
          (event) => why.wanted(event),
          (event, step) => why.onStep(event, step, run.subscription.id),
        ),
      );
    return problems;
  }

  /**
   * Events must come in order of time.
   * @param wanting What {@link sift} gave for it, in a backtest with the same subscriptions.
   */
  feed(init: EventInit & { time: number }, wanting?: readonly number[]): void {
    this.arrive(init, init.time, wanting);
  }

  arrive(init: EventInit, at: number, wanting?: readonly number[]): void {
    this.skip(at);
    if (!wanting && !this.why && this.engine.router.answerFor(init.topic)?.length === 0) return;
    const event = new TocsinEvent(init, this.sequence, at, 'backtest', this.origin);
    if (this.why) for (const explainer of this.explainers) explainer.arrives(event);
    this.engine.accept(
      event,
      wanting?.map((number) => this.targets[number]!),
    );
  }

  /** In place of {@link feed}, for an event that nothing wants. It still moves the clock, and counts towards ids. */
  skip(time: number): void {
    this.advance(time);
    this.sequence++;
  }

  /** The clock starts at the first time that it is given. */
  advance(time: number): void {
    if (!this.started) this.start(time);
    this.engine.advance(time);
  }

  /** The numbers of the `<event>` nodes whose conditions it passes. It detects nothing: another backtest is to be fed. */
  sift(init: EventInit & { time: number }): readonly number[] {
    if (!this.started) this.start(init.time);
    const { router } = this.engine;
    const sequence = ++this.sequence;
    const found =
      router.answerFor(init.topic) ?? router.match(new TocsinEvent(init, sequence, init.time, 'backtest', this.origin));
    return found.length ? found.map((target) => this.numbers.get(target)!) : NOBODY;
  }

  /** Lets the clock run on to `until`, if that is given. Gives the subscriptions' counters, added up. */
  finish(until?: number): Promise<SubscriptionCounters> {
    if (until !== undefined) this.engine.advance(until);
    for (const run of this.runs.toSorted((a, b) => a.rank - b.rank)) {
      this.engine.guard(run, () => run.eventClock?.finish(until));
      this.engine.advance(this.engine.now);
    }
    this.dispose();
    return Promise.resolve(this.counters);
  }

  dispose(): void {
    this.engine.dispose();
  }

  private start(time: number): void {
    const { engine, runs } = this;
    this.started = true;
    engine.advance(time);
    for (const run of runs) {
      // It was made before there was a time.
      if (run.eventClock) run.eventClock.heardAt = time;
      engine.attach(run);
    }
    this.targets = [...engine.router.targets, ...Array.from(engine.firstSteps.shared.values(), ({ target }) => target)];
    for (const [number, target] of this.targets.entries()) this.numbers.set(target, number);
  }

  private findClash({ subscription }: Prepared): string | undefined {
    if (this.runs.some((run) => run.subscription.id === subscription.id))
      return `Another subscription has the id ${subscription.id}. Rename one.`;
    const cycle = this.graph.findCycle(subscription);
    return cycle && `These subscriptions would feed each other for ever: ${cycle.join(' → ')}. Give one another topic.`;
  }
}
