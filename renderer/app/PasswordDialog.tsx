import type { ReactNode } from 'react';
import { create } from 'zustand';
import { MIN_PASSWORD_LENGTH } from '../../sdk/api/index.ts';
import { changePassword, useConnection } from '../connection/connection.ts';
import { TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { useForm } from '../ui/use-form.ts';
import { toast } from '../ui/toast.ts';

const useOpen = create(() => false);
const close = (): void => useOpen.setState(false);
export const openPasswordDialog = (): void => useOpen.setState(true);

function PasswordForm(): ReactNode {
  const name = useConnection(({ principal }) => principal?.name);
  const { form, bind } = useForm({ currentPassword: '', password: '', again: '' });
  async function save(): Promise<void> {
    if (form.password !== form.again) throw new Error('The two new passwords differ. Type them again.');
    await changePassword(form.currentPassword, form.password);
    close();
    toast({ kind: 'done', title: 'Your password is changed' });
  }
  const secret = { type: 'password', required: true };
  return (
    <Dialog title={`Change the password of ${name}`} action="Change password" onSubmit={save} onCancel={close}>
      <TextField label="Current password" autoComplete="current-password" {...secret} {...bind('currentPassword')} />
      <TextField
        label="New password"
        hint={`At least ${MIN_PASSWORD_LENGTH} characters, of any kind. A few unrelated words do well.`}
        autoComplete="new-password"
        {...secret}
        {...bind('password')}
      />
      <TextField label="New password again" autoComplete="new-password" {...secret} {...bind('again')} />
      <p className="muted">The account is signed out everywhere else, and its clients are disconnected.</p>
    </Dialog>
  );
}

export function PasswordDialog(): ReactNode {
  return useOpen() && <PasswordForm />;
}
