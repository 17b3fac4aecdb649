import type { Send } from '../../../../sdk/internal.ts';
import type { Alarm } from '../alarms/alarm.ts';
import type { Delivery } from './delivery.ts';
import {
  formatTime,
  stringifyJson,
  type AlertState,
  type Match,
  type Page,
  type Provenance,
} from '../../../../sdk/internal.ts';
import { REMOVED } from '../../../kernel/store/erasure.ts';
import type { Store } from '../../../kernel/store/store.ts';
import type { Alert } from '../api/index.ts';
import { Tests, countRows, pageOfRows, prune, readNote, type RowPaging } from './rows.ts';
import type { Scope, Scopes } from './scopes.ts';

const MAX_NOTE_LENGTH = 131_072;
const MAX_REMEMBERED = 128;

export interface AlertNote {
  match: Match;
  to: string[];
  expires?: number | undefined;
  /** Something more happens unless it is acknowledged. */
  escalates?: true | undefined;
  /** It belongs to an alarm, which its pattern `ends`, or else an answer. */
  alarm?: 'ends' | 'once' | undefined;
  /** Those who hear of it are to hear of its end. */
  tellsEnd?: true | undefined;
  /** For an alarm that returns from the shelf. */
  sends?: Send[] | undefined;
  /** Liquid. */
  title?: string | undefined;
  /** Why its alarm has ended, where that is no recovery. */
  reason?: string | undefined;
}

/** Who may read a match. */
export interface Visibility {
  provenance: Provenance;
  /** Its topic, if whoever may read that may have its key and fields. */
  sharedOn: string | null;
}

export type NotedAlert = AlertNote & Visibility & { time: number };

/** One that has just been acknowledged. */
export type Closed = Pick<AlertRow, 'position' | 'provenance' | 'time' | 'business'> &
  Record<'id' | 'subscription' | 'key', string>;

export const withoutEvents = (match: Match): Match => ({ ...match, events: [] });

export interface AlertRow extends Visibility {
  position: number;
  business: string;
  time: number;
  state: AlertState;
  closedAt: number | null;
  closedBy: string | null;
  notified: number;
  note: string;
  escalates?: number | null;
}

/** Of a match that is too large, the oldest events go first, and then the data of the last. */
function fit(note: AlertNote): string {
  for (let { match } = note; ;) {
    const json = stringifyJson({ ...note, match });
    const { events } = match;
    if (json.length <= MAX_NOTE_LENGTH || (events.length <= 1 && (events[0]?.data ?? null) === null)) return json;
    match = {
      ...match,
      events: events.length > 1 ? events.slice(events.length >> 1) : [{ ...events[0]!, data: null }],
    };
  }
}

export function showAlert(
  { time, state, closedAt, closedBy, notified, note, escalates, provenance }: AlertRow,
  { provenances }: Scope,
): Alert {
  const { match: whole, to, reason } = readNote<AlertNote>(note);
  const match = (provenances?.includes(provenance) ?? true) ? whole : withoutEvents(whole);
  return {
    id: match.id,
    time: formatTime(time),
    state,
    to,
    notified,
    match,
    reason,
    closed: closedAt === null ? undefined : { time: formatTime(closedAt), by: closedBy ?? '' },
    escalates: escalates && state === 'open' ? formatTime(escalates) : undefined,
  };
}

/** The rows that a reader may have, and in whose part that they may have a text is found. */
function within({ provenances, sharedOn }: Scope, search = ''): Tests {
  const whole = new Tests().among('provenance', provenances).holds('note', search);
  if (!provenances) return whole;
  const shared = new Tests().among('sharedOn', sharedOn).holds("json_remove(note, '$.match.events')", search);
  return new Tests().either(whole, shared);
}

/** The inbox: each match that was handed to people, kept once however many get it. */
export class Alerts {
  private readonly remembered = new Map<number, Promise<NotedAlert | undefined>>();

  constructor(
    private readonly store: Store,
    private readonly scopes: Scopes,
  ) {}

