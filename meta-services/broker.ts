/** The package's main export: the broker with the built-in services, to run inside another program. */
import { fileURLToPath } from 'node:url';
import * as bare from '../broker/index.ts';
import type { Broker, BrokerOptions, ClusterOptions } from '../broker/kernel/options.ts';
import type { Loader, Principal } from '../sdk/internal.ts';
import { builtIn } from './index.ts';

export type { Broker, ClusterOptions };
export type { LogEntry, LogSink } from '../broker/kernel/services/log.ts';
export { defaultDataDir, findRunningBroker } from '../broker/kernel/store/data-folder.ts';
export { VERSION } from '../broker/kernel/version.ts';
export { builtIn };

export interface StartOptions extends Omit<BrokerOptions, 'loaders'> {
  /** By default `[builtIn]`. */
  loaders?: readonly Loader[];
}

/** For `broker.api.as(ADMIN)`. */
export const ADMIN: Principal = bare.ADMIN;

function complete({ loaders = [builtIn], settings, ...rest }: StartOptions): BrokerOptions {
  if (!loaders.includes(builtIn)) return { ...rest, loaders, settings };
  const consoleDir = fileURLToPath(import.meta.resolve('#dist/console'));
  const http = { consoleDir, ...(settings?.['protocol.http'] as object | undefined) };
  return { ...rest, loaders, settings: { ...settings, 'protocol.http': http } };
}

/** Rejects with a `TocsinError` if the data folder cannot be used or a required service cannot start. */
export function startBroker(options: StartOptions): Promise<Broker> {
  return bare.startBroker(complete(options));
}

/** Resolves once the node has caught up with the cluster, which it founds if need be. */
export function startNode({ cluster, ...options }: StartOptions & { cluster: ClusterOptions }): Promise<Broker> {
  return bare.startNode({ ...complete(options), cluster });
}
