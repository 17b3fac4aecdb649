import type { Counter } from '../../../../sdk/internal.ts';

/** So many go out one by one in a minute, before the rest are gathered. */
const BURST = 3;
const FIRST_WINDOW = 60_000;
const LONGEST_WINDOW = 900_000;
/** Each of a digest's matches is looked at as it is sent. */
const LARGEST_DIGEST = 50_000;

/** What one recipient has lately had of one `<send>`. */
export interface Storm {
  /** When the window ends, which is when its digest is due. */
  until: number;
  window: number;
  sent: number;
  /** How many matches its digest has. */
  gathered: number;
  /** The notifications that are its digest: one for each address that is used at once. */
  digest: number[] | undefined;
}

/**
 * Decides whether a match goes out now or joins a digest. Only that decision is here, in memory: a digest is a
 * notification on disk from its first match on, so a crash loses none, and only lets a few more go out alone.
 */
export class Storms {
  private readonly bySend = new Map<string, Map<string, Storm>>();
  private size = 0;

  constructor(
    private readonly max: number,
    private readonly untracked: Counter,
  ) {}

  /**
   * Undefined to send it now. Else the storm whose digest it joins, which the caller begins if there is none.
   * @param digest As the `<send>` gives it.
   * @param quietUntil Nothing may go out before then.
   */
  admit(
    send: string,
    recipient: string,
    now: number,
    digest: number | undefined,
    quietUntil: number | undefined,
  ): Storm | undefined {
    if (digest === 0) return quietUntil === undefined ? undefined : fresh(quietUntil, 0, []);
    const storm = this.bySend.get(send)?.get(recipient);
    const keep = (next: Storm): Storm => this.keep(send, recipient, next, storm);
    if (storm?.digest && now < storm.until)
      return ++storm.gathered < LARGEST_DIGEST ? storm : Object.assign(storm, { digest: [], gathered: 0 });
    if (digest !== undefined || quietUntil !== undefined)
      return keep(fresh(Math.max(now + (digest ?? 0), quietUntil ?? 0), 0, []));
    if (storm?.digest && now < storm.until + storm.window) {
      // It goes on, so the digests come less often.
      const window = Math.min(2 * storm.window, LONGEST_WINDOW);
      return keep(fresh(storm.until + window, window, []));
    }
    if (!storm || now >= storm.until) return void keep(fresh(now + FIRST_WINDOW, FIRST_WINDOW, undefined));
    return ++storm.sent > BURST ? Object.assign(storm, { digest: [] }) : undefined;
  }

  /** What was gathered for them is going out now, so nothing more may join it. */
  forget(recipient: string): void {
    for (const storms of this.bySend.values()) if (storms.delete(recipient)) this.size--;
  }

  sweep(now: number): void {
    for (const [send, storms] of this.bySend) {
      for (const [recipient, { until, window, digest }] of storms)
        if (now >= until + (digest ? window : 0) && storms.delete(recipient)) this.size--;
      if (!storms.size) this.bySend.delete(send);
    }
  }

  private keep(send: string, recipient: string, storm: Storm, old: Storm | undefined): Storm {
    if (!old && this.size >= this.max) this.untracked.add();
    else {
      if (!old) this.size++;
      this.bySend.set(send, (this.bySend.get(send) ?? new Map<string, Storm>()).set(recipient, storm));
    }
    return storm;
  }
}

const fresh = (until: number, window: number, digest: number[] | undefined): Storm => ({
  until,
  window,
  sent: 1,
  gathered: 0,
  digest,
});
