import { BellOff } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Mute } from '../../broker/features/alerting/api/index.ts';
import type { Match } from '../../sdk/api/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { brokerNow } from '../connection/connection.ts';
import { inBusiness, usePaged } from '../business/business.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Listing } from '../ui/Listing.tsx';
import { Badge, Button, TextField } from '../ui/controls.tsx';
import { formatDateTime } from '../ui/format.ts';
import { showFailure, toast } from '../ui/toast.ts';
import { useForm } from '../ui/use-form.ts';

export function MuteDialog({ like, onClose }: { like?: Match; onClose: () => void }): ReactNode {
  const subscriptions = usePoll('subscriptions.list', {}, Infinity).data?.map(({ id }) => id);
  const { form, bind } = useForm({
    subscription: like?.subscription ?? '',
    key: like?.key ?? '',
    when: '',
    recipient: '',
    from: '',
    for: '1h',
    comment: '',
  });
  async function save(): Promise<void> {
    const given = Object.fromEntries(Object.entries(form).filter(([, text]) => text.trim()));
    const from = form.from ? new Date(form.from).toISOString() : undefined;
    const { until = '' } = await change('mutes.create', { ...inBusiness(), ...given, for: form.for, from });
    toast({ kind: 'done', title: `Muted until ${formatDateTime(until)}` });
    onClose();
  }
  return (
    <Dialog title="Mute" action="Mute" onSubmit={save} onCancel={onClose}>
      <p className="muted">
        Nothing is sent for the matches that fit all that is filled in. They still show in the inbox.
      </p>
      <div className="form-grid">
        <TextField label="For" hint="Such as 30m, 2h or 7d." required {...bind('for')} />
        <TextField label="From" hint="Without a time, now." type="datetime-local" {...bind('from')} />
        <TextField label="Subscription" placeholder="any" suggestions={subscriptions} {...bind('subscription')} />
        <TextField label="Key" placeholder="any" {...bind('key')} />
        <TextField label="Condition" placeholder="such as peak < 95" {...bind('when')} />
        <TextField label="Only for the recipient" placeholder="everyone" {...bind('recipient')} />
        <TextField wide label="Why" {...bind('comment')} />
      </div>
    </Dialog>
  );
}

function scopeOf({ subscription, key, when, recipient }: Mute): string {
  const parts = [
    subscription ?? 'Every subscription',
    key && `for ${key}`,
    when && `when ${when}`,
    recipient && `to ${recipient}`,
  ];
  return parts.filter(Boolean).join(' ');
}

export function Mutes(): ReactNode {
  const { items, error, note, controls } = usePaged('mutes.list');
  const [adding, setAdding] = useState(false);
  const actions = (
    <>
      {controls}
      <Button look="primary" icon={BellOff} onClick={() => setAdding(true)}>
        New mute…
      </Button>
    </>
  );
  return (
    <div className="cards">
      <Listing
        title="Mutes"
        className="tall"
        {...{ items, error, note, actions }}
        none="Nothing is muted. A mute spares people for a while, such as during maintenance."
        columns={[['What'], ['Why'], ['By', 120], ['From', 170], ['Until', 170], ['', 80]]}
        row={(mute) => (
          <tr key={mute.id}>
            <td title={scopeOf(mute)}>{scopeOf(mute)}</td>
            <td title={mute.comment}>{mute.comment}</td>
            <td>{mute.by}</td>
            <td className="muted number">
              {Date.parse(mute.from) > brokerNow() + 1000 ? (
                formatDateTime(mute.from)
              ) : (
                <Badge tone="wait">in force</Badge>
              )}
            </td>
            <td className="muted number">{mute.until && formatDateTime(mute.until)}</td>
            <td className="actions">
              <Button
                aria-label={`End the mute of ${scopeOf(mute)}`}
                onClick={() =>
                  void change('mutes.delete', { ...inBusiness(), id: mute.id }).catch(showFailure('Cannot end it'))
                }
              >
                End
              </Button>
            </td>
          </tr>
        )}
      />
      {adding && <MuteDialog onClose={() => setAdding(false)} />}
    </div>
  );
}
