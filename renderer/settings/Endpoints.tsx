import { Pencil, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { EndpointInfo } from '../../broker/features/alerting/api/index.ts';
import { HIDDEN_PREFIX } from '../../sdk/api/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { dependantsOf } from '../dependants/dependants.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { Button, IconButton, TextField } from '../ui/controls.tsx';
import { DeleteButton } from '../ui/DeleteButton.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Listing } from '../ui/Listing.tsx';
import { partsOf, useForm } from '../ui/use-form.ts';

const HIDDEN = HIDDEN_PREFIX.trim();
const shown = (value: string): string => (value.startsWith(HIDDEN_PREFIX) ? HIDDEN : value);

function readHeaders(text: string, old: EndpointInfo['headers'] = {}): EndpointInfo['headers'] {
  const headers = partsOf(text).map((line, index): [string, string] => {
    const [, name, value] = /^([^:]*?)\s*:\s*(.*)$/.exec(line) ?? [];
    if (!name || value === undefined) throw new Error(`Header ${index + 1} has no name and colon. Write Name: value.`);
    if (value === HIDDEN && !Object.hasOwn(old, name)) throw new Error(`${name} has no value to keep. Type one.`);
    return [name, value === HIDDEN ? old[name]! : value];
  });
  return Object.fromEntries(headers);
}

function EndpointDialog({
  endpoint,
  taken,
  onClose,
}: {
  endpoint?: EndpointInfo;
  taken: string[];
  onClose: () => void;
}): ReactNode {
  const { form, bind } = useForm({
    name: endpoint?.name ?? '',
    url: shown(endpoint?.url ?? ''),
    headers: Object.entries(endpoint?.headers ?? {})
      .map(([name, value]) => `${name}: ${shown(value)}`)
      .join('\n'),
  });
  async function save(): Promise<void> {
    const name = form.name.trim();
    if (!endpoint && taken.includes(name)) throw new Error(`There is an endpoint ${name} already. Edit that one.`);
    const url = endpoint && form.url === HIDDEN ? endpoint.url : form.url.trim();
    await change('endpoints.put', { name, url, headers: readHeaders(form.headers, endpoint?.headers) });
    onClose();
  }
  return (
    <Dialog
      title={endpoint ? `Edit ${endpoint.name}` : 'New endpoint'}
      action="Save"
      onSubmit={save}
      onCancel={onClose}
    >
      <div className="form-grid">
        <TextField wide label="Name" required disabled={endpoint !== undefined} autoComplete="off" {...bind('name')} />
        <TextField
          wide
          label="Address"
          hint="Any analyst can call any path under it."
          placeholder="https://events.pagerduty.com"
          className="mono"
          required
          autoComplete="off"
          {...bind('url')}
        />
        <TextField
          wide
          label="Secret headers"
          hint={`Name: value on each line. A value is never shown again; leave ${HIDDEN} to keep it.`}
          className="mono"
          rows={3}
          {...bind('headers')}
        />
      </div>
    </Dialog>
  );
}

export function Endpoints(): ReactNode {
  const { data: endpoints, error } = usePoll('endpoints.list', {}, 5000);
  const [open, setOpen] = useState<{ endpoint?: EndpointInfo }>();
  return (
    <>
      <Listing
        title="Endpoints"
        note="where a subscription's calls go"
        className="tall"
        actions={
          <Button look="primary" icon={Plus} onClick={() => setOpen({})}>
            New endpoint…
          </Button>
        }
        items={endpoints}
        error={error}
        none="There are none. An endpoint is the address of an HTTP API, such as PagerDuty's, with the secret headers that it needs."
        columns={[['Name', 200], ['Address'], ['Secret headers'], ['', 84]]}
        row={(each) => (
          <tr key={each.name}>
            <td>
              <OwnerBadge kind="endpoint" id={each.name} />

              <strong>{each.name}</strong>
            </td>
            <td className="mono">{shown(each.url)}</td>
            <td className="mono">{Object.keys(each.headers).join(', ')}</td>
            <td className="actions">
              <IconButton icon={Pencil} label={`Edit ${each.name}`} onClick={() => setOpen({ endpoint: each })} />
              <DeleteButton
                name={each.name}
                loses="Its headers are erased, and the calls that still wait for it fail. It cannot be deleted while a subscription calls it."
                dependants={() => dependantsOf(`endpoint:${each.name}`)}
                remove={() => change('endpoints.delete', { name: each.name })}
              />
            </td>
          </tr>
        )}
      />
      {open && (
        <EndpointDialog {...open} taken={endpoints?.map(({ name }) => name) ?? []} onClose={() => setOpen(undefined)} />
      )}
    </>
  );
}
