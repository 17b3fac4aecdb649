import type { Engine } from '../../../engine/detection/engine.ts';
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { Replay } from '../../../engine/detection/replay.ts';
import type { Run } from '../../../engine/detection/run.ts';
import {
  headRecord,
  keyRecord,
  recordsOf,
  reviveSnapshot,
  withoutTape,
  type HeadRecord,
  type KeyRecord,
} from '../../../engine/detection/snapshot-records.ts';
import type { Snapshot } from '../../../engine/detection/snapshot.ts';
import { Signal, type EventOrigin, type TocsinEvent } from '../../../sdk/internal.ts';
import type { EventLog } from '../log/event-log.ts';
import { scan } from '../log/scan.ts';
import type { Store } from '../store/store.ts';
import { OLD_JOURNAL, replayOldJournal } from './journal-migration.ts';
import type { StoredSubscription, SubscriptionKeeper } from './keeper.ts';
import { SavedTapes } from './saved-tapes.ts';
import type { SharedTape } from '../../../engine/detection/shared-tape.ts';

export const [SUBSCRIPTIONS, HEADS, CLOCK] = ['subscriptions', 'snapshots', 'journal'];
/** Has the subscriptions that were moved into a cluster without a snapshot, until their alarms have been ended. */
export const BEGUN_ANEW = 'begun-anew';
export const keysOf = (subscription: string): string => `snapshots/${subscription}`;

/** A checkpoint is due at either of these. The first bounds its own pause, and the second the time that a recovery takes. */
const [MAX_CHANGED, MAX_BEHIND] = [20_000, 200_000];
const LOOK_EVERY = 5000;
/** With more topic filters than this, a recovery reads every topic. */
const MAX_FILTERS = 20;

/** What {@link CLOCK} holds. */
interface Standing {
  /** That of the snapshots. */
  time: number;
  /** How far time had come since then. */
  reached: number;
  /** The sequence number of the first event since then that a durable run got. */
  from: number;
}

/** False if the next start has something to replay. */
export async function hasStoppedCleanly(store: Store): Promise<boolean> {
  return !(await store.list(CLOCK)).has('from') && !(await store.sizes(OLD_JOURNAL)).has(OLD_JOURNAL);
}

/**
 * Makes durable subscriptions outlive a crash. Their state is snapshots and a position in the event log, and now and then
 * a checkpoint saves the keys that have changed and moves that position on.
 *
 * An event is logged in the same turn as the matches that it causes, and so in the same transaction. A recovery therefore
 * replays the log only to rebuild what waits: every match that it makes again was handed on, and logged, already.
 */
export class Journal implements SubscriptionKeeper {
  /** Emitted after each checkpoint, when the store's snapshots are those of now. */
  readonly saved = new Signal();
  /** How many events a recovery would hand to the runs. */
  length = 0;
  private readonly runs = new Map<string, Run>();
  private readonly changed = new Set<Run>();
  /** Until all are restored, one that feeds a durable subscription may seem not to be durable. */
  private readonly doubtful = new Set<string>();
  private readonly tapes: SavedTapes;
  /** Until the recovery: the snapshots that name a shared tape. */
  private readonly sharing = new Map<string, Snapshot>();
  private standing: Partial<Standing> = {};
  private nextLook = 0;
  private recovered = false;
  private readonly saveTime = (): void => this.put('reached', this.engine.now);

  constructor(
    private readonly store: Store,
    private readonly log: EventLog,
    private readonly engine: Engine,
    private readonly origin: EventOrigin,
  ) {
    engine.touched = this.changed;
    this.tapes = new SavedTapes(store, origin);
  }

  /** @param sequence The last that was given. */
  isDue(sequence: number): boolean {
    const { from } = this.standing;
    if (from === undefined || sequence < this.nextLook) return false;
    this.nextLook = sequence + LOOK_EVERY;
    let keys = 0;
    for (const { detection } of this.changed) keys += detection.holdings.changedCount;
    for (const tape of this.durableTapes()) keys += this.tapes.unsaved(tape);
    const isDue = keys >= MAX_CHANGED || sequence - from >= MAX_BEHIND;
    if (isDue) this.nextLook = sequence + MAX_CHANGED;
    return isDue && this.isWorthSaving;
  }

  /** A key is saved whole. One that holds a long window is left until replaying the log would cost as much. */
  get isWorthSaving(): boolean {
    let occurrences = 0;
    for (const { holdings } of Array.from(this.changed, ({ detection }) => detection))
      for (const key of holdings.changed ?? []) occurrences += holdings.table.get(key)?.size ?? 0;
    return occurrences <= MAX_CHANGED + 2 * this.length;
  }

  /** Also sets the engine's time to that of the snapshots. */
  async load(): Promise<{ stored: StoredSubscription; snapshot?: Snapshot }[]> {
    const { store } = this;
    const [subscriptions, heads, clock] = await Promise.all([
      store.list<StoredSubscription>(SUBSCRIPTIONS),
      store.list<HeadRecord>(HEADS),
      store.list<number>(CLOCK),
    ]);
    this.standing = Object.fromEntries(clock);
    this.engine.advance(this.standing.time ?? 0);
    const load = async (stored: StoredSubscription): Promise<{ stored: StoredSubscription; snapshot?: Snapshot }> => {
      const head = heads.get(stored.id);
      if (!head) return { stored };
      const keys = await store.list<KeyRecord>(keysOf(stored.id));
      const tape = head.tape && (await this.tapes.load(head.tape.name));
      const snapshot = reviveSnapshot(head, keys.values(), this.origin, tape);
      if (tape) this.sharing.set(stored.id, snapshot);
      return { stored, snapshot };
    };
    return Promise.all([...subscriptions.values()].map(load));
  }

