import { useState, type ReactNode } from 'react';
import type { HookInfo, HookKind } from '../../broker/features/hooks/api.ts';
import { HIDDEN_PREFIX } from '../../sdk/api/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { useOrigin } from '../connection/origin.ts';
import { dependantsOf } from '../dependants/dependants.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { CopyButton, SelectField, TextField } from '../ui/controls.tsx';
import { DeleteButton } from '../ui/DeleteButton.tsx';
import { Card, Listing } from '../ui/Listing.tsx';
import { useForm } from '../ui/use-form.ts';
import { InputPage, SetUp, Snippet } from './parts.tsx';

/** Each kind's name, and where its sender takes the address and the secret. */
const SENDERS: Record<HookKind, [name: string, how: string]> = {
  plain: ['Any program', 'Post to the address, with the header Authorization: Bearer and the secret.'],
  github: [
    'GitHub',
    "In the repository's Settings, Webhooks: the address is the Payload URL, and the secret its Secret.",
  ],
  stripe: ['Stripe', "It is the endpoint's URL in Stripe's webhooks."],
  standard: ['Standard Webhooks, Svix', 'Give the sender the address. It signs with the secret.'],
  alertmanager: [
    'Alertmanager',
    'In webhook_configs: the address is url, and the secret http_config.authorization.credentials.',
  ],
  grafana: [
    'Grafana',
    "In a Webhook contact point: the address is the URL, and the secret the Authorization header's credentials.",
  ],
  cloudevents: ['CloudEvents', 'Subscribe the address, with the secret as its bearer token.'],
};
const KINDS = Object.fromEntries(Object.entries(SENDERS).map(([kind, [name]]) => [kind, name]));
const EMPTY = { name: '', kind: 'plain' as HookKind, topic: '', secret: '' };

export function Webhooks(): ReactNode {
  const { data: hooks, error } = usePoll('hooks.list', {}, 5000);
  const { origin } = useOrigin();
  const { form, set, bind } = useForm(EMPTY);
  const [made, setMade] = useState<HookInfo>();
  const usualTopic = `hooks/${form.name || 'NAME'}`;
  async function add(): Promise<void> {
    const { name, kind, topic, secret } = form;
    if (hooks?.some((hook) => hook.name === name))
      throw new Error(`There is a hook ${name} already. Choose another name.`);
    setMade(await change('hooks.put', { name, kind, topic: topic || usualTopic, secret: secret || undefined }));
    set(EMPTY);
  }
  return (
    <InputPage
      topics={hooks?.map(({ topic }) => topic) ?? []}
      source="hook:"
      idle={hooks?.length ? undefined : 'Add a hook first.'}
    >
      <SetUp
        title="Add a hook"
        action="Add the hook"
        onSubmit={add}
        text="A hook is an address with a secret of its own. Its sender needs no token."
      >
        <div className="form-grid">
          <TextField label="Name" placeholder="such as deploys" required {...bind('name')} />
          <SelectField<HookKind> label="Sender" options={KINDS} value={form.kind} onChoose={(kind) => set({ kind })} />
          <TextField label="Topic" placeholder={usualTopic} {...bind('topic')} />
          <TextField
            {...{ label: 'Secret', type: 'password', autoComplete: 'new-password', required: form.kind === 'stripe' }}
            placeholder={form.kind === 'stripe' ? 'The one that Stripe shows' : 'Tocsin makes one'}
            {...bind('secret')}
          />
        </div>
      </SetUp>
      {made && hooks?.some(({ name }) => name === made.name) && (
        <Card title="Send to it">
          <div className="stack padded">
            <p className="muted">{SENDERS[made.kind][1]}</p>
            <Snippet title="Address" text={origin + made.path} />
            {!made.secret.startsWith(HIDDEN_PREFIX) && <Snippet title="Secret, shown only now" text={made.secret} />}
          </div>
        </Card>
      )}
      <Listing
        {...{ title: 'Hooks', items: hooks, error, none: 'There are none yet.' }}
        columns={[['Name'], ['Sender'], ['Topic'], ['', 76]]}
        row={({ name, kind, topic, path }) => (
          <tr key={name}>
            <td title={name}>
              <OwnerBadge kind="hook" id={name} />
              {name}
            </td>
            <td>{KINDS[kind]}</td>
            <td title={topic}>{topic}</td>
            <td className="actions">
              <CopyButton label={`Copy the address of ${name}`} text={origin + path} />
              <DeleteButton
                name={name}
                loses="Its address and its secret stop working."
                dependants={() => dependantsOf(`hook:${name}`)}
                remove={() => change('hooks.delete', { name })}
              />
            </td>
          </tr>
        )}
      />
    </InputPage>
  );
}
