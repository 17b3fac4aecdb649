/** The one place that names every feature. Take one out of the list, and the rest runs without it. */
import type { NodeOptions } from './cluster/node.ts';
import { alerting } from './features/alerting/index.ts';
import { analysis } from './features/analysis/index.ts';
import { config } from './features/config/index.ts';
import { history } from './features/history/index.ts';
import { hooks } from './features/hooks/index.ts';
import { map } from './features/map/index.ts';
import { proxies } from './features/proxies/index.ts';
import { shadow } from './features/shadow/index.ts';
import { tables } from './features/tables/index.ts';
import { boot } from './kernel/boot.ts';
import type { Feature } from './kernel/control/feature.ts';
import type { Broker, BrokerOptions } from './kernel/options.ts';

export const FEATURES: readonly Feature[] = [tables, history, hooks, alerting, analysis, proxies, shadow, map, config];

/** Rejects with a `TocsinError` if the data folder cannot be used or a required service cannot start. */
export function startBroker(options: BrokerOptions, features = FEATURES): Promise<Broker> {
  return boot(options, features);
}

/** Resolves once the node has caught up with the cluster, which it founds if need be. Rejects with a `TocsinError`. */
export async function startNode(options: NodeOptions, features = FEATURES): Promise<Broker> {
  // Imported here, since a single broker has no use for it or for the NATS client.
  const { bootNode } = await import('./cluster/node.ts');
  return bootNode(options, features);
}
