import { isRecord, isSameSetting } from '../../../sdk/internal.ts';

const without = (settings: unknown, names: Set<string>): unknown =>
  isRecord(settings) ? Object.fromEntries(Object.entries(settings).filter(([name]) => !names.has(name))) : settings;

/** The settings of one start of a service, and those of them that it can take anew while it runs. */
export class LiveSettings {
  private readonly followed = new Set<string>();
  private readonly listeners: (() => unknown)[] = [];

  constructor(public current: unknown) {}

  follow(names: readonly string[], listener?: () => unknown): void {
    for (const name of names) this.followed.add(name);
    if (listener) this.listeners.push(listener);
  }

  canTake(next: unknown): boolean {
    const { followed, current } = this;
    return followed.size > 0 && isSameSetting(without(current, followed), without(next, followed));
  }

  async take(next: unknown): Promise<void> {
    this.current = next;
    for (const listener of this.listeners) await listener();
  }
}
