/** The packets that a client sends, each checked for its form alone. */
import { Reason, Refusal, malformed, protocolError, type Qos, type Version } from './codes.ts';
import type { Cursor } from './cursor.ts';
import { NO_PROPERTIES, readProperties, type Properties } from './properties.ts';
import { readTopic } from './topics.ts';

/** What a PUBLISH and a will have in common. */
export interface Message {
  topic: string;
  qos: Qos;
  retain: boolean;
  properties: Readonly<Properties>;
  body: Uint8Array;
}

export interface Connect {
  clientId: string;
  cleanStart: boolean;
  keepAlive: number;
  properties: Readonly<Properties>;
  will: Message | undefined;
  username: string | undefined;
  password: string | undefined;
}

export interface FilterRequest {
  filter: string;
  qos: Qos;
  noLocal: boolean;
  retainAsPublished: boolean;
  /** Retained values are sent: 0, always; 1, if the subscription is new; 2, never. */
  retainHandling: number;
}

interface Request<Item> {
  id: number;
  properties: Readonly<Properties>;
  filters: Item[];
}

function toQos(bits: number): Qos {
  // [MQTT-3.3.1-4], [MQTT-3.1.2-12]
  if (bits === 3) throw malformed('The QoS is 3. Use 0, 1 or 2.');
  return bits as Qos;
}

/** The beginning of a CONNECT, which says how to read the rest and how to answer. */
export function readProtocol(cursor: Cursor): { version: Version; isBridge: boolean } {
  const name = cursor.text();
  const level = cursor.byte();
  // Mosquitto sets the top bit when it connects as a bridge.
  const version = level & 0x7f;
  // [MQTT-3.1.2-1], [MQTT-3.1.2-2]
  if (name !== 'MQTT' && name !== 'MQIsdp') throw malformed('The protocol is not MQTT.');
  if (name === 'MQTT' ? version !== 4 && version !== 5 : version !== 3) {
    throw new Refusal(Reason.unsupportedVersion, `The protocol level ${version} is unknown. Use MQTT 3.1.1 or 5.`);
  }
  return { version: version as Version, isBridge: level > 0x7f };
}

function readWill(cursor: Cursor, version: Version, flags: number): Message {
  const properties = readProperties(cursor, version, 'will');
  const topic = cursor.text();
  return { topic, qos: toQos((flags >> 3) & 3), retain: (flags & 0x20) !== 0, properties, body: cursor.binary() };
}

export function readConnect(cursor: Cursor, version: Version): Connect {
  const flags = cursor.byte();
  // [MQTT-3.1.2-3]
  if (flags & 1) throw malformed('The reserved flag of CONNECT is set.');
  // [MQTT-3.1.2-11], [MQTT-3.1.2-13]
  if (!(flags & 4) && flags & 0x38) throw malformed('There is no will, yet it has a QoS or is to be retained.');
  // 3.1.1 [MQTT-3.1.2-22]
  if (version < 5 && (flags & 0xc0) === 0x40) throw malformed('There is a password, but no user name.');
  const connect = {
    cleanStart: (flags & 2) !== 0,
    keepAlive: cursor.uint16(),
    properties: readProperties(cursor, version, 'CONNECT'),
    clientId: cursor.text(),
    will: flags & 4 ? readWill(cursor, version, flags) : undefined,
    username: flags & 0x80 ? cursor.text() : undefined,
    password: flags & 0x40 ? cursor.binary().toString() : undefined,
  };
  cursor.finish();
  return connect;
}

export function readPublish(cursor: Cursor, version: Version, flags: number): Message & { id: number } {
  const qos = toQos((flags >> 1) & 3);
  // [MQTT-3.3.1-2]
  if (!qos && flags & 8) throw malformed('A PUBLISH with QoS 0 is marked as a duplicate.');
  const topic = readTopic(cursor);
  const id = qos ? cursor.packetId() : 0;
  const properties = readProperties(cursor, version, 'PUBLISH');
  return { topic, qos, retain: (flags & 1) !== 0, properties, body: cursor.rest(), id };
}

/** The end of an acknowledgement or a DISCONNECT, where MQTT 5 may leave out the properties, or the reason as well. */
export function readOutcome(
  cursor: Cursor,
  version: Version,
  place: 'acknowledgement' | 'DISCONNECT',
): { reason: number; properties: Readonly<Properties> } {
  const reason = version < 5 || cursor.isAtEnd ? Reason.success : cursor.byte();
  const properties = cursor.isAtEnd ? NO_PROPERTIES : readProperties(cursor, version, place);
  cursor.finish();
  return { reason, properties };
}

function readRequest<Item>(
  cursor: Cursor,
  version: Version,
  place: 'SUBSCRIBE' | 'UNSUBSCRIBE',
  read: () => Item,
): Request<Item> {
  const id = cursor.packetId();
  const properties = readProperties(cursor, version, place);
  const filters: Item[] = [];
  while (!cursor.isAtEnd) filters.push(read());
  // [MQTT-3.8.3-2], [MQTT-3.10.3-2]
  if (!filters.length) throw protocolError(`The ${place} names no topic filter.`);
  return { id, properties, filters };
}

export function readSubscribe(cursor: Cursor, version: Version): Request<FilterRequest> {
  return readRequest(cursor, version, 'SUBSCRIBE', () => {
    const filter = cursor.text();
    const options = cursor.byte();
    const retainHandling = options >> 4;
    // [MQTT-3.8.3-5]
    if (options > (version === 5 ? 0x3f : 3)) throw malformed("A subscription's reserved options are set.");
    // Section 3.8.3.1
    if (retainHandling === 3) throw protocolError('The retain handling is 3. Use 0, 1 or 2.');
    const [noLocal, retainAsPublished] = [(options & 4) !== 0, (options & 8) !== 0];
    return { filter, qos: toQos(options & 3), noLocal, retainAsPublished, retainHandling };
  });
}

export function readUnsubscribe(cursor: Cursor, version: Version): Request<string> {
  return readRequest(cursor, version, 'UNSUBSCRIBE', () => cursor.text());
}
