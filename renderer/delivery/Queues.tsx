import { Redo2, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { EventDetail, QueueInfo } from '../../sdk/api/index.ts';
import { plural, toText } from '../../engine/language/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { confirm } from '../ui/confirm.ts';
import { Badge, Facts, IconButton, Section } from '../ui/controls.tsx';
import { TextView } from '../ui/DataView.tsx';
import { formatDateTime } from '../ui/format.ts';
import { Callout, Pending } from '../ui/states.tsx';
import { showFailure, toast } from '../ui/toast.ts';
import { Count, Listing } from '../ui/Listing.tsx';

const MAX_BROWSED = 50;

type QueueName = Pick<QueueInfo, 'kind' | 'name'>;

async function purge({ kind, name, size }: QueueInfo): Promise<void> {
  const text = `It has ${plural(size, 'event')}. What is purged is never delivered. This cannot be undone.`;
  if (!(await confirm({ title: `Purge ${name}?`, text, action: 'Purge' }))) return;
  const { purged } = await change('queues.purge', { kind, name });
  toast({ kind: 'done', title: `Purged ${plural(purged, 'event')} from ${name}` });
}

async function resend({ kind, name }: QueueInfo): Promise<void> {
  const { resent } = await change('queues.resend', { kind, name });
  toast({ kind: 'done', title: `Moved ${plural(resent, 'event')} back to ${name.replace('DLQ/', '')}` });
}

export function Queues({ onBrowse }: { onBrowse: (queue: QueueName) => void }): ReactNode {
  const { data: queues, error } = usePoll('queues.list', {});
  return (
    <Listing
      title="Queues"
      items={queues}
      error={error}
      none="There are no queues. STOMP queues, sessions and pull subscriptions make them."
      columns={[
        ['Queue'],
        ['Waiting', 64],
        ['Unacked', 70],
        ['Consumers', 82],
        ['Redelivered', 86],
        ['Expired', 62],
        ['Dead-lettered', 102],
        ['Dropped', 68],
        ['', 76],
      ]}
      row={(queue) => (
        <tr key={`${queue.kind} ${queue.name}`}>
          <td>
            <button
              type="button"
              className="link"
              title={`Browse ${queue.name}`}
              onClick={() => onBrowse({ kind: queue.kind, name: queue.name })}
            >
              {queue.name}
            </button>{' '}
            <Badge>{queue.kind}</Badge> {queue.durable && <Badge>durable</Badge>}
          </td>
          <Count value={queue.size - queue.held} />
          <Count value={queue.held} />
          <Count value={queue.consumers} />
          <Count value={queue.redelivered} />
          <Count value={queue.expired} loss />
          <Count value={queue.deadLettered} loss />
          <Count value={queue.dropped} loss />
          <td className="actions">
            {queue.name.startsWith('DLQ/') && (
              <IconButton
                icon={Redo2}
                label={`Resend the dead letters of ${queue.name}`}
                disabled={!queue.size}
                onClick={() => void resend(queue).catch(showFailure(`Cannot resend ${queue.name}`))}
              />
            )}
            <IconButton
              icon={Trash2}
              label={`Purge ${queue.name}`}
              disabled={!queue.size}
              onClick={() => void purge(queue).catch(showFailure(`Cannot purge ${queue.name}`))}
            />
          </td>
        </tr>
      )}
    />
  );
}

function Browsed({ title, count, events }: { title: string; count: number; events: EventDetail[] }): ReactNode {
  if (!count) return null;
  return (
    <Section title={`${title}: ${plural(count, 'event')}`}>
      {count > events.length && <p className="muted small">These are the first {events.length}.</p>}
      {events.map(({ topic, time, body, headers }, index) => (
        <div key={index} className="stack tight">
          <div className="row wrap small">
            <strong className="clip">{topic}</strong>
            <span className="muted number">{formatDateTime(time)}</span>
          </div>
          <TextView text={body} />
          <Facts facts={Object.entries(headers).map(([name, value]) => [name, toText(value)])} />
        </div>
      ))}
    </Section>
  );
}

export function QueueEvents({ queue }: { queue: QueueName }): ReactNode {
  const { data, error } = usePoll('queues.browse', { ...queue, limit: MAX_BROWSED }, 2000);
  if (!data) return <Pending what="the queue" error={error} />;
  const { size, held, events, heldEvents } = data;
  return (
    <>
      {!size && <p className="muted">Nothing waits in it.</p>}
      {held > 0 && (
        <Callout tone="wait">
          Consumers hold {plural(held, 'event')} that they have not acknowledged. Each comes back if its consumer
          leaves.
        </Callout>
      )}
      <Browsed title="Next in line" count={size - held} events={events} />
      <Browsed title="Unacknowledged" count={held} events={heldEvents} />
    </>
  );
}
