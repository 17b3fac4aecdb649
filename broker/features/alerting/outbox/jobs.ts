import { stringifyJson, type AlertState, type Receipt, type Send } from '../../../../sdk/internal.ts';
import type { Store } from '../../../kernel/store/store.ts';
import { Lanes, type Due, type LaneDependencies } from './lane.ts';
import { countRows, readDue, readNote } from './rows.ts';

export const RECEIPTS = 'receipts';

/** One `<send>` of one match, until everyone whom it means has a notification. */
export interface FanOutNote {
  send: Send;
  /** Earlier sends of the same match, whose recipients have it already. */
  except?: string[] | undefined;
  /** It is for those members of a group whom the business's own system names. */
  remote?: true;
  /** The id of the last recipient who is done. */
  cursor?: string | undefined;
  /** It has been made once, so this is a reminder. */
  again?: true;
  /** It waits for the end of a mute, a shelf or an inhibition. */
  parked?: true | undefined;
  /** Someone has sent it again by hand, which outranks those. */
  isResent?: true | undefined;
  /** For an all-clear: it tells only those who heard of the alarm. */
  toldOnly?: boolean | undefined;
  tries?: number | undefined;
}

export interface ReceiptNote {
  receipt: Receipt;
  tries?: number;
}

export interface Job<Note = FanOutNote | ReceiptNote> extends Due {
  lane: string;
  note: Note;
  readAt: number;
  /** The rest are its match's, and null if it has none. */
  alert: number | null;
  business: string | null;
  state: AlertState | null;
  time: number | null;
  alertNote: string | null;
  provenance: string | null;
  sharedOn: string | null;
}

const SOURCE = {
  table: 'jobs',
  from: 'jobs t LEFT JOIN alerts a ON a.position = t.alert',
  columns: 't.*, a.business, a.state, a.time, a.note AS alertNote, a.provenance, a.sharedOn',
};

/** The outbox's own work, on disk like the notifications: matches to fan out, escalations to come, and receipts. */
export class Jobs {
  count = 0;
  readonly lanes: Lanes<Job>;
  private stored: string[] = [];

  constructor(
    private readonly store: Store,
    around: LaneDependencies,
    private readonly nextPosition: () => number,
    handle: (job: Job) => Promise<void>,
  ) {
    this.lanes = new Lanes(around, (lane) => ({
      async read(after, now, limit) {
        const { items, next } = await readDue<Job<string>>(store, SOURCE, lane, after, now, limit);
        return { items: items.map((row) => ({ ...row, note: readNote(row.note), readAt: now })), next };
      },
      handle,
      // Matches go one at a time, so that each recipient gets them in order.
      pace: () =>
        lane === RECEIPTS
          ? { page: 1000, concurrency: 500, unsaved: Infinity }
          : { page: 200, concurrency: 1, unsaved: Infinity },
    }));
  }

  async load(): Promise<void> {
    this.count = await countRows(this.store, 'jobs');
    this.stored = (await this.store.select<Job>('SELECT DISTINCT lane FROM jobs')).map(({ lane }) => lane);
  }

  open(): void {
    this.lanes.open(this.stored.splice(0));
  }

  add(lane: string, due: number, alert: number | null, note: Job['note']): void {
    const position = this.nextPosition();
    this.count++;
    this.store.run(
      'INSERT OR IGNORE INTO jobs VALUES (?, ?, ?, ?, ?)',
      position,
      lane,
      due,
      alert,
      stringifyJson(note),
    );
    this.lanes.wake(lane, { due, position });
  }

  /** Without `due`, it only notes how far the job has come. */
  update({ position, lane, ...job }: Job, note: Job['note'], due?: number): void {
    this.store.run(
      'UPDATE jobs SET due = ?, note = ? WHERE position = ?',
      due ?? job.due,
      stringifyJson(note),
      position,
    );
    if (due !== undefined) this.lanes.wake(lane, { due, position });
  }

  /** Makes those that are parked due now. */
  release(now: number): void {
    this.store.run("UPDATE jobs SET due = ?1 WHERE due > ?1 AND note ->> 'parked'", now);
    this.lanes.wakeAll();
  }

  finish({ position }: Job): void {
    this.count--;
    this.store.run('DELETE FROM jobs WHERE position = ?', position);
  }
}
