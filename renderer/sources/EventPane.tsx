import { FileDown, Redo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { EventDetail, ListedEvent } from '../../sdk/api/index.ts';
import { plural, toText } from '../../engine/language/index.ts';
import { CopyButton, Facts, IconButton, Section, SimulatedBadge } from '../ui/controls.tsx';
import { downloadText } from '../ui/download.ts';
import { formatDateTime } from '../ui/format.ts';
import { AskWhy } from './AskWhy.tsx';
import { BodyView, Whole } from './BodyView.tsx';
import { publicationOf } from './publications.ts';
import { openPublishing } from './PublishDialog.tsx';
import { bytesOf } from './whole-events.ts';

interface Props {
  listed: ListedEvent;
  /** The other of two that are selected. */
  other?: ListedEvent;
  /** It is the newest of the list, and changes with it until `onPin` is called. */
  following: boolean;
  onPin: () => void;
}

function Detail({ event, other, onPin }: { event: EventDetail } & Pick<Props, 'other' | 'onPin'>): ReactNode {
  const headers = Object.entries(event.headers);
  return (
    <div className="scroll padded stack">
      <div className="row">
        <h3 className="event-topic" title={event.topic}>
          {event.topic}
        </h3>
        {event.simulated && <SimulatedBadge />}
      </div>
      <BodyView event={event} other={other} />
      {headers.length > 0 && (
        <Section title="Headers">
          <Facts facts={headers.map(([name, value]) => [name, toText(value)])} />
        </Section>
      )}
      <AskWhy sequence={event.sequence} onOpen={onPin} />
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
    </div>
  );
}

export function EventPane({ listed, other, following, onPin }: Props): ReactNode {
  const show = (event: EventDetail): ReactNode => (
    <>
      <div className="bar">
        <h2 className="grow">{following ? 'Newest event' : 'Selected event'}</h2>
        <span className="row tools">
          <CopyButton label="Copy the body" text={event.body} />
          <IconButton
            icon={FileDown}
            label="Save the body"
            onClick={() => downloadText(event.id, bytesOf(event), 'application/octet-stream')}
          />
          <IconButton icon={Redo2} label="Send it again…" onClick={() => openPublishing(publicationOf(event))} />
        </span>
      </div>
      <Detail {...{ event, other, onPin }} />
    </>
  );
  return (
    <section className="pane side event-pane" aria-label="Event">
      <Whole event={listed} show={show} />
    </section>
  );
}
