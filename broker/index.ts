export { Backtest, type BacktestOptions } from './backtest.ts';
export { startBroker } from './broker.ts';
export { ADMIN } from './interact/gate.ts';
export type { Broker, BrokerOptions } from './options.ts';
export type { LogEntry, LogSink } from './services/log.ts';
export { defaultDataDir, findRunningBroker } from './store/data-folder.ts';
export { VERSION } from './version.ts';
