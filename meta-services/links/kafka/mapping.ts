/** How a record becomes an event, and an event a record. */
import type { KafkaMessage, Message } from 'kafkajs';
import { bodyAsText, readPath, toText, type EventInit, type TocsinEvent } from '../../../sdk/internal.ts';
import type { Route } from './settings.ts';

/** The brokers that have produced it. None produces it again, so clusters that feed each other make no loop. */
const VIA = 'tocsin-via';
/** These say where it was, and are wrong of where it goes. */
const PLACE = ['kafkaKey', 'kafkaPartition', 'kafkaOffset'];
/** The last that a date can be. */
const LATEST = 8.64e15;

const textOf = (bytes: Buffer | string): string => (typeof bytes === 'string' ? bytes : bodyAsText(bytes).body);
const viaOf = ({ headers }: TocsinEvent): string[] => (headers[VIA] ? toText(headers[VIA]).split(' ') : []);

export const hasCrossed = (event: TocsinEvent, broker: string): boolean => viaOf(event).includes(broker);

export function eventOf(topic: string, partition: number, record: KafkaMessage): EventInit & { body: Uint8Array } {
  const { key, value, offset, timestamp } = record;
  // Of a name that comes several times the last counts, as in Kafka's own client.
  const texts = Object.entries(record.headers ?? {}).map(([name, all]) => [name, textOf([all].flat().at(-1) ?? '')]);
  const { 'content-type': contentType, ...headers } = Object.fromEntries(texts) as Record<string, string>;
  const time = Number(timestamp);
  return {
    ...{ topic: `kafka/${topic}`, body: value ?? new Uint8Array(), contentType, untypedHeaders: true },
    headers: { ...headers, ...(key && { kafkaKey: textOf(key) }), kafkaPartition: partition, kafkaOffset: offset },
    time: time > 0 && time <= LATEST ? time : undefined,
  };
}

export function recordOf(event: TocsinEvent, route: Route, broker: string): Message & { value: Buffer } {
  const { topic, id, contentType, headers, body, time } = event;
  const own = Object.entries(headers).filter(([name]) => !PLACE.includes(name));
  const key = route.key ? readPath(event, route.key.split('.') as [string]) : (headers.kafkaKey ?? topic);
  return {
    key: key === null ? null : toText(key),
    value: Buffer.from(body),
    timestamp: String(Math.max(0, Math.floor(time))),
    headers: {
      ...Object.fromEntries(own.map(([name, value]) => [name, toText(value)])),
      ...(contentType && { 'content-type': contentType }),
      ...{ 'tocsin-topic': topic, 'tocsin-id': id, [VIA]: [...viaOf(event), broker].join(' ') },
    },
  };
}
