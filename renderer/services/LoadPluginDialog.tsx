import { useState, type ReactNode } from 'react';
import { listWords } from '../../engine/language/index.ts';
import { navigateLater } from '../navigation/route.ts';
import { change } from '../connection/calls.ts';
import { useConnection } from '../connection/connection.ts';
import { desktop } from '../connection/transports.ts';
import { Button, TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Callout } from '../ui/states.tsx';
import { toast } from '../ui/toast.ts';

export function LoadPluginDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [path, setPath] = useState('');
  const isLocal = useConnection(({ remote }) => desktop !== undefined && !remote);
  const browse = (kind: 'folder' | 'file'): void =>
    void desktop!.choosePath(kind).then((chosen) => chosen && setPath(chosen));
  async function load(): Promise<void> {
    const goOn = navigateLater();
    const { name, version, services } = await change('plugins.load', { path: path.trim() });
    toast({ kind: 'done', title: `Loaded ${name} ${version}`, text: `It brings ${listWords(services, 'and')}.` });
    onClose();
    goOn('services', ...services.slice(0, 1));
  }
  const extra = isLocal && (
    <>
      <Button onClick={() => browse('folder')}>Choose a folder…</Button>
      <Button onClick={() => browse('file')}>A tarball…</Button>
    </>
  );
  return (
    <Dialog title="Load a plug-in" action="Load" extra={extra} onSubmit={load} onCancel={onClose}>
      <TextField
        label="Path"
        hint="A package's folder or npm tarball, on the computer of the broker or node that you are connected to. A newer version takes the place of the old."
        className="mono"
        required
        value={path}
        onText={setPath}
      />
      <Callout tone="wait">
        A plug-in runs inside the broker, and can do all that the broker can. Load only what you trust.
      </Callout>
    </Dialog>
  );
}
