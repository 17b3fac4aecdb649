import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { ClusterStatus, Metric, SubscriptionInfo } from '../../sdk/api/index.ts';
import { hrefOf } from '../navigation/route.ts';
import { faultsOf } from '../cluster/faults.ts';
import { usePoll } from '../connection/calls.ts';
import { Badge, Button } from '../ui/controls.tsx';
import { Card } from '../ui/Listing.tsx';
import { Empty, Pending } from '../ui/states.tsx';
import { dropsOf, troublesOf } from './troubles.ts';

const MOST_SHOWN = 50;
const TONES = { failing: 'bad', dropping: 'wait', behind: 'wait' } as const;

const useSeen = create(
  persist<{ started?: string; seen: Record<string, number> }>(() => ({ seen: {} }), { name: 'tocsin.seen-drops' }),
);

export function Troubles({
  metrics,
  subscriptions,
  cluster,
}: {
  metrics?: Metric[];
  subscriptions?: SubscriptionInfo[];
  cluster?: ClusterStatus | null;
}): ReactNode {
  const { data: services, error } = usePoll('services.list', {}, 3000);
  const { data: queues } = usePoll('queues.list', {}, 3000);
  const { data: links } = usePoll('links.list', {}, 3000);
  const channels = usePoll('channels.list', {}, 3000).data ?? [];
  const retrying = usePoll('deliveries.list', { state: 'retrying', limit: 20 }, 3000).data?.items ?? [];
  const deadLetters = usePoll('inbox.count', {}, 3000).data?.dead ?? 0;
  const started = usePoll('broker.info', {}, Infinity).data?.started;
  const seen = useSeen((state) => (state.started === started ? state.seen : undefined)) ?? {};
  const drops = dropsOf(metrics ?? []);
  const own =
    services &&
    queues &&
    links &&
    subscriptions &&
    metrics &&
    troublesOf({ services, subscriptions, queues, links, drops, channels, retrying, deadLetters, seen });
  const faults = (cluster ? faultsOf(cluster) : []).map((fault, index) => ({
    ...fault,
    key: `cluster ${index}`,
    route: ['cluster'],
  }));
  // The rest may be unknown just because of what is wrong with the cluster.
  const troubles = faults.length ? [...faults, ...(own ?? [])] : own;
  const markSeen = (): void =>
    void useSeen.setState({ started, seen: Object.fromEntries(drops.map(({ key, value }) => [key, value])) });
  const actions = troubles?.some(({ kind }) => kind === 'dropping') && (
    <Button title="They show again when their counts rise" onClick={markSeen}>
      Mark drops as seen
    </Button>
  );
  return (
    <Card title="Needs attention" className="troubles" actions={actions}>
      {!troubles ? (
        <Pending what="what needs attention" error={error} />
      ) : troubles.length ? (
        <ul className="scroll feed">
          {troubles.slice(0, MOST_SHOWN).map(({ key, kind, what, detail, route }) => (
            <li key={key}>
              <a href={hrefOf(...route)}>
                <span className="row">
                  <strong className="grow clip" title={what}>
                    {what}
                  </strong>
                  <Badge tone={TONES[kind]}>{kind}</Badge>
                </span>
                <span className="muted small clip" title={detail}>
                  {detail}
                </span>
              </a>
            </li>
          ))}
        </ul>
      ) : (
        <Empty icon={CircleCheck} title="All is well">
          <p>Nothing is failing, dropping or falling behind.</p>
        </Empty>
      )}
    </Card>
  );
}
