import type { ReactNode } from 'react';
import { showTopic } from '../sources/choices.ts';
import { TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { partsOf, useForm } from '../ui/use-form.ts';
import { BRIDGE as id, addFarEnd, filledIn } from './far-ends.ts';
import { NO_TLS, TlsFields } from './TlsFields.tsx';

interface Props {
  /** For an input that comes over MQTT: its topics, and what it sends back. The view then stays as it is. */
  preset?: { topics: string; out: string[] };
  onClose: () => void;
}

export function BridgeDialog({ preset, onClose }: Props): ReactNode {
  const { form, bind } = useForm({
    url: '',
    topics: preset?.topics ?? '#',
    localPrefix: '',
    username: '',
    password: '',
    ...NO_TLS,
  });
  async function connect(cancelled: AbortSignal): Promise<void> {
    const { url, topics, localPrefix: under, ...optional } = form;
    const localPrefix = under.trim().replace(/[^/]$/, '$&/');
    // Not persistent, so that trying it out leaves no queue filling up on someone's real broker.
    const added = { url, in: partsOf(topics, ','), out: preset?.out, localPrefix, persistent: false };
    await addFarEnd(id, { ...added, ...filledIn(optional) }, 'Bridged', cancelled);
    onClose();
    if (preset) return;
    showTopic(`${localPrefix}#`);
  }
  return (
    <Dialog title="Bridge an MQTT broker" action="Connect" undoable onSubmit={connect} onCancel={onClose}>
      <p className="muted">
        Tocsin subscribes like any client, and sends {preset ? `only ${preset.out.join(' and ')}` : 'nothing'}. The
        settings of {id} have the other direction.
      </p>
      <div className="form-grid">
        <TextField wide label="Address" placeholder="mqtt://example.com:1883" required {...bind('url')} />
        <TextField label="Topics" hint="With commas between. # is all." required {...bind('topics')} />
        {!preset && <TextField label="Put them under" placeholder="such as plant" {...bind('localPrefix')} />}
        <TextField label="Username" autoComplete="off" {...bind('username')} />
        <TextField label="Password" type="password" autoComplete="new-password" {...bind('password')} />
        <TlsFields url={form.url} bind={bind} />
      </div>
    </Dialog>
  );
}
