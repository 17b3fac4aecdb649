import './delivery.css';
import { useState, type ReactNode } from 'react';
import type { Rejection } from '../../sdk/api/index.ts';
import { DetailPane } from '../ui/DetailPane.tsx';
import { Clients } from './Clients.tsx';
import { Drops } from './Drops.tsx';
import { QueueEvents, Queues, type QueueName } from './Queues.tsx';
import { RejectionDetail, Rejections } from './Rejections.tsx';

/** Who is connected, what waits for them, and all that was refused or lost on the way. */
export function Delivery(): ReactNode {
  const [opened, setOpened] = useState<QueueName | Rejection>();
  return (
    <>
      <div className="cards delivery">
        <h1 className="unseen">Delivery</h1>
        <Clients />
        <Queues onBrowse={setOpened} />
        <Rejections onOpen={setOpened} />
        <Drops />
      </div>
      {opened && (
        <DetailPane title={'reason' in opened ? 'Rejected event' : opened.name} onClose={() => setOpened(undefined)}>
          {'reason' in opened ? (
            <RejectionDetail rejection={opened} />
          ) : (
            <QueueEvents key={`${opened.kind} ${opened.name}`} queue={opened} />
          )}
        </DetailPane>
      )}
    </>
  );
}
