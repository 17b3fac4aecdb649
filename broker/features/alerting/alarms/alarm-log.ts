import type { Provenance, Severity } from '../../../../sdk/internal.ts';
import { REMOVED } from '../../../kernel/store/erasure.ts';
import type { Store } from '../../../kernel/store/store.ts';
import type { ALARM_CHANGES } from '../api/index.ts';
import type { Alarm } from './alarm.ts';

const PAGE = 2000;

export type AlarmChange = (typeof ALARM_CHANGES)[number];

export interface AlarmLogRow {
  position: number;
  alarm: string;
  subscription: string;
  /** As JSON. */
  key: string;
  time: number;
  what: AlarmChange;
  severity: Severity;
  who: string | null;
  /** A comment or a reason; for `raised`, the title. */
  note: string;
  provenance: Provenance;
}

/** Each change in each alarm's life, for its timeline and for the report. */
export class AlarmLog {
  constructor(
    private readonly store: Store,
    private readonly nextPosition: () => number,
  ) {}

  add(
    { id, subscription, key, severity, provenance }: Alarm,
    time: number,
    what: AlarmChange,
    who?: string,
    note = '',
  ): void {
    this.store.run(
      'INSERT OR IGNORE INTO alarm_log VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
      ...[
        this.nextPosition(),
        id,
        subscription,
        JSON.stringify(key),
        time,
        what,
        severity,
        who ?? null,
        note,
        provenance,
      ],
    );
  }

  /** Newest first. */
  of(id: string, limit: number): Promise<AlarmLogRow[]> {
    return this.store.select('SELECT * FROM alarm_log WHERE alarm = ? ORDER BY position DESC LIMIT ?', id, limit);
  }

  /** The raisings and acknowledgements of some time, in order, a page at a time. */
  async *between(from: number, to: number): AsyncGenerator<AlarmLogRow[]> {
    const sql = `SELECT * FROM alarm_log WHERE position > ? AND time BETWEEN ? AND ? AND what IN ('raised', 'acknowledged')
      ORDER BY position LIMIT ${PAGE}`;
    for (let rows: AlarmLogRow[] | undefined; !rows || rows.length === PAGE;)
      yield (rows = await this.store.select<AlarmLogRow>(sql, rows?.at(-1)!.position ?? 0, from, to));
  }

  /** Takes these recipients' ids out of what they have acknowledged. */
  erase(ids: string[]): void {
    const sql = 'UPDATE alarm_log SET who = ? WHERE who IN (SELECT value FROM json_each(?))';
    this.store.run(sql, REMOVED, JSON.stringify(ids));
  }
}
