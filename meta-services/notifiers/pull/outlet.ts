import {
  elapsed,
  Signal,
  type Show,
  type Clock,
  type Consumption,
  type Delivery,
  type Match,
  type Notification,
  type Outlet,
  type Queue,
} from '../../../sdk/internal.ts';
import type { LateAcknowledgements } from './late-acknowledgements.ts';

type PullRequest = Parameters<NonNullable<Outlet['pull']>>[0];

const MAX_PASSED_OVER = 10_000;

interface Lease {
  readonly delivery: Delivery;
  until: number;
}

/** One subscription's matches, handed out on lease. One whose lease has ended stays here, so a slow acknowledgement still counts. */
export class PullOutlet implements Outlet {
  /** By match id, oldest first. */
  private readonly leases = new Map<string, Lease>();
  private readonly news = new Signal();
  private readonly consumption: Consumption;
  private taken: Lease[] = [];
  private room = 0;
  /** How many wait for a match. */
  private pulls = 0;
  /** That of the pull that is taking. */
  private show: Show = () => undefined;
  /** How many leases hold a match that was passed over, since whoever pulled might not read it. */
  private passedOver = 0;
  private closed = false;

  constructor(
    private readonly subscription: string,
    private readonly queue: Queue,
    private readonly clock: Clock,
    private readonly usualLease: number,
    private readonly late: LateAcknowledgements,
  ) {
    this.consumption = queue.consume({
      isAway: () => !this.pulls && ![...this.leases.values()].some(({ until }) => until > elapsed(this.clock)),
      isReady: () => this.room > 0 && this.passedOver < MAX_PASSED_OVER,
      deliver: (delivery) => this.receive(delivery),
    });
  }

  /** The queue is written together with the match's cause, and itself waits for the disk. */
  notify({ event }: Notification): void {
    this.queue.add(event);
    this.news.emit();
  }

  async pull({ max, wait, lease = this.usualLease, signal, show }: PullRequest): Promise<Match[]> {
    const giveUp = elapsed(this.clock) + wait;
    const matches: Match[] = [];
    while (!this.closed && !signal?.aborted) {
      let news = false;
      const listening = this.news.listen(() => (news = true));
      await this.queue.settled().finally(() => listening.dispose());
      const size = this.queue.size;
      const leases = this.take(max - matches.length, elapsed(this.clock) + lease, matches.length === 0, show);
      for (const { delivery } of leases) matches.push(show(delivery.event)!);
      if (matches.length === max) break;
      // The queue may have more on disk.
      if (leases.length || this.queue.size < size || (news && !matches.length)) continue;
      if (matches.length || elapsed(this.clock) >= giveUp) break;
      this.pulls++;
      await this.somethingNew(giveUp, signal, show).finally(() => this.pulls--);
    }
    return matches;
  }

  async acknowledge(ids: readonly string[], show: Show): Promise<number> {
    let known = 0;
    for (const id of ids) {
      const lease = this.leases.get(id);
      if (lease && !show(lease.delivery.event)) continue;
      if (lease) known++;
      else if (this.queue.size > this.leases.size) this.late.add(this.subscription, id);
      this.leases.delete(id);
      lease?.delivery.acknowledge();
    }
    if (this.queue.size === 0) this.late.clear(this.subscription);
    await this.late.saved();
    return known;
  }

  destroy(): void {
    this.late.clear(this.subscription);
    this.queue.destroy();
  }

  dispose(): void {
    this.closed = true;
    this.queue.dispose();
    this.news.emit();
  }

  private receive(delivery: Delivery): void {
    const { id } = delivery.event;
    if (this.late.take(this.subscription, id)) return delivery.acknowledge();
    const lease = { delivery, until: 0 };
    this.leases.set(id, lease);
    if (!this.show(delivery.event)) return void this.passedOver++;
    this.taken.push(lease);
    this.room--;
  }

  private take(most: number, until: number, lapsedToo: boolean, show: Show): Lease[] {
    [this.show, this.passedOver] = [show, 0];
    const now = elapsed(this.clock);
    const taken: Lease[] = (this.taken = []);
    for (const [id, lease] of lapsedToo ? this.leases : []) {
      if (taken.length === most) break;
      if (lease.until > now) continue;
      const { event } = lease.delivery;
      if (event.expires <= this.clock.now() && this.leases.delete(id)) lease.delivery.release(true);
      else if (show(event)) taken.push(lease);
      else this.passedOver++;
    }
    this.room = most - taken.length;
    this.consumption.wake();
    this.room = 0;
    for (const lease of taken) lease.until = until;
    return taken;
  }

  /** Resolves at a new match, the end of a lease, `giveUp` or an abort. */
  private somethingNew(giveUp: number, signal: AbortSignal | undefined, show: Show): Promise<void> {
    let next = giveUp;
    for (const { until, delivery } of this.leases.values()) if (until < next && show(delivery.event)) next = until;
    return new Promise((resolve) => {
      const done = (): void => {
        for (const each of waits) each.dispose();
        signal?.removeEventListener('abort', done);
        resolve();
      };
      const waits = [this.news.listen(done), this.clock.after(next - elapsed(this.clock), done)];
      signal?.addEventListener('abort', done);
    });
  }
}
