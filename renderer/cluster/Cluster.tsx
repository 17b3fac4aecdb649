import './cluster.css';
import { Boxes } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ClusterStatus, NatsInfo } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { Badge, CopyButton, Facts, Section } from '../ui/controls.tsx';
import { formatBytes, formatCount } from '../ui/format.ts';
import { Card } from '../ui/Listing.tsx';
import { Callout, Empty, Pending } from '../ui/states.tsx';
import { faultsOf } from './faults.ts';
import { Nodes } from './Nodes.tsx';
import { Partitions } from './Partitions.tsx';

const COPY_TONES = { current: 'good', behind: 'wait', offline: 'bad' } as const;

const STEPS = [
  ['Start NATS, with JetStream', 'nats-server --jetstream --addr 127.0.0.1 --store_dir nats'],
  ['Stop this broker, and move its data in. Skip this to start empty', 'tocsin move --cluster nats://127.0.0.1:4222'],
  [
    'Start a node. Each further one needs its own data folder and ports',
    'tocsin serve --cluster nats://127.0.0.1:4222',
  ],
] as const;

function NoCluster(): ReactNode {
  return (
    <Empty icon={Boxes} title="This broker runs alone">
      <p>When one computer is not enough, several brokers can act as one, and take over from each other.</p>
      <ol className="cluster-steps">
        {STEPS.map(([text, command]) => (
          <li key={command}>
            {text}
            <div className="row">
              <pre className="code grow">{command}</pre>
              <CopyButton label={`Copy ${command}`} text={command} />
            </div>
          </li>
        ))}
      </ol>
      <p className="small">
        For nodes on several computers, see <code>docs/admin.md</code>.
      </p>
    </Empty>
  );
}

function Nats({ connected, version, servers, stream }: NatsInfo): ReactNode {
  const state = <Badge tone={connected ? 'good' : 'bad'}>{connected ? 'connected' : 'unreachable'}</Badge>;
  return (
    <Card title="NATS" note={version} actions={state} className="tall">
      <div className="scroll padded stack" tabIndex={0}>
        <Facts
          facts={[
            ['Stream', stream?.name],
            ['Size', stream && formatBytes(stream.bytes)],
            ['Entries', stream && formatCount(stream.entries)],
            ['Servers', servers.toSorted().map((address) => <div key={address}>{address}</div>)],
          ]}
        />
        {stream && (
          <Section title={plural(stream.copies.length, 'copy', 'copies')}>
            {stream.copies.map(({ server, state }) => (
              <div key={server} className="row">
                <span className="grow clip" title={server}>
                  {server}
                </span>
                {server === stream.leader && <Badge tone="accent">leader</Badge>}
                <Badge tone={COPY_TONES[state]}>{state}</Badge>
              </div>
            ))}
            {stream.copies.length === 1 && (
              <p className="muted small">While this one server is down, so is the cluster. With three, one may fail.</p>
            )}
          </Section>
        )}
      </div>
    </Card>
  );
}

function Status({ cluster }: { cluster: ClusterStatus }): ReactNode {
  return (
    <div className="cards cluster">
      {faultsOf(cluster).map(({ kind, what, detail }, index) => (
        <Callout key={`${what} ${index}`} tone={kind === 'failing' ? 'bad' : 'wait'}>
          <strong>{what}.</strong> {detail}
        </Callout>
      ))}
      <Nodes cluster={cluster} />
      <div className="pair">
        <Partitions cluster={cluster} />
        <Nats {...cluster.nats} />
      </div>
    </div>
  );
}

export function Cluster(): ReactNode {
  const { data, error } = usePoll('cluster.status', {});
  if (!data) return <Pending what="the cluster" error={error} />;
  return data.cluster ? <Status cluster={data.cluster} /> : <NoCluster />;
}
