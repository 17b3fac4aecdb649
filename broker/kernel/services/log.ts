import { formatTime, type Clock, type Log, type LogLine } from '../../../sdk/internal.ts';

const KEPT_LINES = 200;
const LONGEST_LINE = 2000;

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

/** Keeps the newest lines of each service for the console, and passes every line on. */
export class ServiceLogs {
  private readonly kept = new Map<string, { lines: LogLine[]; faults: number }>();

  constructor(private readonly options: { clock: Clock; log: LogSink; hide?(text: string): string }) {}

  readonly sink: LogSink = (entry) => {
    if (entry.service) this.note(entry.service, entry.level, entry.message);
    this.options.log(entry);
  };

  /** For the console alone. */
  note(service: string, level: LogLine['level'], text: string): void {
    const own = this.kept.get(service) ?? { lines: [], faults: 0 };
    this.kept.set(service, own);
    const message = (this.options.hide?.(text) ?? text).slice(0, LONGEST_LINE);
    if (own.lines.push({ time: formatTime(this.options.clock.now()), level, message }) > KEPT_LINES) own.lines.shift();
    if (level !== 'info') own.faults++;
  }

  newest(service: string, limit: number): LogLine[] {
    return this.kept.get(service)?.lines.slice(-limit).reverse() ?? [];
  }

  faultsOf(service: string): number {
    return this.kept.get(service)?.faults ?? 0;
  }
}
