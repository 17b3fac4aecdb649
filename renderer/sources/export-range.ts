/** Reads all the events of a choice for an export. */
import {
  eventPages,
  lacksIn,
  type EventDetail,
  type Input,
  type ListedEvent,
  type Output,
} from '../../sdk/api/index.ts';
import { quoted } from '../ui/shell.ts';
import type { EventChoice } from './choices.ts';

/** Of JSON lines. A page has no file to write to, so the browser must hold it all until the end. */
export const MAX_BYTES = 512 * 2 ** 20;

export interface Reading {
  /** Roughly, from 0 to 1. */
  progress: number;
  notes: string[];
  /** The time of the last event that was read. */
  last?: string;
  /** Why it ended before the end of the range. */
  cut?: 'full' | 'stopped';
}

interface Parts {
  list(input: Input<'events.list'>): Promise<Output<'events.list'>>;
  whole(event: ListedEvent): Promise<EventDetail>;
  file: { add(event: EventDetail): void; bytes: number };
  /** Told after each page. It gives false to stop. */
  goesOn(reading: Reading): boolean;
}

export async function readRange(choice: EventChoice, parts: Parts, maxBytes = MAX_BYTES): Promise<Reading> {
  const reading: Reading = { progress: 0, notes: [] };
  let first: number | undefined;
  for await (const page of eventPages((input) => parts.list(input), choice)) {
    reading.notes = [...new Set([...reading.notes, ...lacksIn(page)])];
    for (const event of page.events) {
      if (parts.file.bytes >= maxBytes) return { ...reading, cut: 'full' };
      parts.file.add(await parts.whole(event));
      reading.last = event.time;
    }
    if (!page.more) break;
    first ??= page.events[0]?.sequence ?? page.next!;
    reading.progress = (page.next! - first) / (page.newest + 1 - first);
    if (!parts.goesOn({ ...reading })) return { ...reading, cut: 'stopped' };
  }
  return reading;
}

/** The command that prints the same range, however large. */
export function tailCommand({ topic, when, from = '1970-01-01T00:00Z', to }: EventChoice, now: string): string {
  return `tocsin tail ${quoted(topic)}${when ? ` --when ${quoted(when)}` : ''} --from ${from} --to ${to ?? now}`;
}
