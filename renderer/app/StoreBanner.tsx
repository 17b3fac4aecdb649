import { HardDrive } from 'lucide-react';
import type { ReactNode } from 'react';
import { usePoll } from '../connection/calls.ts';

export function StoreBanner(): ReactNode {
  const { data: metrics } = usePoll('broker.metrics', {}, 3000);
  if (metrics?.find(({ name }) => name === 'tocsin_store_failing')?.samples[0]?.value !== 1) return null;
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
