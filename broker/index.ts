export { Backtest, type BacktestOptions } from './backtest.ts';
export { startBroker, type Broker, type BrokerOptions } from './broker.ts';
export { ADMIN } from './interact/gate.ts';
export type { LogEntry, LogSink } from './services/log.ts';
export { defaultDataDir, findRunningBroker } from './store/data-folder.ts';
export { VERSION } from './version.ts';
