import './delivery.css';
import type { ReactNode } from 'react';
import { changeQuery, useQuery, type Query } from '../navigation/route.ts';
import { DetailPane } from '../ui/DetailPane.tsx';
import { Clients } from './Clients.tsx';
import { Drops } from './Drops.tsx';
import { QueueEvents, Queues } from './Queues.tsx';
import { OpenRejection, Rejections } from './Rejections.tsx';

const open = (what: Query): void => changeQuery({ queue: undefined, kind: undefined, rejected: undefined, ...what });

/** Who is connected, what waits for them, and all that was refused or lost on the way. */
export function Delivery(): ReactNode {
  const { queue, kind = 'queue', rejected } = useQuery();
  return (
    <>
      <div className="cards delivery">
        <Clients />
        <Queues onBrowse={(chosen) => open({ queue: chosen.name, kind: chosen.kind })} />
        <Rejections onOpen={(id) => open({ rejected: id })} />
        <Drops />
      </div>
      {(queue ?? rejected) && (
        <DetailPane title={queue ?? 'Rejected event'} onClose={() => open({})}>
          {queue ? (
            <QueueEvents key={`${kind} ${queue}`} queue={{ kind, name: queue }} />
          ) : (
            <OpenRejection key={rejected} id={rejected!} />
          )}
        </DetailPane>
      )}
    </>
  );
}
