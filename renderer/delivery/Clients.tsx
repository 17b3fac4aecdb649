import { Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ClientInfo } from '../../broker/api/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { confirm } from '../ui/confirm.ts';
import { IconButton } from '../ui/controls.tsx';
import { formatDateTime } from '../ui/format.ts';
import { showFailure } from '../ui/toast.ts';
import { Count, Listing } from '../ui/Listing.tsx';

async function disconnect({ id, source }: ClientInfo): Promise<void> {
  const question = { title: `Disconnect ${source}?`, text: 'It is free to connect again.', action: 'Disconnect' };
  if (await confirm(question)) await change('clients.disconnect', { id });
}

export function Clients(): ReactNode {
  const { data: clients, error } = usePoll('clients.list', {});
  return (
    <Listing
      title="Clients"
      items={clients?.toSorted((a, b) => b.dropped - a.dropped)}
      error={error}
      none="No client is connected."
      columns={[
        ['Client'],
        ['User', 100],
        ['Address', 140],
        ['Subscribes to'],
        ['Published', 84],
        ['Dropped', 76],
        ['', 56],
      ]}
      row={(client) => (
        <tr key={client.id}>
          <td title={`${client.source}, over ${client.protocol} since ${formatDateTime(client.since)}`}>
            {client.source}
          </td>
          <td title={client.user}>{client.user}</td>
          <td className="muted number">{client.address}</td>
          <td title={client.interests.join('\n')}>{client.interests.join(', ')}</td>
          <Count value={client.published} />
          <Count value={client.dropped} loss />
          <td>
            <IconButton
              icon={Unplug}
              label={`Disconnect ${client.source}`}
              onClick={() => void disconnect(client).catch(showFailure(`Cannot disconnect ${client.source}`))}
            />
          </td>
        </tr>
      )}
    />
  );
}
