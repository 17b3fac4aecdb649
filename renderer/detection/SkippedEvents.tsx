import type { ReactNode } from 'react';
import { describeSkipped, type SkippedEvents as Skipped } from '../../sdk/api/index.ts';
import { Callout } from '../ui/states.tsx';

const MOST_SHOWN = 4;

/** The events that a subscription could not use, by source, the most recent first. */
export function SkippedEvents({ skipped }: { skipped: Skipped[] }): ReactNode {
  if (!skipped.length) return null;
  const lines = skipped
    .toSorted((a, b) => b.time.localeCompare(a.time))
    .map((each) => <div key={`${each.kind} ${each.source}`}>{describeSkipped(each)}</div>);
  return (
    <Callout tone="wait">
      {lines.slice(0, MOST_SHOWN)}
      {lines.length > MOST_SHOWN && (
        <details>
          <summary>{lines.length - MOST_SHOWN} more</summary>
          {lines.slice(MOST_SHOWN)}
        </details>
      )}
    </Callout>
  );
}
