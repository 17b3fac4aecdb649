import type { Log } from '../sdk/index.ts';

export interface LogEntry {
  level: 'info' | 'warn' | 'error';
  /** The meta-service that it is about, if any. */
  service?: string;
  message: string;
}

export type LogSink = (entry: LogEntry) => void;

export function logTo(sink: LogSink, service?: string): Log {
  const at = (level: LogEntry['level']) => (message: string) => sink({ level, service, message });
  return { info: at('info'), warn: at('warn'), error: at('error') };
}
