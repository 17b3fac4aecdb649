import { elapsed, LimitError, type Clock } from '../../../sdk/internal.ts';

const WINDOW = 60_000;
const MAX_TRACKED = 100_000;
const NAMES_PER_ADDRESS = 10;

/** Slows the guessing of passwords. It counts by name as well as address, so one broken client does not lock out its neighbours. */
export class LoginLimiter {
  /** Oldest first. */
  private readonly failures = new Map<string, { count: number; until: number }>();

  constructor(
    private readonly clock: Clock,
    private readonly most: number,
  ) {}

  check(address: string, name: string): void {
    const now = elapsed(this.clock);
    for (const [key, { until }] of this.failures) {
      if (until > now && this.failures.size <= MAX_TRACKED) break;
      this.failures.delete(key);
    }
    const [own, all] = this.keys(address, name).map((key) => this.failures.get(key));
    const full =
      own && own.count >= this.most ? own : all && all.count >= this.most * NAMES_PER_ADDRESS ? all : undefined;
    if (full)
      throw new LimitError(
        `There were too many failed logins. Try again in ${Math.ceil((full.until - now) / 1000)} seconds.`,
      );
  }

  fail(address: string, name: string): void {
    for (const key of this.keys(address, name)) {
      const entry = this.failures.get(key) ?? { count: 0, until: elapsed(this.clock) + WINDOW };
      entry.count++;
      this.failures.set(key, entry);
    }
  }

  private keys(address: string, name: string): string[] {
    return [`${address} ${name.slice(0, 100)}`, address];
  }
}
