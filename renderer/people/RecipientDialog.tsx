import { ArrowUp, Plus, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { RecipientChange, RecipientInfo } from '../../broker/features/alerting/api/index.ts';
import type { Recipient } from '../../sdk/api/index.ts';
import { call, change, usePoll } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { saveOrAsk } from '../ui/conflict.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { Button, Checkbox, IconButton, Section, SelectField, TextField } from '../ui/controls.tsx';
import { partsOf, useForm } from '../ui/use-form.ts';
import { inBusiness, useBusiness } from '../business/business.tsx';

const MAX_ADDRESSES = 10;
const EXAMPLES: Record<string, string> = {
  email: 'on-call@example.com',
  sms: '+12025550117',
  webhook: 'https://example.com/hook',
  ntfy: 'https://ntfy.example.com/topic',
  gateway: 'fax:+12025550117',
};

type Texts = Record<'id' | 'name' | 'zone' | 'from' | 'to' | 'groups', string>;
type Addresses = NonNullable<RecipientChange['addresses']>;

function AddressRows({
  addresses,
  onChange,
}: {
  addresses: Addresses;
  onChange: (addresses: Addresses) => void;
}): ReactNode {
  const isAdmin = useRole('admin');
  const channels =
    usePoll('channels.list', useBusiness(), Infinity).data?.filter(({ name }) => name !== 'desktop') ?? [];
  return (
    <Section title="Addresses, in order of preference">
      {addresses.map((address, index) => {
        const { channel, to, trusted } = address;
        // What was trusted or stopped was the old address.
        const set = (changes: Partial<Addresses[number]>): void =>
          onChange(addresses.with(index, { channel, to, ...changes }));
        return (
          <div key={index} className="address-row">
            <span className="muted number">{index + 1}</span>
            <select
              aria-label={`Channel ${index + 1}`}
              value={channel}
              onChange={({ target }) => set({ channel: target.value })}
            >
              {[...new Set([...channels.map(({ name }) => name), channel])].map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
            <input
              aria-label={`Address ${index + 1}`}
              placeholder={EXAMPLES[channel]}
              required
              spellCheck={false}
              value={to}
              onChange={({ target }) => set({ to: target.value })}
            />
            <span className="row">
              {isAdmin && to.includes('://') && (
                <Checkbox
                  label="May reach our network"
                  on={trusted ?? true}
                  onChange={(on) => set({ ...address, trusted: on })}
                />
              )}
              <IconButton
                icon={ArrowUp}
                label={`Prefer address ${index + 1}`}
                disabled={index === 0}
                onClick={() => onChange(addresses.toSpliced(index - 1, 2, address, addresses[index - 1]!))}
              />
              <IconButton
                icon={X}
                label={`Remove address ${index + 1}`}
                onClick={() => onChange(addresses.toSpliced(index, 1))}
              />
            </span>
          </div>
        );
      })}
      <div className="row">
        <Button
          icon={Plus}
          disabled={addresses.length >= MAX_ADDRESSES}
          onClick={() => onChange([...addresses, { channel: 'sms', to: '' }])}
        >
          Add an address
        </Button>
      </div>
    </Section>
  );
}

type Form = Texts & Pick<Recipient, 'use'> & { addresses: Addresses };

const formOf = (recipient: RecipientInfo | undefined): Form => ({
  id: recipient?.id ?? '',
  name: recipient?.name ?? '',
  // Without `stopped`, so that a STOP that is texted while this is open is not undone by it.
  addresses: recipient?.addresses.map(({ channel, to, trusted }) => ({ channel, to, trusted })) ?? [
    { channel: 'email', to: '' },
  ],
  use: recipient?.use ?? 'first',
  zone: recipient?.zone ?? '',
  from: recipient?.quiet?.from ?? '',
  to: recipient?.quiet?.to ?? '',
  groups: recipient?.groups.join(', ') ?? '',
});

const linesOf = ({ addresses, ...texts }: Form): string =>
  [
    ...Object.entries(texts).flatMap(([name, text]) => (text ? `${name}: ${text}` : [])),
    ...addresses.map(({ channel, to }) => `${channel}: ${to}`),
  ].join('\n');

interface Props {
  recipient: RecipientInfo | undefined;
  onReload: (theirs: RecipientInfo) => void;
  onSaved: (id: string) => void;
  onClose: () => void;
}

export function RecipientDialog({ recipient, onReload, onSaved, onClose }: Props): ReactNode {
  const known = usePoll('groups.list', useBusiness(), Infinity).data?.items.map(({ name }) => name);
  const { form, set, bind } = useForm(formOf(recipient));
  // After a merge, the edits go on from the other's change.
  const [base, setBase] = useState(recipient);
  async function save(): Promise<void> {
    const { name, addresses, use, zone, from, to, groups } = form;
    const which = { ...inBusiness(), id: form.id.trim() };
    const details = { name, addresses, use, zone: zone.trim() || null, quiet: from ? { from, to } : null };
    const saved = await saveOrAsk({
      what: `the recipient ${which.id}`,
      opened: base?.revision ?? null,
      send: (ifRevision) =>
        change('recipients.put', { ...which, ...details, groups: partsOf(groups, ','), ifRevision }),
      reload: async () => onReload(await call('recipients.get', which)),
      async compare() {
        const [theirs, { merge }] = await Promise.all([call('recipients.get', which), import('../ui/merge.ts')]);
        const listed = (each: Form): Omit<Form, 'groups'> & { groups: string[] } => ({
          ...each,
          groups: partsOf(each.groups, ','),
        });
        const { merged, clashes } = merge(
          listed(formOf(base)),
          listed(form),
          listed(formOf(theirs)),
          ({ channel }) => channel,
        );
        return {
          ...{ before: linesOf(formOf(base)), after: linesOf(formOf(theirs)), clashes: clashes.map(([name]) => name!) },
          merge: () => (set({ ...merged, groups: merged.groups.join(', ') }), setBase(theirs)),
        };
      },
    });
    if (!saved) return;
    onSaved(which.id);
    onClose();
  }
  return (
    <Dialog
      wide
      title={recipient ? `Edit ${recipient.id}` : 'New recipient'}
      action="Save"
      onSubmit={save}
      onCancel={onClose}
    >
      <div className="form-grid">
        <TextField
          label="Id"
          hint="What a subscription sends to."
          required
          disabled={recipient !== undefined}
          {...bind('id')}
        />
        <TextField label="Name" {...bind('name')} />
        <TextField
          label="Groups"
          hint="With commas between. A new name makes a group."
          suggestions={known}
          {...bind('groups')}
        />
      </div>
      <AddressRows addresses={form.addresses} onChange={(addresses) => set({ addresses })} />
      <div className="form-grid">
        <SelectField
          label="Send to"
          options={{ first: 'The first address that works', all: 'All addresses at once' }}
          value={form.use}
          onChoose={(use) => set({ use })}
        />
        <TextField
          label="Time zone"
          placeholder="The business's"
          suggestions={Intl.supportedValuesOf('timeZone')}
          {...bind('zone')}
        />
        <div className="row">
          <TextField label="Quiet from" type="time" required={form.to !== ''} {...bind('from')} />
          <TextField label="Until" type="time" required={form.from !== ''} {...bind('to')} />
        </div>
      </div>
    </Dialog>
  );
}
