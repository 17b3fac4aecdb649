import './delivery.css';
import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Rejection } from '../../broker/api/index.ts';
import { IconButton } from '../ui/controls.tsx';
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
        <section className="pane side delivery-detail" aria-label="Detail">
          <div className="bar">
            <h2 className="grow clip">{'reason' in opened ? 'Rejected event' : opened.name}</h2>
            <IconButton icon={X} label="Close the detail" onClick={() => setOpened(undefined)} />
          </div>
          {'reason' in opened ? (
            <RejectionDetail rejection={opened} />
          ) : (
            <QueueEvents key={`${opened.kind} ${opened.name}`} queue={opened} />
          )}
        </section>
      )}
    </>
  );
}
