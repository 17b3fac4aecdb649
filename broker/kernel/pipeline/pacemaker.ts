import { every, type Clock, type Disposable } from '../../../sdk/internal.ts';

const BEAT = 1000;
/** A beat that is this late means that the computer slept, or that the process was stopped. */
export const SLEEP = 30_000;

export interface Pulse {
  /** When something next has to happen. */
  nextWake(): number;
  wake(): void;
  /** Once a second. */
  beat(count: number): void;
  /** Called before anyone learns the time after a gap. */
  slept(until: number): void;
}

/** The broker's time, which never goes backwards, and the two timers that move it on when no event does. */
export class Pacemaker implements Disposable {
  private lastSeen: number;
  private armedFor = Infinity;
  private alarm: Disposable | undefined;
  private readonly beating: Disposable;
  private stopped = false;

  constructor(
    private readonly clock: Clock,
    private readonly pulse: Pulse,
    private latest: number,
  ) {
    let beats = 0;
    this.lastSeen = clock.now();
    this.beating = every(clock, BEAT, () => {
      this.now();
      pulse.beat(++beats);
      this.arm();
    });
  }

  now(): number {
    const wall = this.clock.now();
    const slept = wall - this.lastSeen > SLEEP;
    this.lastSeen = wall;
    if (wall > this.latest) this.latest = wall;
    if (slept) this.pulse.slept(this.latest);
    return this.latest;
  }

  /** To be called after anything that may have set an earlier deadline. */
  arm(): void {
    const next = this.pulse.nextWake();
    if (next >= this.armedFor || this.stopped) return;
    this.alarm?.dispose();
    this.armedFor = next;
    this.alarm = this.clock.after(next - this.clock.now(), () => {
      this.armedFor = Infinity;
      this.pulse.wake();
    });
  }

  dispose(): void {
    this.stopped = true;
    this.alarm?.dispose();
    this.beating.dispose();
  }
}
