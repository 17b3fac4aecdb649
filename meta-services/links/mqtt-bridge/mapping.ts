/** How a message of the other broker becomes an event, and an event one of its messages. */
import type { IClientPublishOptions, IPublishPacket } from 'mqtt';
import {
  bodyAsText,
  toText,
  topicFault,
  type EventInit,
  type Headers,
  type TocsinEvent,
} from '../../../sdk/internal.ts';

/** A broker ends the connection over one of these in a text: [MQTT-1.5.4-2]. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]/gu;
const LONGEST_TEXT = 16_000;

const printable = (text: string): string => text.slice(0, LONGEST_TEXT).replace(UNPRINTABLE, '\uFFFD');

export function eventOf(
  { payload, qos, retain, properties = {} }: IPublishPacket,
  topic: string,
  now: number,
): EventInit {
  const { contentType, messageExpiryInterval, responseTopic, correlationData, userProperties = {} } = properties;
  const headers = new Map(Object.entries(userProperties).map(([name, value]) => [name, [value].flat()[0]!]));
  if (responseTopic !== undefined) headers.set('reply-to', responseTopic);
  if (correlationData) headers.set('correlation-id', bodyAsText(correlationData).body);
  const priority = headers.get('priority') ?? '';
  return {
    ...{ topic, body: payload as Buffer, qos, retained: retain, contentType, untypedHeaders: true },
    headers: headers.size ? Object.fromEntries(headers) : undefined,
    priority: /^\d$/.test(priority) ? Number(priority) : undefined,
    expires: messageExpiryInterval === undefined ? undefined : now + messageExpiryInterval * 1000,
  };
}

export function propertiesOf(
  { contentType, expires }: TocsinEvent,
  headers: Headers,
  now: number,
): IClientPublishOptions['properties'] {
  const texts = Object.entries(headers).map(([name, value]) => [printable(name), printable(toText(value))] as const);
  const { 'reply-to': replyTo, 'correlation-id': correlation, ...user } = Object.fromEntries(texts);
  return {
    ...(contentType && { contentType: printable(contentType) }),
    ...(expires !== Infinity && {
      messageExpiryInterval: Math.min(Math.max(1, Math.ceil((expires - now) / 1000)), 2 ** 32 - 1),
    }),
    ...(replyTo !== undefined && !topicFault(replyTo) && { responseTopic: replyTo }),
    ...(correlation !== undefined && { correlationData: Buffer.from(correlation) }),
    ...(Object.keys(user).length > 0 && { userProperties: user }),
  };
}

export const isCarriable = (topic: string): boolean => !topicFault(topic) && topic === printable(topic);
