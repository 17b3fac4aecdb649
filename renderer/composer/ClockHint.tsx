import type { ReactNode } from 'react';
import type { EventInfo } from '../../sdk/api/index.ts';
import { describeDuration, eventNodesOf, type Subscription } from '../../engine/language/index.ts';
import { useRecentEvents } from '../connection/recent-events.ts';
import { Button } from '../ui/controls.tsx';
import { Callout } from '../ui/states.tsx';
import { editTree } from '../draft/draft.ts';
import { setAttribute } from '../draft/edits.ts';
import { LARGE_LAG } from '../draft/infer.ts';

/** The median, so that one straggler says nothing. */
function lagOf(events: EventInfo[], topic: string): number {
  const lags = events
    .filter((event) => event.topic === topic)
    .map(({ time, arrival }) => Date.parse(arrival) - Date.parse(time))
    .sort((a, b) => a - b);
  return lags[Math.floor((lags.length - 1) / 2)]!;
}

/** Suggests the event clock for logs and batches. */
export function ClockHint({ subscription: { pattern } }: { subscription: Subscription }): ReactNode {
  const filters = eventNodesOf(pattern).map(({ topic }) => topic);
  const events = useRecentEvents(filters, 3000).data ?? [];
  const topic = [...new Set(events.map((event) => event.topic))].find((each) => lagOf(events, each) > LARGE_LAG);
  if (topic === undefined) return null;
  const lag = describeDuration(Math.round(lagOf(events, topic) / 1000) * 1000);
  return (
    <Callout tone="wait">
      <div className="row">
        <span className="grow">
          Events on <strong>{topic}</strong> arrive about {lag} after the time that they carry, and this pattern goes by
          their arrival. With <code>clock="event"</code> it goes by their own times.
        </span>
        <Button onClick={() => editTree((root) => setAttribute(root, [], 'clock', 'event'))}>
          Use the event clock
        </Button>
      </div>
    </Callout>
  );
}
