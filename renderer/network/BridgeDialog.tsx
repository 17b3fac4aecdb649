import type { ReactNode } from 'react';
import { navigate } from '../app/route.ts';
import { call, change } from '../connection/calls.ts';
import { showTopic } from '../sources/choices.ts';
import { TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { toast } from '../ui/toast.ts';
import { partsOf, useForm } from '../ui/use-form.ts';
import type { LinkInfo } from './places.ts';

const id = 'link.mqtt-bridge';
/** A broker that speaks only MQTT 3.1.1 refuses the first attempt, so a line that is down gets this long to come up. */
const SECOND_CHANCE = 1500;
const PATIENCE = 12_000;
const LOOK_EVERY = 150;

/** How the bridge that was added last is doing, once that is known. */
async function outcome(): Promise<LinkInfo> {
  for (let [began, downSince] = [performance.now(), Infinity]; ;) {
    const link = (await call('links.list', {})).findLast(({ service }) => service === id)!;
    const now = performance.now();
    if (link.state === 'down') downSince = Math.min(downSince, now);
    if (link.state === 'up' || now - downSince > SECOND_CHANCE || now - began > PATIENCE) return link;
    await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY));
  }
}

export function BridgeDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { form, bind } = useForm({ url: '', topics: '#', localPrefix: '', username: '', password: '' });
  async function connect(): Promise<void> {
    const { url, topics, localPrefix, username, password } = form;
    const { values } = await call('settings.get', { id });
    const others = (values.brokers ?? []) as unknown[];
    // Not persistent, so that trying it out leaves no queue filling up on someone's real broker.
    const added = {
      url,
      in: partsOf(topics, ','),
      localPrefix,
      persistent: false,
      ...(username && { username }),
      ...(password && { password }),
    };
    await change('settings.put', { id, values: { ...values, brokers: [...others, added] } });
    await change('services.start', { id });
    const { state, error, name } = await outcome();
    if (state !== 'up') {
      await change('settings.put', { id, values });
      throw new Error(`${name} cannot be bridged: ${error ?? 'it does not answer.'}`);
    }
    toast({ kind: 'done', title: `Bridged ${name}` });
    onClose();
    if (localPrefix.endsWith('/')) showTopic(`${localPrefix}#`);
    else navigate('sources');
  }
  return (
    <Dialog title="Bridge an MQTT broker" action="Connect" onSubmit={connect} onCancel={onClose}>
      <p className="muted">
        Tocsin subscribes like any client, and sends nothing. The settings of {id} have the other direction.
      </p>
      <div className="form-grid">
        <TextField wide label="Address" placeholder="mqtt://example.com:1883" required {...bind('url')} />
        <TextField label="Topics" hint="With commas between. # is all." required {...bind('topics')} />
        <TextField label="Put them under" placeholder="such as plant/" {...bind('localPrefix')} />
        <TextField label="Username" autoComplete="off" {...bind('username')} />
        <TextField label="Password" type="password" autoComplete="new-password" {...bind('password')} />
      </div>
    </Dialog>
  );
}
