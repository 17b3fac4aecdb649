/** Counts the sends that are under way to each web server, whose addresses have a lane each. */
export class Hosts {
  private readonly busy = new Map<string, { count: number; waiting: Set<() => void> }>();

  /** If there is none, `retry` is called when there may be. */
  hasRoom(host: string, most: number, retry: () => void): boolean {
    const load = this.busy.get(host);
    if (!load || load.count < most) return true;
    load.waiting.add(retry);
    return false;
  }

  async during(host: string, send: () => Promise<void>): Promise<void> {
    const load = this.busy.get(host) ?? { count: 0, waiting: new Set() };
    this.busy.set(host, load);
    load.count++;
    try {
      await send();
    } finally {
      const left = --load.count;
      // The lane that has waited longest goes first, and the next only if that one had nothing to send after all.
      for (const retry of Array.from(load.waiting)) {
        if (load.count > left) break;
        load.waiting.delete(retry);
        retry();
      }
      if (!load.count) this.busy.delete(host);
    }
  }
}
