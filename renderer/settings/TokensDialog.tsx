import { useState, type ReactNode } from 'react';
import type { AccountInfo } from '../../sdk/api/index.ts';
import { change } from '../connection/calls.ts';
import { confirm } from '../ui/confirm.ts';
import { Button, CopyButton, TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { formatDateTime } from '../ui/format.ts';
import { showFailure } from '../ui/toast.ts';

export function TokensDialog({
  account: { name, tokens },
  onClose,
}: {
  account: AccountInfo;
  onClose: () => void;
}): ReactNode {
  const [label, setLabel] = useState('');
  const [made, setMade] = useState<{ id: string; token: string }>();
  async function make(): Promise<void> {
    setMade(await change('tokens.create', { name, label }));
    setLabel('');
  }
  async function revoke(id: string): Promise<void> {
    const text = `It stops working, and all the clients of ${name} have to connect again.`;
    if (await confirm({ title: 'Revoke this token?', text, action: 'Revoke' }))
      await change('tokens.delete', { name, id });
  }
  return (
    <Dialog title={`Tokens of ${name}`} action="Make a token" dismissal="Close" onSubmit={make} onCancel={onClose}>
      <ul className="stack tight">
        {tokens.map(({ id, label: own, created }) => (
          <li key={id} className="stack tight">
            <div className="row">
              <strong className="clip">{own || id}</strong>
              <span className="muted small grow">{formatDateTime(created)}</span>
              <Button
                aria-label={`Revoke ${own || id}`}
                onClick={() => void revoke(id).catch(showFailure('Cannot revoke it'))}
              >
                Revoke
              </Button>
            </div>
            {made?.id === id && (
              <>
                <div className="row">
                  <output className="code mono grow" aria-label="The new token">
                    {made.token}
                  </output>
                  <CopyButton label="Copy the token" text={made.token} />
                </div>
                <p className="muted small">Copy it now. It is shown only this once.</p>
              </>
            )}
          </li>
        ))}
      </ul>
      {!tokens.length && (
        <p className="muted">It has none. A token serves for HTTP, and as a password for MQTT and STOMP.</p>
      )}
      <TextField label="What the new one is for" value={label} onText={setLabel} />
    </Dialog>
  );
}
