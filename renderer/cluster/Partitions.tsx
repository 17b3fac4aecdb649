import type { ReactNode } from 'react';
import type { ClusterStatus, PartitionInfo } from '../../sdk/api/index.ts';
import type { Tone } from '../ui/controls.tsx';
import { formatSpan } from '../ui/format.ts';
import { Count, Listing } from '../ui/Listing.tsx';
import { LagCell } from './LagCell.tsx';

const STATES: Record<PartitionInfo['state'], [string, Tone]> = {
  detecting: ['detecting', 'good'],
  'catching-up': ['catching up', 'wait'],
  waiting: ['waiting for a handover', 'wait'],
  silent: ['its node is silent', 'bad'],
  free: ['free', 'bad'],
};

export function Partitions({ cluster: { nodes, partitions, nats } }: { cluster: ClusterStatus }): ReactNode {
  const [well, unwell] = [true, false].map((wanted) =>
    partitions.filter(({ state }) => (state === 'detecting') === wanted),
  );
  return (
    <Listing
      title="Partitions"
      className="tall"
      note={nats.connected ? `${well!.length} of ${partitions.length} detecting` : 'as they were when NATS was lost'}
      items={nats.connected ? [...unwell!, ...well!] : partitions}
      none="There are none."
      columns={[['Number', 76], ['Node'], ['State', 140], ['Keys', 64], ['Lag', 150], ['Snapshot', 88]]}
      row={({ number, holder, state, keys, lag, snapshotAge }) => {
        const [words, tone] = nats.connected ? STATES[state] : ['unknown', 'plain'];
        return (
          <tr key={number}>
            <td className="number muted">{number}</td>
            <td>{nodes.find(({ id }) => id === holder)?.name ?? <span className="muted">–</span>}</td>
            <td>
              <span className="row">
                <span className="dot" data-tone={tone} />
                {words}
              </span>
            </td>
            {keys === undefined ? <td className="muted">–</td> : <Count value={keys} />}
            <LagCell lag={nats.connected ? lag : undefined} />
            <td className="number muted">{snapshotAge === undefined ? 'none yet' : formatSpan(snapshotAge)}</td>
          </tr>
        );
      }}
    />
  );
}
