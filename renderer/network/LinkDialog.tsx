import type { ReactNode } from 'react';
import { TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { useForm } from '../ui/use-form.ts';
import { LINK as id, addFarEnd, filledIn } from './far-ends.ts';
import { NO_TLS, TlsFields } from './TlsFields.tsx';

export function LinkDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { form, bind } = useForm({ url: '', token: '', name: '', ...NO_TLS });
  async function link(cancelled: AbortSignal): Promise<void> {
    const { name, ...remote } = form;
    await addFarEnd(id, filledIn(remote), 'Linked', cancelled, filledIn({ name }));
    onClose();
  }
  return (
    <Dialog title="Link another Tocsin" action="Link" undoable onSubmit={link} onCancel={onClose}>
      <p className="muted">
        Events then cross both ways, when someone beyond wants them. Do this at one end only. The settings of {id} have
        the routing rules.
      </p>
      <div className="form-grid">
        <TextField
          label="Address"
          hint="Its native port."
          placeholder="tcp://example.com:4773"
          required
          {...bind('url')}
        />
        <TextField
          label="Token"
          hint="Of an admin there, or an account that may link."
          type="password"
          autoComplete="new-password"
          {...bind('token')}
        />
        <TextField label="This broker's name" hint="What the others call it. Empty keeps it." {...bind('name')} />
        <TlsFields url={form.url} bind={bind} />
      </div>
    </Dialog>
  );
}
