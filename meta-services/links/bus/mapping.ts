/** How a message of the bus becomes an event, and an event one of its messages. */
import type { IMessage } from '@stomp/stompjs';
import { toText, type EventInit, type TocsinEvent } from '../../../sdk/internal.ts';
import type { Dialect } from './dialects.ts';

/** STOMP's and the servers' own headers, which never pass as an event's. */
const RESERVED = new Set([
  ...['destination', 'content-length', 'content-type', 'receipt', 'transaction', 'persistent', 'priority', 'expires'],
  ...['message-id', 'subscription', 'ack', 'redelivered', 'timestamp'],
  ...['destination-type', 'expiration', 'amqp-message-id', 'user-id'],
]);

const ownOf = <Value>(headers: Readonly<Record<string, Value>>): [string, Value][] =>
  Object.entries(headers).filter(([name, value]) => name && value !== null && !RESERVED.has(name));

/** AMQP asks for seconds, and many of RabbitMQ's clients write milliseconds all the same. */
const timeOf = (stamp: number | undefined, { tick }: Dialect): number | undefined =>
  stamp && stamp * (stamp < 1e11 ? tick : 1);

const ESCAPES: Record<string, string> = { '\\': '\\\\', '\r': '\\r', '\n': '\\n', ':': '\\c' };

/** A NUL would end the frame. The library escapes the rest of a value, and nothing in a name. */
const textOf = (text: string): string => text.replaceAll('\0', '\uFFFD');
const nameOf = (name: string): string => textOf(name).replace(/[\\\r\n:]/g, (character) => ESCAPES[character]!);

/** A message that comes again has the same id. */
export function eventOf({ headers, binaryBody }: IMessage, topic: string, dialect: Dialect): EventInit {
  const [id, { priority = '' }] = [dialect.idOf(headers), headers];
  const whole = (name: string): number | undefined =>
    (/^\d{1,15}$/.test(headers[name] ?? '') && Number(headers[name])) || undefined;
  return {
    ...{
      topic,
      id,
      body: binaryBody,
      contentType: headers['content-type'],
      time: timeOf(whole('timestamp'), dialect),
      expires: whole('expires'),
    },
    priority: /^\d$/.test(priority) ? Number(priority) : undefined,
    // As in JMS, an answer names the request's own id unless the request gave another.
    headers: { ...(id && { 'correlation-id': id }), ...Object.fromEntries(ownOf(headers)) },
    untypedHeaders: true,
  };
}

export function headersOf(event: TocsinEvent, dialect: Dialect, now: number): Record<string, string> {
  const { id, headers, contentType, priority } = event;
  const expires = Math.ceil(event.expires);
  const own = ownOf(headers).filter(([name]) => !dialect.declaring?.test(name));
  return {
    ...Object.fromEntries(own.map(([name, value]) => [nameOf(name), textOf(toText(value))])),
    ...{ persistent: 'true', priority: String(priority), 'tocsin-id': textOf(id) },
    ...(contentType && { 'content-type': textOf(contentType) }),
    ...(Number.isSafeInteger(expires) && dialect.expiry(expires, Math.max(1, Math.ceil(expires - now)))),
  };
}