  /** Feeds the runs that have a snapshot what was logged after it. No other may be attached yet. */
  async recover(): Promise<void> {
    const { engine, store } = this;
    const { from, reached } = this.standing;
    const rewrites = this.leaveTapes();
    await replayOldJournal(store, engine);
    const replay = new Replay(engine);
    const filters = new Set([...engine.runs].flatMap(({ subscription }) => topicsReadBy(subscription)));
    const topics = filters.size > MAX_FILTERS ? undefined : [...filters];
    if (from !== undefined)
      await scan(this.log, { topics, after: from - 1, includesAged: true }, (event) => replay.take(event));
    replay.finish(reached);
    this.recovered = true;
    for (const id of this.doubtful) this.forget(id);
    for (const rewrite of rewrites) rewrite();
    store.truncate(OLD_JOURNAL);
    this.checkpoint();
    engine.onDurable = (event) => this.require(event);
    engine.onDurableWake = () => store.beforeCommit(this.saveTime);
    store.beforeEachCommit(() => engine.nextWake !== Infinity && this.saveTime());
  }

  save(stored: StoredSubscription): void {
    this.store.put(SUBSCRIPTIONS, stored.id, stored);
  }

  delete(id: string): void {
    this.store.delete(SUBSCRIPTIONS, id);
    this.forget(id);
  }

  keep(run: Run): void {
    const { id } = run.subscription;
    if (this.runs.get(id) === run) return;
    this.runs.set(id, run);
    this.changed.add(run);
    this.doubtful.delete(id);
    // What was just loaded is on disk as it is. Any other run replaces all that is there.
    run.detection.holdings.track(!this.recovered);
    if (this.recovered) this.store.clear(keysOf(id));
  }

  forget(id: string): void {
    const run = this.runs.get(id);
    if (run) run.detection.holdings.changed = undefined;
    this.runs.delete(id);
    if (!this.recovered) return void this.doubtful.add(id);
    this.store.delete(HEADS, id);
    this.store.clear(keysOf(id));
  }

  /** For the regular beat. While a deadline waits the time is saved too, so that a recovery knows for how long the broker was down. */
  tidy(wantsCheckpoint: boolean): void {
    if (wantsCheckpoint && (this.changed.size || this.length) && this.isWorthSaving) this.checkpoint();
    else if (this.engine.nextWake !== Infinity) this.saveTime();
  }

  checkpoint(): void {
    if (!this.recovered) return;
    for (const run of this.changed) if (this.runs.get(run.subscription.id) === run) this.saveRun(run);
    this.changed.clear();
    this.tapes.save(this.durableTapes());
    this.put('time', this.engine.now);
    this.put('reached', undefined);
    this.put('from', undefined);
    this.length = 0;
    this.log.release();
    this.saved.emit();
  }

  private durableTapes(): SharedTape[] {
    return [...this.engine.firstSteps.shared.values()].flatMap(({ tape, durable }) => (durable.size ? tape : []));
  }

  /**
   * A tape moves on without those who no longer read it, such as a subscription that cannot start. They take what waited
   * for them now. Gives what stores them so, which must commit with the next checkpoint.
   */
  private leaveTapes(): (() => void)[] {
    const { store, runs } = this;
    const leavers = [...this.sharing].filter(([id, { tape }]) => runs.get(id)?.detection.bookmarks?.tape !== tape);
    this.sharing.clear();
    return leavers.map(([id, snapshot]) => {
      // The manager has this very object.
      Object.assign(snapshot, withoutTape(snapshot), { tape: undefined });
      return () => {
        const run = runs.get(id);
        if (run) return void (runs.delete(id) && this.keep(run));
        if (this.doubtful.has(id)) return;
        const [head, ...keys] = recordsOf(snapshot);
        store.put(HEADS, id, head);
        store.clear(keysOf(id));
        for (const key of keys) store.put(keysOf(id), key.key ?? '', key);
      };
    });
  }

  private saveRun(run: Run): void {
    const { store } = this;
    const { subscription, detection } = run;
    store.put(HEADS, subscription.id, headRecord(run));
    for (const key of detection.holdings.takeChanged()) {
      const record = keyRecord(run, key);
      if (record) store.put(keysOf(subscription.id), key ?? '', record);
      else store.delete(keysOf(subscription.id), key ?? '');
    }
  }

  private require(event: TocsinEvent): void {
    this.log.require(event);
    if (this.length++ === 0) this.put('from', event.sequence);
  }

  private put(name: keyof Standing, value: number | undefined): void {
    if (this.standing[name] === value) return;
    this.standing[name] = value;
    if (value === undefined) this.store.delete(CLOCK, name);
    else this.store.put(CLOCK, name, value);
  }
}
