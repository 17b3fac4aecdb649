import { HardDrive, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import { usePoll } from '../connection/calls.ts';

export function StoreBanner(): ReactNode {
  const { data: metrics } = usePoll('broker.metrics', {}, 3000);
  const valueOf = (wanted: string): number | undefined =>
    metrics?.find(({ name }) => name === `tocsin_${wanted}`)?.samples[0]?.value;
  if (valueOf('store_failing') !== 1) return null;
  // A node's store is in NATS.
  if (valueOf('cluster_nats_connected') !== undefined)
    return (
      <div className="banner" role="alert">
        <Unplug />
        <strong className="number">This node is cut off from the cluster.</strong>
        <span className="grow">Events and changes are refused. It recovers by itself when NATS answers again.</span>
      </div>
    );
  return (
    <div className="banner" role="alert">
      <HardDrive />
      <strong className="number">The disk refuses writes.</strong>
      <span className="grow">
        Durable events and changes are refused. Free some space for the data folder; the broker then recovers by itself.
      </span>
    </div>
  );
}
