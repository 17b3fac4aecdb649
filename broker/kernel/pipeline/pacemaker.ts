import { elapsed, every, type Clock, type Disposable } from '../../../sdk/internal.ts';

const BEAT = 1000;
/** A beat that is this late means that the computer slept, or that the process was stopped. */
export const SLEEP = 30_000;
/** The wall clock has been set if it parts from the uptime by more than this. Some systems count that in whole seconds. */
const STEP = 2500;
/** For so long after the clock was set, it may be set back. */
const DOUBT = 3_600_000;

export interface Pulse {
  /** When something next has to happen. */
  nextWake(): number;
  wake(): void;
  /** Once a second. */
  beat(count: number): void;
  /** These two are called before anyone learns the time after a gap, or after the clock was set. */
  slept(until: number): void;
  stepped(step: number): void;
}

/**
 * The broker's time, and the two timers that move it on when no event does. It follows the wall clock, and goes backwards only
 * when that is set, together with all that waits.
 */
export class Pacemaker implements Disposable {
  private lastSeen: number;
  /** The wall clock less the uptime, at the last look. */
  private offset: number;
  private steppedAt = -Infinity;
  private armedFor = Infinity;
  private alarm: Disposable | undefined;
  private readonly beating: Disposable;
  private stopped = false;

  /** @param latest The last time that it gave. */
  constructor(
    private readonly clock: Clock,
    private readonly pulse: Pulse,
    public latest: number,
  ) {
    let beats = 0;
    this.lastSeen = clock.now();
    this.offset = this.offsetAt(this.lastSeen);
    this.beating = every(clock, BEAT, () => {
      this.look(clock.now());
      this.now();
      pulse.beat(++beats);
      this.arm();
    });
  }

  get isInDoubt(): boolean {
    return this.latest - this.steppedAt < DOUBT;
  }

  /** For how long the broker was down cannot be known if the clock is now behind the time at which it stopped. */
  start(): void {
    if (this.lastSeen < this.latest - STEP) {
      const step = this.lastSeen - this.latest;
      this.steppedAt = this.latest = this.lastSeen;
      this.pulse.stepped(step);
    }
    this.pulse.slept(this.now());
  }

  now(): number {
    const wall = this.clock.now();
    if (Math.abs(wall - this.lastSeen) > STEP) this.look(wall);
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

  private offsetAt(wall: number): number {
    return wall - elapsed(this.clock);
  }

  private look(wall: number): void {
    const before = this.offset;
    const step = Math.round((this.offset = this.offsetAt(wall)) - before);
    if (Math.abs(step) <= STEP) return;
    this.lastSeen += step;
    this.steppedAt = this.latest += step;
    this.armedFor = Infinity;
    this.pulse.stepped(step);
  }
}
