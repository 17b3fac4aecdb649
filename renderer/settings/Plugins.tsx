import { PackagePlus, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { PluginInfo } from '../../sdk/api/index.ts';
import { hrefOf } from '../navigation/route.ts';
import { call, change, usePoll } from '../connection/calls.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { LoadPluginDialog } from '../services/LoadPluginDialog.tsx';
import { confirm } from '../ui/confirm.ts';
import { Button, IconButton } from '../ui/controls.tsx';
import { Listing } from '../ui/Listing.tsx';
import { showFailure } from '../ui/toast.ts';

async function remove({ name, services }: PluginInfo): Promise<void> {
  const impacts = await Promise.all(services.map((id) => call('services.impact', { id })));
  const items = [...new Set(impacts.flatMap((impact) => [...impact.subscriptions, ...impact.services]))].filter(
    (id) => !services.includes(id),
  );
  const text = items.length ? 'These need it, and would stop working:' : 'Nothing that runs needs it.';
  if (await confirm({ title: `Remove ${name}?`, text, items, action: 'Remove' }))
    await change('plugins.remove', { name, force: true });
}

export function Plugins(): ReactNode {
  const { data: plugins, error } = usePoll('plugins.list', {}, 3000);
  const [loading, setLoading] = useState(false);
  return (
    <>
      <Listing
        title="Plug-ins"
        note="packages of meta-services"
        className="tall"
        actions={
          <Button look="primary" icon={PackagePlus} onClick={() => setLoading(true)}>
            Load a plug-in…
          </Button>
        }
        items={plugins}
        error={error}
        none="None is loaded. A plug-in can bring an operator, a channel, a protocol or any other kind of service."
        columns={[['Package', 280], ['Version', 110], ['Services'], ['', 56]]}
        row={(plugin) => (
          <tr key={plugin.name}>
            <td>
              <OwnerBadge kind="plugin" id={plugin.name} />

              <strong>{plugin.name}</strong>
            </td>
            <td className="number">{plugin.version}</td>
            <td title={plugin.error}>
              {plugin.error && <span className="loss">{plugin.error} </span>}
              {plugin.services.map((id) => (
                <a key={id} className="link" href={hrefOf('services', id)}>
                  {id}&emsp;
                </a>
              ))}
            </td>
            <td className="actions">
              <IconButton
                icon={Trash2}
                label={`Remove ${plugin.name}`}
                onClick={() => void remove(plugin).catch(showFailure(`Cannot remove ${plugin.name}`))}
              />
            </td>
          </tr>
        )}
      />
      {loading && <LoadPluginDialog onClose={() => setLoading(false)} />}
    </>
  );
}
