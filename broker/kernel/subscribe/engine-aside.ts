import { Engine, type Outcome } from '../../../engine/detection/engine.ts';
import { TocsinEvent, type EventOrigin, type LookupTables, type ServiceRegistry } from '../../../sdk/internal.ts';
import type { BrokerLimits } from '../services/limits.ts';

export interface AsideParts {
  services: ServiceRegistry;
  limits: Readonly<BrokerLimits>;
  tables: LookupTables;
  origin: EventOrigin;
}

/** An engine with the broker's services, tables and caps, whose matches reach nobody but `onMatch`. */
export function engineAside(
  { services, limits, tables, origin }: AsideParts,
  storeId: string,
  onMatch: (outcome: Outcome) => void = () => undefined,
): Engine {
  return new Engine({
    ...{ services, tables, storeId, caps: limits, onMatch },
    createEvent: (init, arrival) => new TocsinEvent(init, 0, arrival, '', origin),
    onFault(_run, error) {
      throw error;
    },
  });
}
