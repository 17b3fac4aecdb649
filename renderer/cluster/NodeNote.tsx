import { Boxes } from 'lucide-react';
import type { ReactNode } from 'react';
import { hrefOf } from '../navigation/route.ts';
import { usePoll } from '../connection/calls.ts';
import { faultsOf } from './faults.ts';

/** For the status bar: which node this is, and the worst that is wrong with its cluster. */
export function NodeNote(): ReactNode {
  const cluster = usePoll('cluster.status', {}, 3000).data?.cluster;
  const self = cluster?.nodes.find(({ id }) => id === cluster.self);
  if (!cluster || !self) return null;
  const [worst] = faultsOf(cluster);
  return (
    <a
      href={hrefOf('cluster')}
      title={worst?.what ?? 'The node that this console is connected to'}
      data-tone={worst ? (worst.kind === 'failing' ? 'bad' : 'wait') : 'plain'}
    >
      <Boxes />
      Node {self.name}
      {self.role === 'steward' && ', the steward'}
      {worst && ' · needs attention'}
    </a>
  );
}
