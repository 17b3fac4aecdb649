import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { EventDetail } from '../../broker/api/index.ts';
import { plural, toText } from '../../broker/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { CopyButton, Facts, IconButton, Section, SimulatedBadge } from '../ui/controls.tsx';
import { DataView, TextView } from '../ui/DataView.tsx';
import { formatDateTime } from '../ui/format.ts';
import { Callout, Pending } from '../ui/states.tsx';
import { AskWhy } from './AskWhy.tsx';
import type { Choose } from './EventList.tsx';

function Detail({ event, onChoose }: { event: EventDetail; onChoose: Choose }): ReactNode {
  const headers = Object.entries(event.headers);
  return (
    <div className="scroll padded stack">
      <div className="row">
        <h2 className="event-topic">{event.topic}</h2>
        {event.simulated && <SimulatedBadge />}
      </div>
      {event.unreadable ? <Callout tone="wait">{event.unreadable}</Callout> : <DataView data={event.data} />}
      <AskWhy sequence={event.sequence} onOpen={() => onChoose(event.sequence)} />
      <Facts
        facts={[
          ['Time', <time title={event.time}>{formatDateTime(event.time)}</time>],
          ['Arrived', event.arrival === event.time ? undefined : formatDateTime(event.arrival)],
          ['Expires', event.expires && formatDateTime(event.expires)],
          ['Source', event.source],
          ['Id', event.id],
          ['Priority', event.priority],
          ['Type', event.contentType],
          ['Size', plural(event.size, 'byte')],
        ]}
      />
      {headers.length > 0 && (
        <Section title="Headers">
          <Facts facts={headers.map(([name, value]) => [name, toText(value)])} />
        </Section>
      )}
      <Section title={event.bodyEncoding === 'base64' ? 'Body as sent, in base64' : 'Body as sent'}>
        <TextView text={event.body} />
      </Section>
    </div>
  );
}

/** One event, whole. Without `onClose` it is the newest of the list, and changes with it. */
export function EventPane({
  sequence,
  onChoose,
  onClose,
}: {
  sequence: number;
  onChoose: Choose;
  onClose?: () => void;
}): ReactNode {
  const { data: event, error } = usePoll('events.get', { sequence }, Infinity);
  return (
    <section className="pane side event-pane" aria-label="Event">
      <div className="bar">
        <h2 className="grow">{onClose ? 'Selected event' : 'Newest event'}</h2>
        {event && <CopyButton label="Copy the body" text={event.body} />}
        {onClose && <IconButton icon={X} label="Follow the newest event" onClick={onClose} />}
      </div>
      {event ? <Detail event={event} onChoose={onChoose} /> : <Pending what="the event" error={error} />}
    </section>
  );
}
