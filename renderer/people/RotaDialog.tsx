import type { ReactNode } from 'react';
import type { RotaInfo } from '../../broker/features/alerting/api/index.ts';
import type { Precondition } from '../../sdk/api/index.ts';
import { inBusiness } from '../business/business.tsx';
import { call, change } from '../connection/calls.ts';
import { brokerNow } from '../connection/connection.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { saveOrAsk } from '../ui/conflict.ts';
import { TextField } from '../ui/controls.tsx';
import { partsOf, useForm } from '../ui/use-form.ts';
import { readingIn } from './zone-times.ts';

/** Stands for the place of one who was removed. No recipient can have it as an id. */
const VACANT = '(vacant)';

interface Props {
  rota?: RotaInfo;
  onReload: (theirs: RotaInfo) => void;
  onClose: () => void;
}

export function RotaDialog({ rota, onReload, onClose }: Props): ReactNode {
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const { form, bind } = useForm({
    name: rota?.name ?? '',
    title: rota?.title ?? '',
    members: rota?.members.map((id) => id ?? VACANT).join('\n') ?? '',
    // It has begun, so that a new rota is not at first one with nobody on call.
    start: rota?.start ?? `${readingIn(here, brokerNow()).slice(0, 13)}:00`,
    every: rota?.every ?? '7d',
    zone: rota?.zone ?? here,
  });
  const name = form.name.trim();
  async function save(): Promise<void> {
    const members = partsOf(form.members, /[\s,;]+/).map((id) => (id === VACANT ? null : id));
    const send = (ifRevision: Precondition): Promise<unknown> =>
      change('rotas.put', { ...inBusiness(), ...form, name, zone: form.zone.trim(), members, ifRevision });
    const reload = async (): Promise<void> => onReload(await call('rotas.get', { ...inBusiness(), name }));
    if (await saveOrAsk({ what: `the rota ${name}`, opened: rota?.revision ?? null, send, reload })) onClose();
  }
  return (
    <Dialog title={rota ? `Edit ${rota.name}` : 'New rota'} action="Save" onSubmit={save} onCancel={onClose}>
      <div className="form-grid">
        <TextField
          label="Name"
          hint="What a subscription sends to."
          required
          disabled={rota !== undefined}
          {...bind('name')}
        />
        <TextField label="Title" {...bind('title')} />
        <TextField
          wide
          label="Members"
          hint="The ids of recipients, one to a line, in the order of their turns."
          rows={4}
          required
          {...bind('members')}
        />
        <TextField label="First turn begins" type="datetime-local" required {...bind('start')} />
        <TextField label="Time zone" suggestions={Intl.supportedValuesOf('timeZone')} required {...bind('zone')} />
        <TextField label="Hand over every" hint="Such as 12h, 1d or 7d." required {...bind('every')} />
      </div>
    </Dialog>
  );
}
