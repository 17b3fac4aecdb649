import { stringifyJson, type Action, type Page, type Provenance } from '../../../../sdk/internal.ts';
import type { Store } from '../../../kernel/store/store.ts';
import { nameOf } from '../alarms/alarm.ts';
import type { ActionInfo } from '../api/index.ts';
import { Lanes, type Due, type LaneDependencies } from '../outbox/lane.ts';
import { Tests, countRows, prune, readNote } from '../outbox/rows.ts';
import type { Trail } from './trails.ts';

const LOGGED_LENGTH = 2000;

export interface ActionNote {
  key: string | null;
  /** The account whose rights it has. */
  owner: string;
  /** Filled in. */
  action: Action;
  trail: Trail;
  /** Its event is for all who may read its topic. */
  isShared?: boolean | undefined;
  tries?: number;
  firstTry?: number;
  answer?: string | undefined;
}

export interface ActionRow<Note = ActionNote> extends Due {
  subscription: string;
  time: number;
  state: ActionInfo['state'];
  provenance: Provenance;
  note: Note;
}

const parse = (row: ActionRow<string>): ActionRow => ({ ...row, note: readNote(row.note) });
export const laneOf = ({ subscription, note }: Pick<ActionRow, 'subscription' | 'note'>): string =>
  nameOf(subscription, note.key);

function noteFor({ state, note }: Pick<ActionRow, 'state' | 'note'>): string {
  const { action } = note;
  return stringifyJson(
    state === 'waiting' ? note : { ...note, action: { ...action, body: action.body.slice(0, LOGGED_LENGTH) } },
  );
}

/** The actions that wait, in a lane for each subscription and key, and those that are finished. */
export class ActionLog {
  waiting = 0;
  readonly lanes: Lanes<ActionRow>;
  private stored: string[] = [];

  constructor(
    private readonly store: Store,
    around: LaneDependencies,
    private readonly nextPosition: () => number,
    handle: (row: ActionRow) => Promise<void>,
  ) {
    this.lanes = new Lanes(around, (lane) => ({
      // Only a lane's oldest is ever due, so none overtakes one that waits for another try.
      async read(_after, now) {
        const sql = 'SELECT * FROM actions WHERE lane = ? ORDER BY position LIMIT 1';
        const [first] = await store.select<ActionRow<string>>(sql, lane);
        return first && first.due <= now
          ? { items: [parse(first)], next: Infinity }
          : { items: [], next: first?.due ?? Infinity };
      },
      handle,
      // A page of one would always be full, and so be read again at once.
      pace: () => ({ page: 2, concurrency: 1, unsaved: 1 }),
    }));
  }

  async load(): Promise<void> {
    const sql = 'SELECT lane, count(*) AS count FROM actions WHERE lane IS NOT NULL GROUP BY lane';
    const lanes = await this.store.select<{ lane: string; count: number }>(sql);
    this.stored = lanes.map(({ lane }) => lane);
    this.waiting = lanes.reduce((sum, { count }) => sum + count, 0);
  }

  open(): void {
    this.lanes.open(this.stored.splice(0));
  }

  add(row: Omit<ActionRow, keyof Due>): void {
    const { subscription, time, state, provenance } = row;
    const lane = state === 'waiting' ? laneOf(row) : null;
    // Due at 0, so that a first try waits for no clock, however that is set.
    this.store.run(
      'INSERT OR IGNORE INTO actions VALUES (?, ?, ?, ?, ?, 0, ?, ?)',
      ...[this.nextPosition(), subscription, time, state, lane, provenance, noteFor(row)],
    );
    if (lane === null) return;
    this.waiting++;
    this.lanes.wake(lane);
  }

  /** Writes what became of a try. */
  update(row: ActionRow): void {
    const { state, due, position } = row;
    if (state !== 'waiting') this.waiting--;
    this.store.run(
      'UPDATE actions SET state = ?, lane = ?, due = ?, note = ? WHERE position = ?',
      ...[state, state === 'waiting' ? laneOf(row) : null, due, noteFor(row), position],
    );
    this.lanes.wake(laneOf(row));
  }

  /** Makes all that wait for another try due now. */
  hurry(): void {
    if (!this.waiting) return;
    this.store.run('UPDATE actions SET due = 0 WHERE lane IS NOT NULL AND due > 0');
    this.lanes.wakeAll();
  }

  /** Gives how many were forgotten before their time. */
  async prune(max: number, now: number): Promise<number> {
    const excess = (await countRows(this.store, 'actions')) - this.waiting - max;
    return prune(this.store, 'actions', 'lane IS NULL', excess, now);
  }

  /** Newest first, and of those alone that the reader `sees`. */
  async page(
    query: { subscription?: string | undefined; state?: string | undefined; after?: string | undefined; limit: number },
    sees: (row: Pick<ActionRow, 'subscription' | 'provenance'>) => boolean,
  ): Promise<Page<ActionRow>> {
    const { subscription, state, after, limit } = query;
    const kinds = await this.store.select<ActionRow>('SELECT DISTINCT subscription, provenance FROM actions');
    const { sql, parameters } = new Tests()
      .among(
        "subscription || ' ' || provenance",
        kinds.filter(sees).map((each) => `${each.subscription} ${each.provenance}`),
      )
      .add('subscription = ?', subscription)
      .add('state = ?', state)
      .add('position < ?', after === undefined ? undefined : Number(after));
    const rows = await this.store.select<ActionRow<string>>(
      `SELECT * FROM actions WHERE ${sql} ORDER BY position DESC LIMIT ?`,
      ...[...parameters, limit + 1],
    );
    return {
      items: rows.slice(0, limit).map(parse),
      next: rows.length > limit ? String(rows[limit - 1]!.position) : undefined,
    };
  }
}
