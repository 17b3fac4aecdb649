import type { EventOrigin } from '../../../sdk/internal.ts';
import type { Engine } from '../../../engine/detection/engine.ts';
import type { SubscriptionKeeper, StoredSubscription } from './keeper.ts';
import type { Run } from '../../../engine/detection/run.ts';
import {
  headRecord,
  keyRecord,
  reviveSnapshot,
  type HeadRecord,
  type KeyRecord,
} from '../../../engine/detection/snapshot-records.ts';
import type { Snapshot } from '../../../engine/detection/snapshot.ts';
import type { Sequence } from '../store/identity.ts';
import type { LogEntry, Store } from '../store/store.ts';

export const JOURNAL = 'journal';
export const [SUBSCRIPTIONS, HEADS, CLOCK] = ['subscriptions', 'snapshots', 'journal'];
export const keysOf = (subscription: string): string => `snapshots/${subscription}`;

/** A checkpoint is due after this many entries, which bounds both its own pause and the time that a recovery takes. */
const MAX_ENTRIES = 20_000;
const PAGE = { maxCount: 5000, maxBytes: 16 * 2 ** 20 };

/** Differs whenever a run's head does. */
function headMark({ detection, eventClock }: Run): string {
  return [
    detection.step,
    detection.started,
    eventClock?.heardAt,
    eventClock?.base,
    eventClock?.buffer.size,
    eventClock?.ahead.size,
  ].join();
}

/**
 * Makes durable subscriptions outlive a crash. It logs each event that one of them gets and each tick that passes a
 * deadline, and now and then saves the keys that have changed and empties the log.
 *
 * An entry is written in the same turn as the matches that it causes, and so in the same transaction. A recovery
 * therefore replays the log only to rebuild what waits: every match that it makes again was handed on already.
 */
export class Journal implements SubscriptionKeeper {
  /** The durable runs, each with the mark of the head that was last saved. */
  private readonly runs = new Map<string, { run: Run; saved?: string }>();
  private entries = 0;
  private nextLook = MAX_ENTRIES;
  private lastTick = -Infinity;
  private recovered = false;

  constructor(
    private readonly store: Store,
    private readonly positions: Sequence,
    private readonly engine: Engine,
    private readonly origin: EventOrigin,
  ) {}

  get length(): number {
    return this.entries;
  }

  get isLong(): boolean {
    if (this.entries < this.nextLook) return false;
    this.nextLook = this.entries + MAX_ENTRIES;
    return this.isWorthSaving;
  }

  /** A key is saved whole. One that holds a long window is left until replaying the log would cost as much. */
  get isWorthSaving(): boolean {
    let occurrences = 0;
    for (const { run } of this.runs.values())
      for (const key of run.detection.changed!) occurrences += run.detection.keys.get(key)?.size ?? 0;
    return occurrences <= MAX_ENTRIES + 2 * this.entries;
  }

  /** Also sets the engine's time to that of the snapshots. */
  async load(): Promise<{ stored: StoredSubscription; snapshot?: Snapshot }[]> {
    const { store } = this;
    const [subscriptions, heads, clock] = await Promise.all([
      store.list<StoredSubscription>(SUBSCRIPTIONS),
      store.list<HeadRecord>(HEADS),
      store.list<number>(CLOCK),
    ]);
    this.engine.advance(clock.get('time') ?? 0);
    const load = async (stored: StoredSubscription): Promise<{ stored: StoredSubscription; snapshot?: Snapshot }> => {
      const head = heads.get(stored.id);
      if (!head) return { stored };
      const keys = await store.list<KeyRecord>(keysOf(stored.id));
      return { stored, snapshot: reviveSnapshot(head, keys.values(), this.origin) };
    };
    return Promise.all([...subscriptions.values()].map(load));
  }

  /** Feeds the engine what was logged after the snapshots, and then begins to log. */
  async replay(): Promise<void> {
    const { engine } = this;
    for (
      let after = 0, page;
      (page = await this.store.read(JOURNAL, { after, ...PAGE })).length;
      after = page.at(-1)!.position
    ) {
      for (const { event, note } of page) {
        if (event) engine.accept(event);
        else engine.advance(note as number);
      }
      this.entries += page.length;
    }
    this.recovered = true;
    engine.onDurable = (event) => this.append({ event });
    engine.onDurableWake = (time) => {
      if (time > this.lastTick) this.append({ note: (this.lastTick = time) });
    };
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
    if (this.runs.get(id)?.run === run) return;
    this.runs.set(id, { run });
    // What was just loaded is on disk as it is. Any other run replaces all that is there.
    run.detection.changed = new Set(this.recovered ? run.detection.keys.all().map(({ key }) => key) : []);
    if (this.recovered) this.store.clear(keysOf(id));
  }

  forget(id: string): void {
    const kept = this.runs.get(id);
    if (kept) kept.run.detection.changed = undefined;
    this.runs.delete(id);
    this.store.delete(HEADS, id);
    this.store.clear(keysOf(id));
  }

  checkpoint(): void {
    if (!this.recovered || !(this.runs.size || this.entries)) return;
    const { store } = this;
    const before = store.writes;
    for (const [id, kept] of this.runs) {
      const { run } = kept;
      const { changed } = run.detection;
      const mark = headMark(run);
      if (mark !== kept.saved || changed!.size) store.put(HEADS, id, headRecord(run));
      kept.saved = mark;
      for (const key of changed!) {
        const record = keyRecord(run, key);
        if (record) store.put(keysOf(id), key ?? '', record);
        else store.delete(keysOf(id), key ?? '');
      }
      changed!.clear();
    }
    if (this.entries) store.truncate(JOURNAL);
    // While a deadline waits, the time is saved too, so that a recovery knows for how long the broker was down.
    const waits = [...this.runs.values()].some(({ run }) => run.wakeAt !== Infinity);
    if (store.writes !== before || waits) store.put(CLOCK, 'time', this.engine.now);
    this.entries = 0;
    this.nextLook = MAX_ENTRIES;
  }

  private append(entry: Omit<LogEntry, 'position'>): void {
    this.store.append(JOURNAL, { position: this.positions.next(), ...entry });
    this.entries++;
  }
}
