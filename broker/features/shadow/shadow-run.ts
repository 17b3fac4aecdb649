import type { Caps } from '../../../engine/detection/caps.ts';
import { Engine } from '../../../engine/detection/engine.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { loadSnapshot, saveSnapshot } from '../../../engine/detection/snapshot.ts';
import {
  InputError,
  NotFoundError,
  formatTime,
  messageOf,
  stringifyJson,
  type Disposable,
  type LookupTables,
  type Match,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { Pipeline } from '../../kernel/pipeline/pipeline.ts';
import type { ServiceManager } from '../../kernel/services/manager.ts';
import { inSlices } from '../../kernel/services/slices.ts';
import type { SubscriptionManager } from '../../kernel/subscribe/manager.ts';
import type { ShadowReport } from './api.ts';

const MAX_DIFFERENCES = 20;

interface Parts {
  services: ServiceManager;
  pipeline: Pipeline;
  subscriptions: SubscriptionManager;
  storeId: string;
  limits: Caps;
  tables: LookupTables;
}

/** Copies of the running subscriptions, on one filter or detector. Their matches go nowhere. */
class Side {
  readonly engine: Engine;
  readonly runs = new Map<string, Run>();
  matches: Match[] = [];
  milliseconds = 0;

  constructor(
    { services, storeId, limits, tables, pipeline }: Parts,
    private readonly pin: { filter: string } | { detector: string },
  ) {
    const never = (): never => {
      throw new Error('A shadow run publishes nothing.');
    };
    const onFault = (_run: Run, error: unknown): never => {
      throw error;
    };
    this.engine = new Engine({ services, storeId, tables, caps: limits, createEvent: never, onMatch: never, onFault });
    this.engine.advance(pipeline.engine.now);
  }

  copy(id: string, run: Run | undefined): void {
    const { engine, runs } = this;
    if (runs.has(id)) engine.detach(runs.get(id)!);
    runs.delete(id);
    if (!run) return;
    const copy = engine.createRun(
      { ...run.subscription, ...this.pin },
      run.revision,
      (_notify, _occurrence, verdict) => {
        if ('match' in verdict) this.matches.push(verdict.match);
      },
    );
    copy.reader = run.reader;
    loadSnapshot(copy, saveSnapshot(run));
    runs.set(id, copy);
    engine.attach(copy);
  }

  feed(events: TocsinEvent[], now: number): void {
    const began = performance.now();
    for (const event of events) this.engine.accept(event);
    this.engine.advance(now);
    this.milliseconds += performance.now() - began;
  }
}

/** The two sides get the same events, after the broker has handled them, so that each is timed alone and neither can harm it. */
class Trial implements Disposable {
  private readonly sides: [active: Side, candidate: Side];
  private readonly listening: Disposable[];
  private readonly tally: Omit<ShadowReport, 'milliseconds'>;
  private events: TocsinEvent[] = [];
  private turns = 0;
  private ended = false;

  constructor(
    private readonly parts: Parts,
    private readonly kind: 'filter' | 'detector',
    candidate: string,
  ) {
    const { services, pipeline, subscriptions } = parts;
    const active = services.activeId(kind)!;
    const side = (id: string): Side => new Side(parts, kind === 'filter' ? { filter: id } : { detector: id });
    this.sides = [side(active), side(candidate)];
    this.tally = {
      candidate,
      active,
      since: formatTime(pipeline.now()),
      events: 0,
      matches: { same: 0, onlyActive: 0, onlyCandidate: 0 },
      differences: [],
    };
    this.listening = [
      pipeline.hearAll(),
      pipeline.tap.listen(
        (event) =>
          event.expires > event.arrival && this.events.push(event) === 1 && queueMicrotask(() => this.catchUp()),
      ),
      pipeline.beat.listen(() => this.catchUp()),
      subscriptions.changed.listen((id) => queueMicrotask(() => this.copy(id))),
      services.changed.listen(({ id, what }) => {
        if (what !== 'activated' && (id === active || id === candidate)) this.end(`${id} was stopped or replaced.`);
      }),
    ];
  }

  get report(): ShadowReport {
    this.catchUp();
    const [active, candidate] = this.sides.map(({ milliseconds }) => Math.round(milliseconds * 10) / 10) as [
      number,
      number,
    ];
    return structuredClone({ ...this.tally, milliseconds: { active, candidate } });
  }

  *copyAll(): Generator<void> {
    for (const { stored } of this.parts.subscriptions.all()) yield this.copy(stored.id);
  }

  dispose(): void {
    this.ended = true;
    for (const each of this.listening) each.dispose();
    for (const { engine } of this.sides) engine.dispose();
  }

  private end(error: string): void {
    this.tally.error ??= error;
    this.dispose();
  }

  private attempt(work: () => void): void {
    try {
      if (!this.ended) work();
    } catch (error) {
      this.end(messageOf(error));
    }
  }

  private copy(id: string): void {
    const { subscriptions } = this.parts;
    this.catchUp();
    const entry = subscriptions.find(id);
    // A swap would leave one that is pinned where it is.
    const run = entry && subscriptions.isRunning(entry) && !entry.subscription![this.kind] ? entry.run : undefined;
    this.attempt(() => this.sides.forEach((side) => side.copy(id, run)));
  }

  private catchUp(): void {
    const { events, tally } = this;
    this.events = [];
    this.attempt(() => {
      // Reading a body is paid for by whoever reads it first, so they take turns to be first.
      for (const side of this.turns++ % 2 ? this.sides.toReversed() : this.sides)
        side.feed(events, this.parts.pipeline.engine.now);
      tally.events += events.length;
      this.compare();
    });
  }

  private compare(): void {
    const { matches, differences } = this.tally;
    const [active, candidate] = this.sides.map(
      (side) => new Map(side.matches.splice(0).map((match) => [stringifyJson(match), match])),
    );
    for (const text of active!.keys()) if (candidate!.delete(text) && active!.delete(text)) matches.same++;
    matches.onlyActive += active!.size;
    matches.onlyCandidate += candidate!.size;
    for (const [only, left] of [
      ['active', active!],
      ['candidate', candidate!],
    ] as const) {
      for (const match of left.values()) if (differences.length < MAX_DIFFERENCES) differences.push({ only, match });
    }
  }
}

/** Tries a filter or a detector on the live events before it is put in charge. There is one such run at a time. */
export class ShadowRun implements Disposable {
  private trial: Trial | undefined;

  constructor(private readonly parts: Parts) {}

  async start(id: string): Promise<void> {
    const { kind } = this.parts.services.manifest(id);
    if (kind !== 'filter' && kind !== 'detector')
      throw new InputError(`Only a filter or a detector has a shadow run, and ${id} is neither.`);
    if (id === this.parts.services.activeId(kind))
      throw new InputError(`${id} is the active ${kind}. Choose another to compare with it.`);
    this.dispose();
    this.trial = new Trial(this.parts, kind, id);
    await inSlices(this.trial.copyAll(), (slice) => slice());
  }

  report(): ShadowReport {
    if (!this.trial) throw new NotFoundError('No shadow run is under way. Start one first.');
    return this.trial.report;
  }

  dispose(): void {
    this.trial?.dispose();
    this.trial = undefined;
  }
}
