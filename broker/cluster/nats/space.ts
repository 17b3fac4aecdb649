import { UnavailableError, type Log } from '../../../sdk/internal.ts';
import type { Nats } from './nats.ts';
import { fillReserve, measureCapacity, releaseReserve } from './room.ts';
import type { Switchboard } from './switchboard.ts';

const FULL = new UnavailableError(
  'NATS has no room left, so no event is accepted. Empty a queue, or give JetStream more storage.',
);
const SPACE = 'space';
/** In parts of the capacity. */
const [TIGHT_FROM, FULL_FROM, FULL_UNTIL] = [0.5, 0.8, 0.7];
/** In milliseconds. While it is full, somebody may be raising the limit; and while a server is down, nothing fits. */
const [MEASURED_FOR, DOUBTED_FOR] = [6 * 3_600_000, 30_000];
/** In milliseconds: long enough for the alarm to be raised. */
const REMEMBERED_FOR = 10_000;

/**
 * Whether NATS has room. The steward has all nodes refuse events well before its limit, because there its servers drop different
 * writes, and it takes no heartbeat and no snapshot, without which nothing can be trimmed. In case another program takes it there
 * all the same, the steward keeps a reserve, which the first node to be refused gives back.
 */
export class Space {
  failure: UnavailableError | undefined;
  /** What nobody needs should go at once. */
  isTight = false;
  private capacity: number | undefined;
  private measuredAt = -Infinity;
  private lastFull = -Infinity;
  private isReleasing = false;
  private overflows = 0;

  constructor(
    private readonly nats: Nats,
    private readonly switchboard: Switchboard,
    private readonly log: Log,
  ) {
    switchboard.onAnnounced(SPACE, (note) => {
      const { isFull, isTight, capacity } = note as { isFull: boolean; isTight: boolean; capacity: number | null };
      // The next steward goes on with it, since it may take over just when NATS gives a wrong measure, or none.
      if (capacity) [this.capacity, this.measuredAt] = [capacity, performance.now()];
      else if (isFull) this.doubt();
      this.follow(isFull);
      this.isTight = isTight;
    });
    nats.overflowed.listen(() => {
      this.doubt();
      this.declare(true);
      if (!this.isReleasing) void this.release();
    });
  }

  get wasFull(): boolean {
    return this.failure !== undefined || performance.now() - this.lastFull < REMEMBERED_FOR;
  }

  /** For the steward, now and then. */
  async review(reserve: number): Promise<void> {
    const { nats, overflows, failure } = this;
    if (performance.now() - this.measuredAt > (failure || !this.capacity ? DOUBTED_FOR : MEASURED_FOR)) {
      const measured = await measureCapacity(nats);
      // Its figures lag, and so are too low while it is being emptied.
      this.capacity = failure && measured ? Math.max(measured, this.capacity ?? 0) : (measured ?? this.capacity);
      this.measuredAt = performance.now();
    }
    const share = (await nats.manager.getAccountInfo()).storage / (this.capacity ?? Infinity);
    const isFull = this.capacity ? share > (failure ? FULL_UNTIL : FULL_FROM) : failure !== undefined;
    // With a server down there can be no new stream, and events do not wait for that.
    if (!isFull && share + (reserve * nats.copies) / (this.capacity ?? Infinity) < FULL_FROM)
      await fillReserve(nats, reserve).catch(() => undefined);
    if (overflows === this.overflows) this.declare(isFull, share > TIGHT_FROM);
  }

  private async release(): Promise<void> {
    this.isReleasing = true;
    // If that fails, the next write that is refused tries again.
    await releaseReserve(this.nats).catch(() => undefined);
    this.isReleasing = false;
  }

  /** A write was refused, so there is less room than was measured. */
  private doubt(): void {
    this.overflows++;
    [this.capacity, this.measuredAt] = [undefined, -Infinity];
  }

  private declare(isFull: boolean, isTight = true): void {
    this.follow(isFull);
    this.isTight = isFull || isTight;
    this.switchboard.announce(SPACE, { isFull, isTight: this.isTight, capacity: this.capacity ?? null });
  }

  private follow(isFull: boolean): void {
    if (isFull && !this.failure) this.log.error(FULL.message);
    if (!isFull && this.failure) this.log.info('NATS has room again.');
    if (isFull || this.failure) this.lastFull = performance.now();
    this.failure = isFull ? FULL : undefined;
  }
}
