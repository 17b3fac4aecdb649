import type { ReactNode } from 'react';
import { plural } from '../../engine/language/index.ts';
import type { ClusterNode, ClusterStatus, NodeFigures } from '../../sdk/api/index.ts';
import { brokerNow } from '../connection/connection.ts';
import { Badge, type Tone } from '../ui/controls.tsx';
import { formatAgo, formatBytes, formatDateTime, formatRate } from '../ui/format.ts';
import { Count, Listing } from '../ui/Listing.tsx';
import { LagCell } from './LagCell.tsx';

const TONES: Record<ClusterNode['state'], Tone> = {
  starting: 'wait',
  ready: 'good',
  leaving: 'wait',
  silent: 'bad',
  lost: 'bad',
};

function FigureCells({ clients, published, matches, cpu, memory, lag }: NodeFigures): ReactNode {
  return (
    <>
      <Count value={clients} />
      <td className="number">{formatRate(published)}</td>
      <td className="number">{formatRate(matches)}</td>
      <td className="number">{Math.round(cpu * 100)}%</td>
      <td className="number">{formatBytes(memory)}</td>
      <LagCell lag={lag} />
    </>
  );
}

export function Nodes({ cluster }: { cluster: ClusterStatus }): ReactNode {
  const { name, self, nodes, partitions, shards, nats } = cluster;
  const ready = nodes.filter(({ state }) => state === 'ready').length;
  return (
    <Listing
      title="Nodes"
      note={
        nats.connected
          ? `${ready} of ${nodes.length} ready, in the cluster “${name}”`
          : 'as they were when NATS was lost'
      }
      items={nodes}
      none="None has joined."
      columns={[
        ['Node'],
        ['State', 84],
        ['Holds', 104],
        ['Clients', 72],
        ['Published', 88],
        ['Matches', 84],
        ['CPU', 62],
        ['Memory', 86],
        ['Delivery lag', 140],
      ]}
      row={({ id, name, role, state, since, figures }) => {
        const ports = Object.entries(figures?.ports ?? {})
          .map((pair) => pair.join('\u00a0'))
          .sort();
        const details = figures
          ? [`v${figures.version} on ${figures.host}`, ...ports].join(' · ')
          : `${state === 'lost' ? 'Lost' : 'Joined'} ${formatAgo(since, brokerNow())}`;
        return (
          <tr key={id}>
            <td className="wrap">
              <div className="row">
                <strong className="clip" title={name}>
                  {name}
                </strong>
                {role === 'steward' && (
                  <Badge tone="accent" title="It makes changes, and runs collectors, links and channels">
                    steward
                  </Badge>
                )}
                {id === self && <Badge>this node</Badge>}
              </div>
              <div className="muted small">{details}</div>
            </td>
            <td title={`${state === 'lost' ? 'Lost' : 'Joined'} ${formatDateTime(since)}`}>
              {nats.connected ? (
                <Badge tone={TONES[state]}>{state}</Badge>
              ) : (
                <Badge tone={id === self ? 'bad' : 'plain'}>{id === self ? 'cut off' : 'unknown'}</Badge>
              )}
            </td>
            <td>
              <div>{plural(partitions.filter(({ holder }) => holder === id).length, 'partition')}</div>
              <div>{plural(shards.filter(({ holder }) => holder === id).length, 'shard')}</div>
            </td>
            {figures ? (
              <FigureCells {...figures} />
            ) : (
              <td className="muted" colSpan={6}>
                –
              </td>
            )}
          </tr>
        );
      }}
    />
  );
}
