/** Counts the sends that are under way to each web server, whose addresses have a lane each. */
export class Hosts {
  private readonly busy = new Map<string, { count: number; waiting: Set<() => void> }>();

  /** For a lane that has so many `running`. If there is none, `retry` is called when there may be. */
  hasRoom(host: string, running: number, concurrency: number, retry: () => void): boolean {
    const load = this.busy.get(host);
    // As many again are kept for addresses with nothing under way, so that one that hangs holds up no other.
    if (!load || load.count < (running ? 1 : 2) * concurrency) return true;
    load.waiting.add(retry);
    return false;
  }

  async during<Result>(host: string, send: () => Promise<Result>): Promise<Result> {
    const load = this.busy.get(host) ?? { count: 0, waiting: new Set() };
    this.busy.set(host, load);
    load.count++;
    try {
      return await send();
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
