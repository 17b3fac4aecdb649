import type { Disposable } from '../../../../sdk/internal.ts';
import type { Store } from '../../../kernel/store/store.ts';

/** After a fault of the store's or of ours, so that a lane neither spins nor stays stuck. */
const REST_AFTER_FAULT = 5000;

/** A row's place in its lane. */
export interface Due {
  readonly due: number;
  readonly position: number;
}

export interface LaneWork<Item extends Due> {
  /** Those after a place that are due, in order; and when the first of the others will be. */
  read(after: Due, now: number, limit: number): Promise<{ items: Item[]; next: number }>;
  /** Does one, and as its last act writes what became of it. */
  handle(item: Item): Promise<void>;
  /** How many to read at once, to work on at once, and to have done with before the disk knows of it. */
  pace(): { page: number; concurrency: number; unsaved: number };
  /** Takes a turn and gives 0, or else how long to wait for one. */
  turn?(): number;
  /** For lanes that share a limit. If there is no room, `retry` is called when there may be. */
  hasRoom?(retry: () => void, next: Item): boolean;
}

export interface LaneDependencies {
  store: Store;
  now(): number;
  after(delay: number, callback: () => void): Disposable;
  fault(error: unknown): void;
}

const START: Due = { due: -Infinity, position: 0 };
const isAfter = (a: Due, b: Due): boolean => a.due > b.due || (a.due === b.due && a.position > b.position);

/**
 * Works through the rows of one lane as they fall due. The rows are on disk and only a page of them is here, so a
 * backlog costs no memory, and after a crash there is nothing to recover: what was not done is still due. Lanes share
 * nothing, which is why a dead channel delays no other.
 */
class Lane<Item extends Due> {
  readonly running = new Set<Promise<void>>();
  /** Read, and not yet known on disk to be done with. */
  private readonly held = new Set<number>();
  private ready: Item[] = [];
  private cursor = START;
  /** The earliest that a row after the cursor can be due. */
  private next = -Infinity;
  private reading = false;
  private unsaved = 0;
  private timer: { at: number; handle: Disposable } | undefined;
  private restUntil = -Infinity;
  private closed = false;
  private readonly retry = (): void => this.pump();

  constructor(
    private readonly work: LaneWork<Item>,
    private readonly around: LaneDependencies,
    private readonly idle: () => void,
  ) {}

  /** A row is on disk at this place. */
  wake(place: Due = START): void {
    // A read that is under way may move the cursor past it, so that read must not move it at all.
    if (!isAfter(place, this.cursor)) this.cursor = { ...START };
    this.next = Math.min(this.next, place.due);
    this.pump();
  }

  /** All its rows are due at other times. */
  reset(): void {
    this.timer?.handle.dispose();
    [this.timer, this.restUntil] = [undefined, -Infinity];
    this.wake();
  }

  close(): void {
    this.closed = true;
    this.timer?.handle.dispose();
  }

  private pump(): void {
    if (this.closed) return;
    const now = this.around.now();
    const { failure, isInDoubt } = this.around.store;
    if ((failure || isInDoubt) && now >= this.restUntil) this.restUntil = now + REST_AFTER_FAULT;
    if (now < this.restUntil) return this.arm(this.restUntil);
    const { page, concurrency, unsaved } = this.work.pace();
    while (this.ready.length && this.running.size < concurrency && this.unsaved < unsaved) {
      if (this.work.hasRoom?.(this.retry, this.ready[0]!) === false) break;
      const wait = this.work.turn?.() ?? 0;
      if (wait) {
        this.arm(now + wait);
        break;
      }
      this.start(this.ready.shift()!);
    }
    if (this.reading || this.ready.length > page / 2) return;
    if (this.next <= now) void this.read(now, page);
    else if (this.next < Infinity) this.arm(this.next);
    else if (!this.held.size) this.idle();
  }

  private async read(now: number, page: number): Promise<void> {
    const { cursor } = this;
    this.reading = true;
    this.next = Infinity;
    try {
      const { items, next } = await this.work.read(cursor, now, page);
      const fresh = items.filter(({ position }) => !this.held.has(position));
      for (const { position } of fresh) this.held.add(position);
      this.ready = [...this.ready, ...fresh].sort((a, b) => a.due - b.due || a.position - b.position);
      const last = items.at(-1);
      if (last && this.cursor === cursor) this.cursor = { due: last.due, position: last.position };
      this.next = Math.min(this.next, items.length === page ? now : next);
    } catch (error) {
      this.rest(error);
    }
    this.reading = false;
    this.pump();
  }

  private start(item: Item): void {
    const done: Promise<void> = this.work
      .handle(item)
      .catch((error: unknown) => this.rest(error))
      .then(() => {
        this.running.delete(done);
        this.unsaved++;
        this.around.store.whenSaved(() => {
          this.unsaved--;
          this.held.delete(item.position);
          this.pump();
        });
        this.pump();
      });
    this.running.add(done);
  }

  private rest(error: unknown): void {
    if (this.closed) return;
    this.around.fault(error);
    this.cursor = { ...START };
    this.next = this.restUntil = this.around.now() + REST_AFTER_FAULT;
  }

  private arm(at: number): void {
    if (this.timer && this.timer.at <= at) return;
    this.timer?.handle.dispose();
    const handle = this.around.after(Math.max(1, Math.ceil(at - this.around.now())), () => {
      this.timer = undefined;
      this.pump();
    });
    this.timer = { at, handle };
  }
}

/** The lanes of one table. Each exists only while it has rows. */
export class Lanes<Item extends Due> {
  private readonly lanes = new Map<string, Lane<Item>>();
  private state: 'new' | 'open' | 'closed' = 'new';
  private readonly early = new Set<string>();

  constructor(
    private readonly around: LaneDependencies,
    private readonly workFor: (lane: string) => LaneWork<Item>,
  ) {}

  get isClosed(): boolean {
    return this.state === 'closed';
  }

  get underWay(): number {
    return [...this.lanes.values()].reduce((sum, { running }) => sum + running.size, 0);
  }

  /** `names` are those that the store holds rows of. */
  open(names: Iterable<string>): void {
    this.state = 'open';
    for (const name of [...names, ...this.early]) this.wake(name);
    this.early.clear();
  }

  /** To be called with each write that puts a row into a lane. Without a place, it looks at all of the lane. */
  wake(name: string, place?: Due): void {
    if (this.state === 'new') return void this.early.add(name);
    this.around.store.whenSaved(() => {
      if (this.isClosed) return;
      let lane = this.lanes.get(name);
      if (lane) return lane.wake(place);
      lane = new Lane(this.workFor(name), this.around, () => this.drop(name));
      this.lanes.set(name, lane);
      lane.wake();
    });
  }

  wakeAll(): void {
    this.around.store.whenSaved(() => [...this.lanes.values()].forEach((lane) => lane.reset()));
  }

  /** Starts nothing more. Resolves when what is under way has ended. */
  async close(): Promise<void> {
    this.state = 'closed';
    const lanes = [...this.lanes.values()];
    for (const lane of lanes) lane.close();
    await Promise.all(lanes.flatMap(({ running }) => [...running]));
  }

  private drop(name: string): void {
    this.lanes.get(name)?.close();
    this.lanes.delete(name);
  }
}
