import { messageOf, systemClock, type Counter, type SendError } from '../../../../sdk/internal.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import type { Alarms } from '../alarms/alarms.ts';
import { backOff, isHopeless } from '../outbox/back-off.ts';
import type { Due, LaneDependencies } from '../outbox/lane.ts';
import { ActionLog, laneOf, type ActionRow } from './action-log.ts';
import { Echoes } from './echoes.ts';
import type { Endpoints } from './endpoints.ts';
import { Performer, type PerformerParts } from './performer.ts';

/** How long a stop waits for the answers to calls that are under way. */
const GRACE = 2000;
/** A call that has failed so often is a trouble, though it is still tried, since it holds up those behind it. */
const WORRYING_TRIES = 5;

export type RunnerParts = PerformerParts & Pick<Kernel, 'counters' | 'limits' | 'log' | 'store'>;

/** Sees each action through: into its lane, through its tries, and to an alarm if it is not done. */
export class Runner {
  readonly log: ActionLog;
  readonly echoes = new Echoes();
  private readonly performer: Performer;
  private readonly counters: Record<'done' | 'failed' | 'cut' | 'dropped' | 'forgotten', Counter>;
  private isAborted = false;

  constructor(
    private readonly parts: RunnerParts,
    endpoints: Endpoints,
    private readonly alarms: Alarms,
  ) {
    const { store, clock, pipeline, identity, counters, log } = parts;
    const lanes: LaneDependencies = {
      store,
      now: () => pipeline.now(),
      after: (delay, callback) => clock.after(delay, callback),
      fault: (error) => log.error(`An action will be tried again after a fault: ${messageOf(error)}`),
    };
    this.log = new ActionLog(
      store,
      lanes,
      () => identity.positions.next(),
      (row) => this.attempt(row),
    );
    this.performer = new Performer(parts, endpoints);
    this.counters = {
      done: counters.counter('actions_done', 'Actions that were done'),
      failed: counters.counter('actions_failed', 'Actions that were refused or given up'),
      cut: counters.counter('actions_cut', 'Actions that were left out to end a loop'),
      dropped: counters.counter('actions_dropped', 'Actions dropped because too many waited'),
      forgotten: counters.counter('actions_forgotten', 'Finished actions forgotten at the limit on their log'),
    };
  }

  add(row: Omit<ActionRow, keyof Due>): void {
    this.log.add(row);
    this.report(row);
  }

  drop(count: number): void {
    this.counters.dropped.add(count);
    this.alarms.trouble(
      'actions',
      `${this.parts.limits.maxActions} actions wait, and new ones are dropped`,
      'critical',
      false,
    );
  }

  async sweep(): Promise<void> {
    const { limits, pipeline, log } = this.parts;
    this.echoes.sweep(pipeline.now());
    try {
      this.counters.forgotten.add(await this.log.prune(limits.maxActions, pipeline.now()));
    } catch (error) {
      if (!this.log.lanes.isClosed) log.warn(`The log of actions could not be shortened: ${messageOf(error)}`);
    }
  }

  /** What is then still under way stays due, and is done again at the next start. */
  async close(): Promise<void> {
    let aborting: Promise<void> | undefined;
    // In real time, since a stop must end even where the clock that was handed in stands still.
    const timer = systemClock.after(GRACE, () => {
      this.isAborted = true;
      aborting = this.performer.dispose();
    });
    await this.log.lanes.close();
    timer.dispose();
    await (aborting ?? this.performer.dispose());
  }

  private async attempt(row: ActionRow): Promise<void> {
    const { note } = row;
    const pausedUntil = this.echoes.begin(laneOf(row), this.parts.pipeline.now());
    if (pausedUntil !== undefined) return this.log.update({ ...row, due: pausedUntil });
    const tries = (note.tries = (note.tries ?? 0) + 1);
    try {
      note.answer = await this.performer.perform(row, () => this.log.lanes.isClosed);
      row.state = 'done';
    } catch (error) {
      const { retry, after = 0, message } = error as SendError;
      if (this.isAborted || (retry && this.log.lanes.isClosed)) return;
      const now = this.parts.pipeline.now();
      note.answer = message;
      if (!retry || isHopeless(tries, (note.firstTry ??= now), now)) row.state = 'failed';
      else row = { ...row, due: now + Math.max(after, backOff(tries, row.position)) };
    }
    this.echoes.done(laneOf(row), this.parts.pipeline.now(), row.state === 'done');
    this.log.update(row);
    this.report(row);
  }

  /** The titles never vary, or a subscription that acts on these alarms and fails would raise them without end. */
  private report({ state, subscription, note }: Pick<ActionRow, 'state' | 'subscription' | 'note'>): void {
    if (state !== 'waiting') this.counters[state].add();
    if (state === 'failed' || (state === 'waiting' && note.tries === WORRYING_TRIES))
      this.alarms.trouble(
        `action:${subscription}`,
        `An action of ${subscription} has failed. The log of actions says why`,
        'major',
        false,
      );
    else if (state === 'cut')
      this.alarms.trouble(
        `loop:${subscription}`,
        `The actions of ${subscription} were part of a loop, which was cut`,
        'major',
        false,
      );
  }
}
