import { Diamond, Info, Siren, TriangleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AlarmInfo } from '../../broker/features/alerting/api/index.ts';
import type { Severity } from '../../engine/language/index.ts';
import { Badge } from '../ui/controls.tsx';
import { standingOf } from './standing.ts';

const SHAPES: Record<Severity, LucideIcon> = {
  critical: Siren,
  major: TriangleAlert,
  minor: Diamond,
  info: Info,
};

/** A shape and a word as well as a colour. It is filled while it is `loud`, which is while an answer is due. */
export function SeverityMark({ severity, loud }: { severity: Severity; loud?: boolean }): ReactNode {
  const Shape = SHAPES[severity];
  return (
    <span className="severity" data-severity={severity} data-loud={loud || undefined}>
      <Shape />
      {severity}
    </span>
  );
}

export function Standing({ alarm }: { alarm: AlarmInfo }): ReactNode {
  const words = standingOf(alarm);
  if (!words.length) return <Badge tone="bad">unanswered</Badge>;
  return words.map((word) => (
    <Badge key={word} tone={word === 'over' ? 'good' : word === 'acknowledged' ? 'accent' : 'plain'}>
      {word}
    </Badge>
  ));
}
