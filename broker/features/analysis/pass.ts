import { viewAll } from '../../../engine/detection/views.ts';
import type { Engine, Outcome } from '../../../engine/detection/engine.ts';
import { Explainer } from '../../../engine/detection/explainer.ts';
import { Graph } from '../../../engine/detection/graph.ts';
import { readNote } from '../../../engine/detection/match-note.ts';
import { Replay } from '../../../engine/detection/replay.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { loadSnapshot, saveHead, saveKey, type Snapshot } from '../../../engine/detection/snapshot.ts';
import { Tables } from '../../../engine/detection/tables.ts';
import { TocsinEvent, type Subscription, type WhyStep } from '../../../sdk/internal.ts';
import { engineAside, type AsideParts } from '../../kernel/subscribe/engine-aside.ts';
import { applyBrokerMark, type BrokerNote } from '../../kernel/subscribe/marks.ts';
import type { Entry, Past, TableSet } from './past.ts';

/** A pass as it stood between two events, from which another can begin. */
export interface Checkpoint {
  /** How many events lie before it. */
  taken: number;
  now: number;
  tables: TableSet | undefined;
  snapshot?: Snapshot;
}

export const startOf = ({ from, tables }: Past): Checkpoint => ({ taken: 0, now: from, tables });

const turnOf = (event: TocsinEvent): number => readNote(event)?.turn ?? event.sequence;

/** One pass through a backtest's entries. Its work can be paused wherever it yields. */
export class Pass {
  /** How many steps it has taken, and the one that what happens now belongs to. */
  taken: number;
  step: number;
  readonly engine: Engine;
  /** One for each subscription. `run` is the first, which alone is traced and kept in a checkpoint. */
  readonly runs: Run[] = [];
  readonly run: Run;
  onMatch?: ((outcome: Outcome) => void) | undefined;
  /** Whose fate is put into words, and who hears it. Only for a pass that is `traced`. */
  listener?: { wants(event: TocsinEvent): boolean; hear(event: TocsinEvent, step: WhyStep): void } | undefined;
  private readonly replay: Replay;
  private readonly tables = new Tables();
  private tableSet: TableSet | undefined;
  private turn: number | undefined;

  constructor(
    kernel: AsideParts,
    subscriptions: readonly Subscription[],
    past: Past,
    start: Checkpoint,
    traced = false,
  ) {
    this.taken = this.step = start.taken;
    if (start.tables) this.setTables(start.tables);
    const tables = start.tables ? this.tables : kernel.tables;
    this.engine = engineAside({ ...kernel, tables }, 'backtest', (outcome) => this.onMatch?.(outcome));
    try {
      this.engine.advance(start.now);
      const graph = new Graph<Run>(() => undefined);
      for (const [index, each] of subscriptions.entries()) {
        const run = this.engine.createRun(past.isHeld ? { ...each, clock: past.clock } : each, index + 1);
        run.reader = past.reader;
        graph.add(run);
        this.runs.push(run);
      }
      this.run = this.runs[0]!;
      if (start.snapshot) loadSnapshot(this.run, start.snapshot);
      for (const run of this.runs) this.engine.attach(run);
    } catch (error) {
      this.engine.dispose();
      throw error;
    }
    const wants = (event: TocsinEvent): boolean => this.listener?.wants(event) ?? false;
    const explainer = traced && new Explainer(this.run, wants, (event, step) => this.listener?.hear(event, step));
    this.replay = new Replay(this.engine, explainer ? (event) => explainer.arrives(event) : undefined);
    // Unlike those of a recovery, its matches have never been handed on.
    this.engine.isReplaying = false;
  }

  /** Whether it is a match that reached subscriptions together with the event before it. */
  joins(entry: Entry | undefined): boolean {
    return entry instanceof TocsinEvent && turnOf(entry) === this.turn;
  }

  /** The last event is held back until the next entry, or this call, shows that nothing joins it. */
  settle(): void {
    this.replay.settle();
    this.turn = undefined;
    this.step = this.taken;
  }

  *take(entry: Entry): Generator<void> {
    if (entry instanceof TocsinEvent) {
      if (!this.joins(entry)) yield* this.reach(entry.arrival);
      this.turn = turnOf(entry);
      this.step = this.taken++;
      this.replay.take(entry);
    } else if (entry.tables) {
      yield* this.reach(entry.mark.arrival);
      this.setTables(entry.tables);
    } else {
      yield* this.reach((entry.mark.native as BrokerNote).stood);
      applyBrokerMark(entry.mark, this.replay, this.engine);
    }
  }

  /** The last step, in which the clock runs on. */
  *end(time: number): Generator<void> {
    const { engine, runs } = this;
    yield* this.reach(time);
    // No straggler can follow the end, so the newest events need not wait for one.
    while (runs.some(({ eventClock }) => eventClock?.buffer.first) && engine.nextWake < Infinity)
      yield engine.advance(engine.nextWake);
    this.taken++;
  }

  *checkpoint(): Generator<void, Checkpoint> {
    const { run } = this;
    this.settle();
    const snapshot: Snapshot = { head: saveHead(run), keys: [] };
    for (const view of viewAll(run.detection)) yield void snapshot.keys.push(saveKey(run, view));
    return { taken: this.taken, now: this.engine.now, tables: this.tableSet, snapshot };
  }

  /** It pauses at each deadline, since any number may lie between two events. */
  private *reach(time: number): Generator<void> {
    const { engine } = this;
    this.settle();
    while (engine.nextWake <= time) yield engine.advance(engine.nextWake);
    engine.advance(time);
  }

  private setTables(set: TableSet): void {
    this.tableSet = set;
    for (const [name, table] of set) {
      if (!table) this.tables.delete(name);
      else if (table !== this.tables.get(name)) this.tables.set(name, table);
    }
  }
}
