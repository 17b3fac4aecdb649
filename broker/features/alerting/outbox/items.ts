import { stringifyJson, type AlertState, type Match, type Provenance } from '../../../../sdk/internal.ts';
import type { ParameterValues } from '../../../../sdk/internal.ts';
import type { Store } from '../../../kernel/store/store.ts';
import type { AlertNote, Alerts } from './alerts.ts';
import type { Delivery } from './delivery.ts';
import { readNote } from './rows.ts';

const PAGE = 5000;

/** One of the matches that a notification would tell of, as it stands. */
export interface Item extends Pick<AlertNote, 'alarm' | 'tellsEnd' | 'expires' | 'title'> {
  readonly alert: number;
  /** Those of the choice that wanted it. */
  readonly values: ParameterValues | undefined;
  readonly state: AlertState;
  /** When it came. */
  readonly time: number;
  readonly provenance: Provenance;
  /** In a digest it has only its subscription, key and end, unless it was asked for whole. */
  readonly match: Match;
}

interface Row {
  alert: number;
  choice: string | null;
  state: AlertState;
  time: number;
  provenance: Provenance;
  note: string;
}

/** Which matches each notification tells of. One that was never a digest has no rows here, and tells of its own `alert`. */
export class Items {
  constructor(
    private readonly store: Store,
    private readonly alerts: Alerts,
  ) {}

  add(delivery: number, alert: number, values: ParameterValues | undefined): void {
    const sql = 'INSERT OR IGNORE INTO digest_items VALUES (?, ?, ?)';
    this.store.run(sql, delivery, alert, values ? stringifyJson(values) : null);
  }

  /** Oldest first, without those that the inbox has forgotten. */
  async of({ position, alert, note: { isDigest, values, offer } }: Delivery, whole: boolean): Promise<Item[]> {
    if (alert === null) return [];
    if (isDigest) return this.ofDigest(position, whole);
    // An offer's message is for its recipient, whatever the staff have made of the match.
    const [note, state] = await Promise.all([
      this.alerts.note(alert),
      offer === undefined ? this.alerts.stateOf(alert) : ('told' as const),
    ]);
    return note && state ? [{ ...note, alert, values, state }] : [];
  }

  /** Leaves a digest only those that it does tell of, so that an answer to it is an answer to just those. */
  remove(delivery: number, items: readonly Item[]): void {
    for (const { alert } of items)
      this.store.run('DELETE FROM digest_items WHERE delivery = ? AND alert = ?', delivery, alert);
  }

  /** After the delivery log was shortened. */
  prune(): void {
    this.store.run('DELETE FROM digest_items WHERE delivery < coalesce((SELECT min(position) FROM deliveries), 1e18)');
  }

  private async ofDigest(delivery: number, whole: boolean): Promise<Item[]> {
    const note = whole ? 'note' : "json_remove(note, '$.match.events', '$.match.fields', '$.sends')";
    const sql = `SELECT alert, choice, state, time, provenance, ${note} AS note FROM digest_items JOIN alerts ON position = alert
      WHERE delivery = ? AND alert > ? ORDER BY alert LIMIT ${PAGE}`;
    const items: Item[] = [];
    for (let rows: Row[] | undefined; !rows || rows.length === PAGE;) {
      rows = await this.store.select<Row>(sql, delivery, items.at(-1)?.alert ?? 0);
      for (const { choice, note, ...row } of rows) {
        const { match, ...rest } = readNote<AlertNote>(note);
        const values = choice === null ? undefined : readNote<ParameterValues>(choice);
        items.push({ ...rest, ...row, values, match: whole ? match : { ...match, events: [], fields: {} } });
      }
    }
    return items;
  }
}
