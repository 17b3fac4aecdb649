/** How `serve` writes its log on stderr. */
import { fstatSync } from 'node:fs';
import type { LogEntry, LogSink } from '../broker/kernel/services/log.ts';
import type { LogFormat } from './flags.ts';
import { say } from './output.ts';

/** A line that starts with one of these has that priority in the journal, which takes it off. */
const PRIORITIES = { error: '<3>', warn: '<4>', info: '<6>' };

/** systemd names the journal's stream, so that a program whose stderr was redirected since can tell. */
export function isJournal(): boolean {
  if (!process.env.JOURNAL_STREAM) return false;
  const { dev, ino } = fstatSync(2, { bigint: true });
  return process.env.JOURNAL_STREAM === `${dev}:${ino}`;
}

function linesOf({ level, service, message }: LogEntry, format: LogFormat): string[] {
  if (format === 'json')
    return [JSON.stringify({ time: new Date().toISOString(), level, service: service ?? 'broker', message })];
  return [level, service, message].filter(Boolean).join(': ').split('\n');
}

export function openLog(format: LogFormat): LogSink {
  const priorities = isJournal() ? PRIORITIES : undefined;
  return (entry) => {
    for (const line of linesOf(entry, format)) say((priorities?.[entry.level] ?? '') + line);
  };
}
