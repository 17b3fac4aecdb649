import type { Match } from '../../../../sdk/internal.ts';
import type { Store } from '../../../kernel/store/store.ts';
import type { Delivery } from './delivery.ts';

type About = Pick<Match, 'subscription' | 'key'>;

const placeOf = ({ business, recipient, note }: Delivery, { subscription, key }: About): string[] => [
  ...[subscription, JSON.stringify(key), business, recipient, note.alone ?? ''],
];
const WHERE = 'subscription = ? AND key = ? AND business = ? AND recipient = ? AND place = ?';

/**
 * Who may last have heard that an alarm is active, and is to hear of its end. They do so whatever has changed since: under a
 * mute, after a handover, or out of the group.
 */
export class Told {
  constructor(private readonly store: Store) {}

  /** Before the attempt, since one that seems to fail may arrive. */
  add(delivery: Delivery, about: About, now: number): void {
    const sql = 'INSERT OR REPLACE INTO told VALUES (?, ?, ?, ?, ?, ?, ?)';
    this.store.run(sql, ...placeOf(delivery, about), delivery.note.via ?? '', now);
  }

  delete(delivery: Delivery, about: About): void {
    this.store.run(`DELETE FROM told WHERE ${WHERE}`, ...placeOf(delivery, about));
  }

  async has(delivery: Delivery, about: About): Promise<boolean> {
    return (await this.store.select(`SELECT 1 FROM told WHERE ${WHERE}`, ...placeOf(delivery, about))).length > 0;
  }

  /** `via` is the name in the `<send>` by which each heard. */
  of(business: string, { subscription, key }: About): Promise<{ recipient: string; via: string }[]> {
    const sql = 'SELECT DISTINCT recipient, via FROM told WHERE subscription = ? AND key = ? AND business = ?';
    return this.store.select(sql, subscription, JSON.stringify(key), business);
  }

  /** Without ids, all of the business. */
  forget(business: string, ids?: string[]): void {
    const sql =
      'DELETE FROM told WHERE business = ?1 AND (?2 IS NULL OR recipient IN (SELECT value FROM json_each(?2)))';
    this.store.run(sql, business, ids ? JSON.stringify(ids) : null);
  }

  prune(before: number): void {
    this.store.run('DELETE FROM told WHERE time < ?', before);
  }
}
