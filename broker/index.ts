export { FEATURES, startBroker, startNode } from './start.ts';
export { ADMIN } from './kernel/interact/authenticator.ts';
export type { Broker, BrokerOptions } from './kernel/options.ts';
export type { LogSink } from './kernel/services/log.ts';
export { defaultDataDir } from './kernel/store/data-folder.ts';
export { VERSION } from './kernel/version.ts';
