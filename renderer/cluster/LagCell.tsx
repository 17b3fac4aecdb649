import type { ReactNode } from 'react';
import type { Lag } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { formatSpan } from '../ui/format.ts';
import { isBehind } from './faults.ts';

export function LagCell({ lag }: { lag: Lag | undefined }): ReactNode {
  if (!lag?.entries) return <td className="muted">{lag ? 'none' : '–'}</td>;
  const text = `${formatSpan(lag.milliseconds)}, ${plural(lag.entries, 'entry', 'entries')}`;
  return (
    <td className={`number ${isBehind(lag) ? 'loss' : ''}`} title={text}>
      {text}
    </td>
  );
}
