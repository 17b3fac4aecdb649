import { memo, type ReactNode } from 'react';
import type { EventInfo } from '../../broker/api/index.ts';
import { chooseWithArrows } from '../ui/arrow-keys.ts';
import { SimulatedBadge } from '../ui/controls.tsx';
import { Preview } from '../ui/DataView.tsx';
import { formatTime } from '../ui/format.ts';
import { useHold } from '../ui/hold.ts';
import { MAX_EVENTS } from './use-events.ts';

export type Choose = (sequence: number) => void;

interface RowProps {
  event: EventInfo;
  chosen: boolean;
  onChoose: Choose;
}

const Row = memo(function Row({ event, chosen, onChoose }: RowProps): ReactNode {
  return (
    <tr data-item tabIndex={-1} aria-current={chosen} onClick={() => onChoose(event.sequence)}>
      <td className="muted number small">{formatTime(event.time)}</td>
      <td title={event.topic}>
        {event.simulated && <SimulatedBadge topic={event.topic} />} {event.topic}
      </td>
      <td>
        <Preview text={event.preview} />
      </td>
    </tr>
  );
});

export function EventList({
  events,
  chosen,
  onChoose,
  onHold,
}: {
  events: EventInfo[];
  chosen?: number;
  onChoose: Choose;
  onHold: (held: boolean) => void;
}): ReactNode {
  const hold = useHold(onHold);
  return (
    <div className="scroll" tabIndex={0} onKeyDown={chooseWithArrows}>
      <table className="table events">
        <thead>
          <tr>
            <th>Time</th>
            <th>Topic</th>
            <th>Body</th>
          </tr>
        </thead>
        <tbody {...hold}>
          {events.map((event) => (
            <Row key={event.sequence} event={event} chosen={event.sequence === chosen} onChoose={onChoose} />
          ))}
        </tbody>
      </table>
      {events.length === MAX_EVENTS && (
        <p className="padded muted small">
          These are the newest {MAX_EVENTS}. A topic or a condition reaches further back.
        </p>
      )}
    </div>
  );
}
