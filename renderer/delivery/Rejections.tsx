import { Redo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Rejection } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { publicationOfRejected } from '../sources/publications.ts';
import { openPublishing } from '../sources/PublishDialog.tsx';
import { bytesOf } from '../sources/whole-events.ts';
import { Button, Facts, Section } from '../ui/controls.tsx';
import { TextView } from '../ui/DataView.tsx';
import { formatCount, formatDateTime, formatTime } from '../ui/format.ts';
import { Callout, Pending } from '../ui/states.tsx';
import { Listing } from '../ui/Listing.tsx';

/** Each comes with up to 64 KiB of its body. */
const MAX_LISTED = 50;
/** The broker keeps no more. */
const MAX_KEPT = 1000;

/** A rejection has no id, and a number would tell how many there are on topics that the reader may not see. */
function idOf({ time, source, topic, reason, body }: Rejection): string {
  let hash = 0;
  for (const character of source + topic + reason + body) hash = (hash * 31 + character.codePointAt(0)!) >>> 0;
  return `${time}-${hash.toString(36)}`;
}

export function Rejections({ onOpen }: { onOpen: (id: string) => void }): ReactNode {
  const { data, error } = usePoll('rejections.list', { limit: MAX_LISTED }, 2000);
  const listed = data?.rejections.toReversed();
  return (
    <Listing
      title="Rejected events"
      note={listed && data!.total > listed.length ? `the newest ${listed.length} of ${formatCount(data!.total)}` : ''}
      items={listed}
      error={error}
      none="No event has been rejected."
      columns={[['Time', 160], ['Topic', 160], ['Source', 140], ['Reason']]}
      row={(rejection, index) => (
        <tr key={index}>
          <td className="muted number">{formatTime(rejection.time)}</td>
          <td title={rejection.topic}>{rejection.topic}</td>
          <td title={rejection.source}>{rejection.source}</td>
          <td title={rejection.reason}>
            <button type="button" className="link" onClick={() => onOpen(idOf(rejection))}>
              {rejection.reason}
            </button>
          </td>
        </tr>
      )}
    />
  );
}

export function OpenRejection({ id }: { id: string }): ReactNode {
  // It stays on show when newer ones push it out.
  const [found, setFound] = useState<Rejection>();
  const { data, error } = usePoll('rejections.list', found ? undefined : { limit: MAX_KEPT }, Infinity);
  const listed = data?.rejections.find((each) => idOf(each) === id);
  if (listed && !found) setFound(listed);
  if (found) return <RejectionDetail rejection={found} />;
  return data ? <p className="muted">It is no longer kept.</p> : <Pending what="the event" error={error} />;
}

function RejectionDetail({ rejection }: { rejection: Rejection }): ReactNode {
  const { reason, topic, time, source, contentType, size, body, bodyEncoding } = rejection;
  const isWhole = bytesOf(rejection).length === size;
  const part = isWhole ? 'Body' : 'Start of the body';
  return (
    <>
      <Callout tone="wait">{reason}</Callout>
      <Facts
        facts={[
          ['Topic', topic],
          ['Time', formatDateTime(time)],
          ['Source', source],
          ['Node', rejection.node],
          ['Type', contentType],
          ['Priority', rejection.priority],
          ['Size', plural(size, 'byte')],
        ]}
      />
      <Section title={bodyEncoding === 'base64' ? `${part}, in base64` : part}>
        <TextView text={body} />
      </Section>
      {isWhole ? (
        <Button icon={Redo2} onClick={() => openPublishing(publicationOfRejected(rejection))}>
          Mend and resend…
        </Button>
      ) : (
        <p className="muted">Only its start was kept, so it cannot be sent again from here.</p>
      )}
    </>
  );
}
