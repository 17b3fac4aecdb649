import { Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ClientInfo } from '../../sdk/api/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { useSearch } from '../navigation/route.ts';
import { confirm } from '../ui/confirm.ts';
import { IconButton, SearchBox } from '../ui/controls.tsx';
import { formatDateTime } from '../ui/format.ts';
import { showFailure } from '../ui/toast.ts';
import { Count, Listing } from '../ui/Listing.tsx';

async function disconnect({ id, source }: ClientInfo): Promise<void> {
  const question = { title: `Disconnect ${source}?`, text: 'It is free to connect again.', action: 'Disconnect' };
  if (await confirm(question)) await change('clients.disconnect', { id });
}

export function Clients(): ReactNode {
  const { data: clients, error } = usePoll('clients.list', {}, 2000);
  const [search, setSearch] = useSearch();
  const found = clients?.filter(({ source, user, node, address, interests }) =>
    [source, user, node, address, ...interests].join(' ').toLowerCase().includes(search.trim().toLowerCase()),
  );
  const hasNodes = clients?.some(({ node }) => node !== undefined);
  return (
    <Listing
      title="Clients"
      actions={<SearchBox label="Search clients" value={search} onText={setSearch} />}
      items={found?.sort((a, b) => b.dropped - a.dropped)}
      error={error}
      none={search ? 'No client has that in its name, user, address or topics.' : 'No client is connected.'}
      columns={[
        ['Client'],
        ['User', 100],
        ...(hasNodes ? [['Node', 100] satisfies [string, number]] : []),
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
          {hasNodes && <td title={client.node}>{client.node}</td>}
          <td className="muted number">{client.address}</td>
          <td title={client.interests.join('\n')}>{client.interests.join(', ')}</td>
          <Count value={client.published} />
          <Count value={client.dropped} loss />
          <td className="actions">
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
