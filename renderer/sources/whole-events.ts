import { isWhole, type EventDetail, type ListedEvent } from '../../sdk/api/index.ts';
import { call } from '../connection/calls.ts';

export const wholeEvent = async (event: ListedEvent): Promise<EventDetail> =>
  isWhole(event) ? event : call('events.get', { sequence: event.sequence });

/** Oldest first. One at a time, since each may be large. */
export async function wholeEvents(events: ListedEvent[]): Promise<EventDetail[]> {
  const whole: EventDetail[] = [];
  for (const event of events.toSorted((a, b) => a.sequence - b.sequence)) whole.push(await wholeEvent(event));
  return whole;
}

export function bytesOf({ body, bodyEncoding }: Pick<EventDetail, 'body' | 'bodyEncoding'>): Uint8Array<ArrayBuffer> {
  if (bodyEncoding === 'utf-8') return new TextEncoder().encode(body);
  const text = atob(body);
  return new Uint8Array(text.length).map((_byte, at) => text.charCodeAt(at));
}
