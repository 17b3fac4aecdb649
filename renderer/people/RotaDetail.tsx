import { CalendarDays, Pencil, UserPlus, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { RotaInfo } from '../../broker/features/alerting/api/index.ts';
import { inBusiness, useBusiness } from '../business/business.tsx';
import { change, usePoll } from '../connection/calls.ts';
import { brokerNow, useRole } from '../connection/connection.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { confirm } from '../ui/confirm.ts';
import { Badge, Button, CopyButton, IconButton, Section, TextField } from '../ui/controls.tsx';
import { showFailure } from '../ui/toast.ts';
import { useForm } from '../ui/use-form.ts';
import { formatIn, readingIn } from './zone-times.ts';

const DAY = 86_400_000;

/** Those that are over are left out whenever the list is saved, so that it does not fill up. */
const overridesOf = ({ overrides }: RotaInfo): RotaInfo['overrides'] =>
  overrides.filter(({ until }) => Date.parse(until) > brokerNow());

const saveOverrides = ({ name, revision }: RotaInfo, overrides: RotaInfo['overrides']): Promise<unknown> =>
  change('rotas.put', { ...inBusiness(), name, overrides, ifRevision: revision });

function OverrideDialog({ rota, onClose }: { rota: RotaInfo; onClose: () => void }): ReactNode {
  const known = usePoll('recipients.list', useBusiness(), Infinity).data?.items.map(({ id }) => id);
  const { form, bind } = useForm({
    recipient: '',
    from: readingIn(rota.zone, brokerNow()),
    until: readingIn(rota.zone, brokerNow() + DAY),
  });
  async function save(): Promise<void> {
    await saveOverrides(rota, [...overridesOf(rota), { ...form, recipient: form.recipient.trim() }]);
    onClose();
  }
  return (
    <Dialog title={`Override ${rota.name}`} action="Save" onSubmit={save} onCancel={onClose}>
      <div className="form-grid">
        <TextField wide label="Who stands in" required suggestions={known} {...bind('recipient')} />
        <TextField label="From" hint={`In ${rota.zone}.`} type="datetime-local" required {...bind('from')} />
        <TextField label="Until" type="datetime-local" required {...bind('until')} />
      </div>
    </Dialog>
  );
}

export function RotaDetail({ rota, onEdit }: { rota: RotaInfo; onEdit: () => void }): ReactNode {
  const isAnalyst = useRole('analyst');
  const [overriding, setOverriding] = useState(false);
  const [url, setUrl] = useState<string>();
  const { name, zone, shifts } = rota;
  const overrides = overridesOf(rota);
  const during = ({ from, until }: { from: string; until: string }): ReactNode => (
    <span className="muted small">
      {formatIn(zone, from)} to {formatIn(zone, until)}
    </span>
  );
  async function link(revoke: boolean): Promise<void> {
    const text = 'Calendars that have the present link will no longer be updated.';
    if (revoke && !(await confirm({ title: 'Make a new link?', text, action: 'Make a new link' }))) return;
    setUrl((await change('rotas.link', { ...inBusiness(), name, revoke })).url);
  }
  return (
    <>
      {isAnalyst && (
        <div className="row">
          <Button icon={Pencil} onClick={onEdit}>
            Edit…
          </Button>
          <Button icon={UserPlus} onClick={() => setOverriding(true)}>
            Override…
          </Button>
          <Button icon={CalendarDays} onClick={() => void link(false).catch(showFailure('Cannot make a link'))}>
            Calendar
          </Button>
        </div>
      )}
      {url && (
        <Section title="Calendar feed">
          <p className="muted small">Subscribe to this in a calendar program. Whoever has it can read the rota.</p>
          <div className="row">
            <input className="grow mono" readOnly aria-label="Calendar link" value={url} />
            <CopyButton label="Copy the link" text={url} />
            <Button onClick={() => void link(true).catch(showFailure('Cannot make a link'))}>New link…</Button>
          </div>
        </Section>
      )}
      {overrides.length > 0 && (
        <Section title="Overrides">
          {overrides.map((override, index) => (
            <div key={index} className="row">
              <div className="grow">
                <div className="clip">{override.recipient}</div>
                {during(override)}
              </div>
              {isAnalyst && (
                <IconButton
                  icon={X}
                  label={`Remove the override by ${override.recipient}`}
                  onClick={() =>
                    void saveOverrides(rota, overrides.toSpliced(index, 1)).catch(showFailure('Cannot remove it'))
                  }
                />
              )}
            </div>
          ))}
        </Section>
      )}
      <Section title={`Shifts, in ${zone}`}>
        {!shifts.length && <p className="muted">Nobody is left in this rota.</p>}
        {shifts.map((shift, index) => (
          <div key={shift.from}>
            <div className="row">
              <span className="clip">{shift.recipient}</span>
              {index === 0 && rota.onCall !== null && <Badge tone="good">on call</Badge>}
              {shift.override && <Badge>standing in</Badge>}
            </div>
            {during(shift)}
          </div>
        ))}
      </Section>
      {overriding && <OverrideDialog rota={rota} onClose={() => setOverriding(false)} />}
    </>
  );
}
