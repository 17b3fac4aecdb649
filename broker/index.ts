export { startBroker } from './broker.ts';
export { ADMIN } from './interact/gate.ts';
export type { Broker, BrokerOptions } from './options.ts';
export type { LogSink } from './services/log.ts';
export { defaultDataDir } from './store/data-folder.ts';
export { VERSION } from './version.ts';
