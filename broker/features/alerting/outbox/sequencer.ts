import { nameOf } from '../alarms/alarm.ts';
import type { Delivery } from './delivery.ts';
import type { Item } from './items.ts';

/** For so long an alarm that is already over is still told, before its all-clear. Otherwise a short one would reach nobody. */
const FRESH_FOR = 10_000;

const keyOf = ({ business, recipient, note }: Delivery, { match }: Item): string =>
  `${business} ${recipient} ${note.alone ?? ''} ${nameOf(match.subscription, match.key)}`;

/** Lets only one message about an alarm be on its way to a recipient, so that none overtakes another. */
export class Sequencer {
  private readonly underWay = new Map<string, Promise<void>>();
  /** The last all-clear that has had its turn, and when. */
  private readonly ended = new Map<string, { alert: number; time: number }>();

  /** @param since Of what was made before this position, it knows nothing. */
  constructor(private readonly since: number) {}

  /** @param work Gives false if the notification was put back untried, and so has not had its turn. */
  async inTurn(delivery: Delivery, items: readonly Item[], now: number, work: () => Promise<boolean>): Promise<void> {
    const { underWay } = this;
    const ordered = items.filter(({ tellsEnd }) => tellsEnd);
    if (!ordered.length) return void (await work());
    const keys = ordered.map((item) => keyOf(delivery, item));
    for (let busy; (busy = keys.find((key) => underWay.has(key))) !== undefined;) await underWay.get(busy);
    let release!: () => void;
    const done = new Promise<void>((resolve) => (release = resolve));
    for (const key of keys) underWay.set(key, done);
    let hadTurn = true;
    try {
      hadTurn = await work();
    } finally {
      for (const [at, { match, alert }] of ordered.entries())
        if (match.cleared && hadTurn) this.ended.set(keys[at]!, { alert, time: now });
      for (const key of keys) underWay.delete(key);
      release();
    }
  }

  /** Whether a match is on its first way out, with nothing having held it up, and its all-clear has not gone before it. */
  isFresh(delivery: Delivery, item: Item, now: number): boolean {
    const { state, note, position } = delivery;
    const isFirst = state === 'waiting' && !note.attempts && !note.isDigest && position > this.since;
    return isFirst && now - item.time < FRESH_FOR && (this.ended.get(keyOf(delivery, item))?.alert ?? 0) < item.alert;
  }

  sweep(now: number): void {
    for (const [key, { time }] of this.ended) if (Math.abs(now - time) > FRESH_FOR) this.ended.delete(key);
  }
}
