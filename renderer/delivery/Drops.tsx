import type { ReactNode } from 'react';
import { usePoll } from '../connection/calls.ts';
import { dropsOf } from '../overview/troubles.ts';
import { Count, Listing } from '../ui/Listing.tsx';

export function Drops(): ReactNode {
  const { data: metrics, error } = usePoll('broker.metrics', {}, 2000);
  return (
    <Listing
      title="Drops"
      note="since the broker started"
      items={metrics && dropsOf(metrics)}
      error={error}
      none="Nothing has been dropped or refused."
      columns={[['What'], ['Where', 160], ['Counter', 310], ['Count', 80]]}
      row={({ key, name, summary, where, value }) => (
        <tr key={key}>
          <td title={summary}>{summary}</td>
          <td title={where}>{where}</td>
          <td className="muted mono" title={name}>
            {name}
          </td>
          <Count value={value} loss />
        </tr>
      )}
    />
  );
}
