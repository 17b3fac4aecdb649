import { InputError, quote, type EventInit } from '../../../sdk/internal.ts';
import type { Destination } from './destination.ts';
import { flagHeader, wholeHeader, type Frame } from './frame.ts';

/** Headers that STOMP itself gives a meaning. They never pass as an event's own, in or out. */
export const RESERVED = new Set([
  ...[
    'destination',
    'content-length',
    'content-type',
    'receipt',
    'transaction',
    'persistent',
    'priority',
    'expires',
    'retain',
  ],
  ...['message-id', 'subscription', 'ack', 'redelivered', 'last-value'],
]);

/** The event that a SEND frame's headers stand for, still without its body. */
export function eventOf(headers: Frame['headers'], { topic, hasWildcards }: Destination): EventInit {
  if (hasWildcards) {
    throw new InputError(
      `The destination ${quote(headers.get('destination')!)} has a wildcard, which only SUBSCRIBE may. Name one topic.`,
    );
  }
  let own: Record<string, string> | undefined;
  let time: number | undefined;
  for (const name of headers.keys()) {
    if (RESERVED.has(name)) continue;
    const value = headers.get(name)!;
    if (name === 'timestamp' && /^\d{1,15}$/.test(value)) time = Number(value);
    // Assigning to this one name would not make a property.
    else if (name === '__proto__') own = { ...own, [name]: value };
    else (own ??= {})[name] = value;
  }
  return {
    topic,
    body: undefined,
    time,
    contentType: headers.get('content-type'),
    priority: wholeHeader(headers, 'priority'),
    // As in JMS, 0 is never.
    expires: wholeHeader(headers, 'expires') || undefined,
    headers: own,
    untypedHeaders: true,
    retained: flagHeader(headers, 'retain'),
    qos: flagHeader(headers, 'persistent') ? 1 : 0,
  };
}
