/** How a message of the bus becomes an event, and an event one of its messages. */
import type { IMessage } from '@stomp/stompjs';
import { toText, type EventInit, type TocsinEvent } from '../../../sdk/internal.ts';

/** STOMP's and ActiveMQ's own headers, which never pass as an event's. */
const RESERVED = new Set([
  ...['destination', 'content-length', 'content-type', 'receipt', 'transaction', 'persistent', 'priority', 'expires'],
  ...['message-id', 'subscription', 'ack', 'redelivered', 'timestamp'],
]);

const ownOf = <Value>(headers: Readonly<Record<string, Value>>): [string, Value][] =>
  Object.entries(headers).filter(([name, value]) => name && value !== null && !RESERVED.has(name));

/** A message that comes again has the same id. */
export function eventOf({ headers, binaryBody }: IMessage, topic: string): EventInit {
  const { 'message-id': id, priority = '' } = headers;
  const whole = (name: string): number | undefined =>
    (/^\d{1,15}$/.test(headers[name] ?? '') && Number(headers[name])) || undefined;
  return {
    ...{
      topic,
      id,
      body: binaryBody,
      contentType: headers['content-type'],
      time: whole('timestamp'),
      expires: whole('expires'),
    },
    priority: /^\d$/.test(priority) ? Number(priority) : undefined,
    // As in JMS, an answer names the request's own id unless the request gave another.
    headers: { ...(id && { 'correlation-id': id }), ...Object.fromEntries(ownOf(headers)) },
    untypedHeaders: true,
  };
}

export function headersOf({ id, headers, contentType, priority, expires }: TocsinEvent): Record<string, string> {
  return {
    ...Object.fromEntries(ownOf(headers).map(([name, value]) => [name, toText(value)])),
    ...{ persistent: 'true', priority: String(priority), 'tocsin-id': id },
    ...(contentType && { 'content-type': contentType }),
    ...(expires !== Infinity && { expires: String(Math.ceil(expires)) }),
  };
}
