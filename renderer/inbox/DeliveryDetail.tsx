import { Redo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Attempt, DeliveryInfo } from '../../broker/features/alerting/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import type { DeliveryState, Input } from '../../sdk/api/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { inBusiness, useBusiness } from '../business/business.tsx';
import { TextView } from '../ui/DataView.tsx';
import { confirm } from '../ui/confirm.ts';
import { Badge, Button, Facts, Section, type Tone } from '../ui/controls.tsx';
import { formatDateTime } from '../ui/format.ts';
import { Pending } from '../ui/states.tsx';
import { showFailure, toast } from '../ui/toast.ts';

const TONES: Record<DeliveryState | Attempt['outcome'], Tone> = {
  ...{
    waiting: 'accent',
    held: 'accent',
    retrying: 'wait',
    sent: 'good',
    delivered: 'good',
    dead: 'bad',
    dropped: 'plain',
  },
  ...{ failed: 'wait', refused: 'bad', undelivered: 'bad', noted: 'plain' },
};

export const DeliveryBadge = ({ state }: { state: DeliveryState }): ReactNode => (
  <Badge tone={TONES[state]}>{state}</Badge>
);

type DeadLetters = Input<'deliveries.resend'>;

export function resend(which: DeadLetters): void {
  change('deliveries.resend', { ...inBusiness(), ...which }).then(
    ({ count }) => toast({ kind: 'done', title: `Sending ${plural(count, 'dead letter')} again` }),
    showFailure('Cannot send it again'),
  );
}

export async function discard(which: DeadLetters): Promise<void> {
  const title = which.all ? 'Give these dead letters up?' : 'Give this dead letter up?';
  if (
    await confirm({ title, text: 'What is given up stays in the log, and can no longer be sent.', action: 'Give up' })
  )
    await change('deliveries.discard', { ...inBusiness(), ...which }).catch(showFailure('Cannot give it up'));
}

function Attempts({ attempts }: Pick<DeliveryInfo, 'attempts'>): ReactNode {
  return (
    <ul className="history" aria-label="Attempts">
      {attempts.map(({ time, channel, to, outcome, answer }, index) => (
        <li key={index}>
          <span className="dot" data-tone={TONES[outcome]} />
          <strong>{outcome}</strong> <span className="muted number">{formatDateTime(time)}</span>
          <p className="muted">{[channel, to].filter(Boolean).join(' to ')}</p>
          <p>{answer}</p>
        </li>
      ))}
    </ul>
  );
}

export function DeliveryDetail({ id }: { id: string }): ReactNode {
  const { data: delivery, error } = usePoll('deliveries.get', { ...useBusiness(), id });
  if (!delivery) return <Pending what="the notification" error={error} />;
  const { state, recipient, subscription, count, due, title, text, attempts } = delivery;
  return (
    <>
      {state === 'dead' && (
        <div className="row">
          <Button look="primary" icon={Redo2} onClick={() => resend({ ids: [id] })}>
            Send it again
          </Button>
          <Button onClick={() => void discard({ ids: [id] })}>Give it up</Button>
        </div>
      )}
      <Facts
        facts={[
          ['State', <DeliveryBadge state={state} />],
          ['Recipient', recipient || undefined],
          ['Subscription', subscription],
          ['Digest of', count > 1 ? plural(count, 'match', 'matches') : undefined],
          ['Next try', due && formatDateTime(due)],
          ['Id', id],
        ]}
      />
      {text !== undefined && (
        <Section title="Message">
          <strong>{title}</strong>
          <TextView text={text} />
        </Section>
      )}
      <Section title="Attempts">
        {attempts.length ? <Attempts attempts={attempts} /> : <p className="muted">It has not been tried yet.</p>}
      </Section>
    </>
  );
}
