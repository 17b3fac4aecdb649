import type { ReactNode } from 'react';
import { usePoll } from '../connection/calls.ts';
import { placeOfLink } from '../network/places.ts';
import { Badge } from '../ui/controls.tsx';
import { DeleteButton } from '../ui/DeleteButton.tsx';
import { Listing } from '../ui/Listing.tsx';
import { InputPage } from './parts.tsx';
import { ServiceForm, useEntries, useService } from './ServiceForm.tsx';

const id = 'link.kafka';
const LABELS = {
  ...{ servers: 'Servers', in: 'Topics', group: 'Group', from: 'Begin with' },
  ...{ username: 'Username', password: 'Password', mechanism: 'Mechanism', tls: 'TLS' },
};

export function Kafka(): ReactNode {
  const service = useService(id);
  const { entries, remove } = useEntries<{ name?: string; servers: string[] }>(id, 'clusters');
  const links = usePoll('links.list', {}).data?.filter((link) => link.service === id);
  return (
    <InputPage topics={['kafka/#']} source="kafka:" idle={entries?.length ? undefined : 'Add a cluster first.'}>
      {entries?.length !== 0 && (
        <Listing
          {...{ title: 'Clusters', items: entries, none: '' }}
          columns={[['Name', 150], ['State', 104], ['Note'], ['', 48]]}
          row={({ servers, name = servers[0]! }, index) => {
            const link = links?.find((each) => each.name === name);
            const place = link && placeOfLink(link);
            return (
              <tr key={name}>
                <td title={name}>{name}</td>
                <td>
                  <Badge tone={place?.tone}>{place?.state ?? 'stopped'}</Badge>
                </td>
                <td className="wrap">{place?.note}</td>
                <td className="actions">
                  <DeleteButton
                    name={name}
                    loses="Nothing more is consumed or produced."
                    remove={() => remove(index)}
                  />
                </td>
              </tr>
            );
          }}
        />
      )}
      <ServiceForm
        {...{ id, service, list: 'clusters', labels: LABELS, title: 'Consume from Kafka', action: 'Add the cluster' }}
        text="Each record becomes an event. Producing and certificates are among the other settings."
      />
    </InputPage>
  );
}
