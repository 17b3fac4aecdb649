import { hostOf } from './delivery.ts';

/** Counts the sends that are under way in each lane, and to each web server, whose addresses have a lane each. */
export class Hosts {
  private readonly busy = new Map<string, { count: number; lanes: Map<string, number>; waiting: Set<() => void> }>();

  /** If there is none, `retry` is called when there may be. */
  hasRoom(lane: string, concurrency: number, retry: () => void, isUrgent = false): boolean {
    const load = this.busy.get(hostOf(lane));
    // As many again are kept for addresses with nothing under way, so that one that hangs holds up no other.
    if (!load || load.count < (load.lanes.get(lane) ? 1 : 2) * concurrency) return true;
    load.waiting = isUrgent ? new Set([retry, ...load.waiting]) : load.waiting.add(retry);
    return false;
  }

  async during<Result>(lane: string, send: () => Promise<Result>): Promise<Result> {
    const host = hostOf(lane);
    const load = this.busy.get(host) ?? { count: 0, lanes: new Map<string, number>(), waiting: new Set() };
    this.busy.set(host, load);
    load.count++;
    load.lanes.set(lane, (load.lanes.get(lane) ?? 0) + 1);
    try {
      return await send();
    } finally {
      const left = --load.count;
      load.lanes.set(lane, load.lanes.get(lane)! - 1);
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
