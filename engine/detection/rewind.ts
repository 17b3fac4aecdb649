import type { Run } from './run.ts';
import { saveSnapshot, type Snapshot } from './snapshot.ts';

/** A larger state is not copied, and an explanation then starts from nothing. */
const MAX_KEYS = 1000;
const MAX_OCCURRENCES = 10_000;
const MAX_BYTES = 8 * 2 ** 20;
/** For all the runs together, each time. */
const MAX_KEYS_AT_ONCE = 20_000;
const MAX_POINTS = 3;

/** A moment of the broker: the last sequence number that it had given, and its time. */
export interface Position {
  sequence: number;
  time: number;
}

export interface RewindPoint extends Position {
  snapshot: Snapshot;
}

export interface Track {
  /** When the run was last switched on, and if it is off now, when that happened. */
  from: Position;
  until?: Position;
  /** Oldest first. */
  points: RewindPoint[];
}

/** Copies of runs' states at a few moments that history still reaches, from which a replay gives just what happened. */
export class Rewinds {
  private readonly tracks = new WeakMap<Run, Track>();

  constructor(private readonly position: () => Position) {}

  trackOf(run: Run): Track | undefined {
    return this.tracks.get(run);
  }

  /** It was switched on, or its state was changed from outside: no replay can cross this moment. */
  restart(run: Run): void {
    this.tracks.set(run, { from: this.position(), points: [] });
    this.mark(run);
  }

  stop(run: Run): void {
    const track = this.tracks.get(run);
    if (track) track.until ??= this.position();
  }

  /** History has moved on, and holds only what came after `forgottenThrough`. */
  renew(runs: Iterable<Run>, forgottenThrough: number): void {
    let budget = MAX_KEYS_AT_ONCE;
    for (const run of runs) {
      const track = this.tracks.get(run);
      if (!track) continue;
      const last = track.points.at(-1);
      track.points = track.points.filter(({ sequence }) => sequence >= forgottenThrough).slice(1 - MAX_POINTS);
      // A run that nothing has reached is as it was.
      if (last?.snapshot.head.step === run.detection.step && !run.eventClock)
        track.points.push({ ...this.position(), snapshot: last.snapshot });
      else if (budget > 0) budget -= this.mark(run);
    }
  }

  /** Gives how much work that was. */
  private mark(run: Run): number {
    const { detection, eventClock } = run;
    if (detection.keys.size > MAX_KEYS || detection.size + (eventClock?.buffer.size ?? 0) > MAX_OCCURRENCES) return 0;
    if (detection.weigh() + (eventClock?.bytes ?? 0) > MAX_BYTES) return 0;
    this.tracks.get(run)!.points.push({ ...this.position(), snapshot: saveSnapshot(run) });
    return 1 + Math.max(detection.keys.size, detection.size);
  }
}
