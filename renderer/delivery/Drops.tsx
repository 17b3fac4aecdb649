import type { ReactNode } from 'react';
import { usePoll } from '../connection/calls.ts';
import { Count, Listing } from '../ui/Listing.tsx';

/** The counters of what went well. Naming these, and not the others, means that a new kind of drop is never hidden. */
const THROUGHPUT = /^tocsin_(events|subscription_events|subscription_matches)_total$/;

export function Drops(): ReactNode {
  const { data: metrics, error } = usePoll('broker.metrics', {}, 2000);
  const drops = metrics
    ?.filter(({ type, name }) => type === 'counter' && !THROUGHPUT.test(name))
    .flatMap(({ name, summary, samples }) =>
      samples
        .filter(({ value }) => value > 0)
        .map(({ labels, value }) => ({ name, summary, value, where: Object.values(labels).join(' ') })),
    );
  return (
    <Listing
      title="Drops"
      items={drops}
      error={error}
      none="Nothing has been dropped or refused."
      columns={[['What'], ['Where', 160], ['Counter', 310], ['Count', 80]]}
      row={({ name, summary, where, value }) => (
        <tr key={`${name} ${where}`}>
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
