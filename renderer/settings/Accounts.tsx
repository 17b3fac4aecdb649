import { KeyRound, Pencil, UserPlus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { MIN_PASSWORD_LENGTH, ROLES, type AccountInfo, type Role } from '../../sdk/api/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { Badge, Button, IconButton, SelectField, TextField } from '../ui/controls.tsx';
import { DeleteButton } from '../ui/DeleteButton.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Listing } from '../ui/Listing.tsx';
import { Callout } from '../ui/states.tsx';
import { partsOf, useForm } from '../ui/use-form.ts';
import { TokensDialog } from './TokensDialog.tsx';

const MAY: Record<Role, string> = {
  operator: 'Watches and publishes, and manages clients and queues.',
  analyst: 'Also changes subscriptions, types and tables.',
  admin: 'Also changes services, settings and accounts.',
};
const RIGHTS_HINT = 'A topic filter on each line. One that starts with ! takes its topics away.';

function AccountDialog({
  account,
  taken,
  onClose,
}: {
  account?: AccountInfo;
  taken: string[];
  onClose: () => void;
}): ReactNode {
  const { form, set, bind } = useForm({
    name: account?.name ?? '',
    role: account?.role ?? 'operator',
    password: '',
    publish: account?.publish.join('\n') ?? '#',
    subscribe: account?.subscribe.join('\n') ?? '#',
  });
  async function save(): Promise<void> {
    const name = form.name.trim();
    if (!account && taken.includes(name)) throw new Error(`There is an account ${name} already. Edit that one.`);
    const [publish, subscribe] = [partsOf(form.publish), partsOf(form.subscribe)];
    await change('accounts.put', { name, role: form.role, publish, subscribe, password: form.password || undefined });
    onClose();
  }
  return (
    <Dialog title={account ? `Edit ${account.name}` : 'New account'} action="Save" onSubmit={save} onCancel={onClose}>
      <div className="form-grid">
        <TextField label="Name" required disabled={account !== undefined} autoComplete="off" {...bind('name')} />
        <SelectField
          label="Role"
          hint={MAY[form.role]}
          options={ROLES}
          value={form.role}
          onChoose={(role) => set({ role })}
        />
        <TextField
          wide
          label="Password"
          hint={
            account?.hasPassword
              ? 'Leave it empty to keep the one it has.'
              : `At least ${MIN_PASSWORD_LENGTH} characters. Without one, only a token or a certificate gets in.`
          }
          type="password"
          autoComplete="new-password"
          {...bind('password')}
        />
        <TextField label="May publish on" hint={RIGHTS_HINT} className="mono" rows={3} {...bind('publish')} />
        <TextField label="May read" hint="# is every topic." className="mono" rows={3} {...bind('subscribe')} />
      </div>
      {!taken.length && <Callout tone="wait">Once there is an account, MQTT and STOMP clients need one too.</Callout>}
    </Dialog>
  );
}

export function Accounts(): ReactNode {
  const { data: accounts, error } = usePoll('accounts.list', {}, 5000);
  const [open, setOpen] = useState<{ dialog: 'account' | 'tokens'; name?: string }>();
  const account = accounts?.find(({ name }) => name === open?.name);
  const close = (): void => setOpen(undefined);
  return (
    <>
      <Listing
        title="Accounts"
        note="for people in the console, and for programs"
        className="tall"
        actions={
          <Button look="primary" icon={UserPlus} onClick={() => setOpen({ dialog: 'account' })}>
            New account…
          </Button>
        }
        items={accounts}
        error={error}
        none="There are none. Until there is one, the broker listens only on this computer, where MQTT and STOMP clients need no account."
        columns={[
          ['Name'],
          ['Role', 110],
          ['May publish on'],
          ['May read'],
          ['Password', 100],
          ['Tokens', 80],
          ['', 110],
        ]}
        row={(each) => (
          <tr key={each.name}>
            <td>
              <OwnerBadge kind="account" id={each.name} />

              <strong>{each.name}</strong>
            </td>
            <td>
              <Badge tone={each.role === 'admin' ? 'accent' : 'plain'}>{each.role}</Badge>
            </td>
            <td className="mono">{each.publish.join(', ')}</td>
            <td className="mono">{each.subscribe.join(', ')}</td>
            <td className="muted">{each.hasPassword ? 'set' : 'none'}</td>
            <td className="number">{each.tokens.length}</td>
            <td className="actions">
              <IconButton
                icon={Pencil}
                label={`Edit ${each.name}`}
                onClick={() => setOpen({ dialog: 'account', name: each.name })}
              />
              <IconButton
                icon={KeyRound}
                label={`Tokens of ${each.name}`}
                onClick={() => setOpen({ dialog: 'tokens', name: each.name })}
              />
              <DeleteButton
                name={each.name}
                loses="Its clients are disconnected, its tokens stop working, and the subscriptions that it saved are suspended."
                remove={() => change('accounts.delete', { name: each.name })}
              />
            </td>
          </tr>
        )}
      />
      {open?.dialog === 'account' && (
        <AccountDialog account={account} taken={accounts?.map(({ name }) => name) ?? []} onClose={close} />
      )}
      {open?.dialog === 'tokens' && account && <TokensDialog account={account} onClose={close} />}
    </>
  );
}
