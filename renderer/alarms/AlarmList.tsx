import { useEffect, useRef, type ReactNode } from 'react';
import type { AlarmInfo } from '../../broker/features/alerting/api/index.ts';
import { useRows } from '../ui/use-rows.ts';
import { AlarmRow } from './AlarmRow.tsx';

const ROW = 64;
/** The broker sends the rows in sight, and at least this many above and below. */
const STRIDE = 15;

export interface Stretch {
  offset: number;
  limit: number;
}

function stretchAround(first: number, last: number): Stretch {
  const offset = Math.max(0, Math.floor(first / STRIDE) - 1) * STRIDE;
  return { offset, limit: (Math.ceil(last / STRIDE) + 1) * STRIDE - offset };
}

export const firstStretch = (): Stretch => stretchAround(0, innerHeight / ROW);

interface Props {
  /** Those from `offset` on. */
  alarms: AlarmInfo[];
  offset: number;
  total: number;
  opened?: string;
  /** Told which rows it needs now. */
  onStretch: (stretch: Stretch) => void;
}

export function AlarmList({ alarms, offset, total, opened, onStretch }: Props): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const rows = useRows(frame, total, ROW).getVirtualItems();
  const wanted = stretchAround(rows[0]?.index ?? 0, rows.at(-1)?.index ?? 0);
  useEffect(() => onStretch({ offset: wanted.offset, limit: wanted.limit }), [onStretch, wanted.offset, wanted.limit]);
  return (
    <div ref={frame} className="scroll alarm-list">
      <ul aria-label="Alarms, worst first" style={{ height: total * ROW }}>
        {rows.map(({ index, start }) => {
          const alarm = alarms[index - offset];
          return (
            <li
              key={alarm?.id ?? index}
              aria-posinset={index + 1}
              aria-setsize={total}
              aria-current={alarm && alarm.id === opened}
              aria-busy={!alarm}
              style={{ top: start, height: ROW }}
            >
              {alarm ? <AlarmRow alarm={alarm} /> : <span className="muted">Loading…</span>}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