  add(
    position: number,
    business: string,
    time: number,
    state: AlertState,
    note: AlertNote,
    visibility: Visibility,
  ): void {
    const { id, subscription, key } = note.match;
    const { provenance, sharedOn } = visibility;
    this.scopes.note(provenance, sharedOn);
    this.store.run(
      `INSERT OR IGNORE INTO alerts (position, business, id, subscription, key, time, state, note, provenance, sharedOn)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[position, business, id, subscription, JSON.stringify(key), time, state, fit(note), provenance, sharedOn],
    );
  }

  async row(position: number): Promise<AlertRow | undefined> {
    return (await this.store.select<AlertRow>('SELECT * FROM alerts WHERE position = ?', position))[0];
  }

  async stateOf(position: number): Promise<AlertState | undefined> {
    return (await this.store.select<AlertRow>('SELECT state FROM alerts WHERE position = ?', position))[0]?.state;
  }

  /** The last matches of an alarm, if people have heard of them and no job is waiting to tell them. */
  lastOf({ subscription, key, episode }: Alarm): Promise<AlertRow[]> {
    const from =
      "FROM alerts INDEXED BY alerts_by_key WHERE subscription = ?1 AND key = ?2 AND position > ?3 AND state = 'open'";
    return this.store.select(
      `SELECT * ${from} AND notified > 0 AND time = (SELECT max(time) ${from})
       AND NOT EXISTS (SELECT 1 FROM jobs WHERE alert = alerts.position AND jobs.note ->> 'parked')`,
      ...[subscription, JSON.stringify(key), episode],
    );
  }

  async positionOf(business: string, id: string, { provenances }: Scope): Promise<number | undefined> {
    const tests = new Tests().add('id = ? AND business = ?', id, business).among('provenance', provenances);
    const sql = `SELECT position FROM alerts INDEXED BY alerts_by_id WHERE ${tests.sql}`;
    return (await this.store.select<AlertRow>(sql, ...tests.parameters))[0]?.position;
  }

  /** Whether one of these subscriptions has a match with this key. */
  async hasKey(business: string, subscriptions: string[], key: string, { provenances }: Scope): Promise<boolean> {
    const tests = new Tests()
      .among('subscription', subscriptions)
      .add('key = ? AND business = ?', JSON.stringify(key), business)
      .among('provenance', provenances);
    const sql = `SELECT 1 FROM alerts INDEXED BY alerts_by_key WHERE ${tests.sql} LIMIT 1`;
    return (await this.store.select(sql, ...tests.parameters)).length > 0;
  }

  /** It never changes, so all who get one match share one read of it. */
  note(position: number): Promise<NotedAlert | undefined> {
    let note = this.remembered.get(position);
    if (!note) {
      if (this.remembered.size >= MAX_REMEMBERED) this.remembered.delete(this.remembered.keys().next().value!);
      note = this.row(position).then(
        (row) =>
          row && {
            ...readNote<AlertNote>(row.note),
            time: row.time,
            provenance: row.provenance,
            sharedOn: row.sharedOn,
          },
      );
      note.catch(() => this.remembered.delete(position));
      this.remembered.set(position, note);
    }
    return note;
  }

  /** `after` is that of the `<send>`, so that whoever heard of an alert can be told of its end. */
  reached(position: number, count: number, after = 0): void {
    this.store.run(
      `UPDATE alerts SET notified = notified + ?, escalated = max(escalated, ?), state = iif(state = 'muted', 'open', state)
       WHERE position = ?`,
      ...[count, after, position],
    );
  }

  /** How far the alert had escalated whose end this one tells of. */
  async escalatedBefore(position: number, business: string, { subscription, key }: Match): Promise<number> {
    const [row] = await this.store.select<{ escalated: number }>(
      `SELECT escalated FROM alerts INDEXED BY alerts_by_key
       WHERE subscription = ? AND key = ? AND business = ? AND position < ? AND state <> 'told' ORDER BY position DESC LIMIT 1`,
      ...[subscription, JSON.stringify(key), business, position],
    );
    return row?.escalated ?? 0;
  }

  /** Whether a later match of the same key is waiting to go to the same name. */
  async hasLater(position: number, business: string, { subscription, key }: Match, to: string): Promise<boolean> {
    const sql = `SELECT 1 FROM alerts INDEXED BY alerts_by_key JOIN jobs ON jobs.alert = alerts.position
      WHERE subscription = ? AND key = ? AND business = ? AND alerts.position > ? AND state IN ('open', 'muted')
      AND jobs.note ->> '$.send.to' = ? AND jobs.note ->> '$.send.after' IS NULL LIMIT 1`;
    return (await this.store.select(sql, subscription, JSON.stringify(key), business, position, to)).length > 0;
  }

  /** With `within`, only those that were made from no more than that. */
  clear(subscription: string, key: string | null, within: Provenance | undefined, now: number): void {
    const tests = new Tests()
      .add("subscription = ? AND key = ? AND state IN ('open', 'muted')", subscription, JSON.stringify(key))
      .add(
        'NOT EXISTS (SELECT 1 FROM json_each(provenance) own WHERE NOT EXISTS (SELECT 1 FROM json_each(?) wide WHERE covers(wide.value, own.value)))',
        within,
      );
    this.store.run(`UPDATE alerts SET state = 'cleared', closedAt = ? WHERE ${tests.sql}`, now, ...tests.parameters);
  }

  /** Gives those that were open. It is on disk by then. Without a business, of all. */
  acknowledge(
    business: string | undefined,
    which: {
      subscription?: string | undefined;
      key?: string | null;
      after?: number;
      ids?: string[] | undefined;
      delivery?: Delivery;
    },
    provenances: Scope['provenances'],
    by: string,
    now: number,
  ): Promise<Closed[]> {
    const { alert, position } = which.delivery ?? {};
    const tests = new Tests()
      .add("state IN ('open', 'muted')")
      .add('business = ?', business)
      .add('subscription = ?', which.subscription)
      .add('key = ?', which.key === undefined ? undefined : JSON.stringify(which.key))
      .add('position > ?', which.after)
      .among('id', which.ids)
      .among('provenance', provenances)
      .add('position IN (SELECT ? UNION SELECT alert FROM digest_items WHERE delivery = ?)', alert, position);
    const sql = `UPDATE alerts SET state = 'acknowledged', closedAt = ?, closedBy = ? WHERE ${tests.sql}
      RETURNING id, provenance, position, time, business, subscription, key`;
    return this.store.select(sql, now, by, ...tests.parameters);
  }

  countOpen(business: string, scope: Scope): Promise<number> {
    const tests = within(scope).add("state = 'open' AND business = ?", business);
    return countRows(this.store, `alerts INDEXED BY alerts_open WHERE ${tests.sql}`, ...tests.parameters);
  }

  page(
    business: string,
    filter: RowPaging & { search: string; state?: AlertState | undefined; subscription?: string | undefined },
    scope: Scope,
  ): Promise<Page<AlertRow>> {
    const tests = within(scope, filter.search).add('subscription = ?', filter.subscription);
    const open = filter.state === 'open';
    if (open) tests.add("state = 'open'");
    else tests.add('state = ?', filter.state);
    const columns = '*, (SELECT min(due) FROM jobs WHERE alert = alerts.position AND due > alerts.time) AS escalates';
    return pageOfRows(
      this.store,
      { table: 'alerts', columns, business, tests, index: open ? 'alerts_open' : undefined },
      filter,
    );
  }

  /** What is still to be sent, or may be sent again, keeps its match. */
  async prune(max: number, now: number): Promise<number> {
    const needed = ['lane IS NOT NULL', "state = 'dead'"].flatMap((test) => [
      `SELECT alert FROM deliveries WHERE ${test} AND alert IS NOT NULL`,
      `SELECT alert FROM digest_items WHERE delivery IN (SELECT position FROM deliveries WHERE ${test})`,
    ]);
    const test = `position NOT IN (SELECT alert FROM jobs WHERE alert IS NOT NULL UNION ${needed.join(' UNION ')})`;
    return prune(this.store, 'alerts', test, (await countRows(this.store, 'alerts')) - max, now);
  }

  forget(business: string): void {
    this.store.run('DELETE FROM alerts WHERE business = ?', business);
  }

  /** Takes these recipients' ids out of what they have acknowledged. */
  eraseClosers(business: string, ids: string[]): void {
    this.store.run(
      'UPDATE alerts SET closedBy = ? WHERE business = ? AND closedBy IN (SELECT value FROM json_each(?))',
      ...[REMOVED, business, JSON.stringify(ids)],
    );
  }
}
