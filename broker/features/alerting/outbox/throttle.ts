import { addressKey, type Destination } from '../people/person.ts';

const MAX_PAUSES = 10_000;
/** After this many failures in a row a lane counts as down, for so long after the last. */
const FAILURES_TO_BE_DOWN = 10;
const DOWN_FOR = 30_000;

/** How fast each channel may be sent to, and what has been learnt from its answers. */
export class Throttle {
  private readonly buckets = new Map<string, { tokens: number; time: number }>();
  private readonly pauses = new Map<string, number>();
  private readonly back = new Map<string, number>();
  private readonly failing = new Map<string, { count: number; time: number }>();

  /** Takes a turn and gives 0, or else how long until there is one. A twentieth of a second's worth may go at once. */
  turn(channel: string, rate: number | undefined, now: number): number {
    if (!rate) return 0;
    const most = Math.max(1, rate / 20);
    const bucket = this.buckets.get(channel) ?? { tokens: most, time: now };
    this.buckets.set(channel, bucket);
    bucket.tokens = Math.min(most, bucket.tokens + ((now - bucket.time) * rate) / 1000);
    bucket.time = now;
    if (bucket.tokens < 1 - 1e-9) return Math.ceil(((1 - bucket.tokens) * 1000) / rate);
    bucket.tokens--;
    return 0;
  }

  /** For a turn in which nothing was sent. */
  giveBack(channel: string): void {
    const bucket = this.buckets.get(channel);
    if (bucket) bucket.tokens++;
  }

  /** A `Retry-After` holds for all that goes to the address, not only for the message that got it. */
  pause(address: Destination, until: number): void {
    if (this.pauses.size >= MAX_PAUSES) this.pauses.delete(this.pauses.keys().next().value!);
    this.pauses.set(addressKey(address), until);
  }

  pausedUntil(address: Destination): number {
    return (this.pauses.size && this.pauses.get(addressKey(address))) || 0;
  }

  /** True if it was down and is back, but not more than once a minute, or a lane that fails now and then would never rest. */
  answered(lane: string, failed: boolean, now: number): boolean {
    const count = this.failing.get(lane)?.count ?? 0;
    if (failed) this.failing.set(lane, { count: count + 1, time: now });
    else this.failing.delete(lane);
    if (failed || count < FAILURES_TO_BE_DOWN || now - (this.back.get(lane) ?? -Infinity) < 60_000) return false;
    this.back.set(lane, now);
    return true;
  }

  isDown(lane: string, now: number): boolean {
    const { count = 0, time = 0 } = this.failing.get(lane) ?? {};
    return count >= FAILURES_TO_BE_DOWN && now - time < DOWN_FOR;
  }

  sweep(now: number): void {
    for (const [key, until] of this.pauses) if (until <= now) this.pauses.delete(key);
  }
}
