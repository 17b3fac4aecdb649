/** The properties of MQTT 5 that a client may send (section 2.2.2). */
import { quote, topicFault } from '../../../../sdk/internal.ts';
import { Reason, Refusal, malformed, protocolError, type Version } from './codes.ts';
import { Cursor } from './cursor.ts';

/** Plain data, so that it can be stored: binary values are in Base64. */
export interface Properties {
  payloadFormat?: number;
  messageExpiry?: number;
  contentType?: string;
  responseTopic?: string;
  correlationData?: string;
  subscriptionId?: number;
  sessionExpiry?: number;
  authenticationMethod?: string;
  authenticationData?: string;
  requestProblemInformation?: number;
  willDelay?: number;
  requestResponseInformation?: number;
  serverReference?: string;
  reasonString?: string;
  receiveMaximum?: number;
  topicAliasMaximum?: number;
  topicAlias?: number;
  maximumPacketSize?: number;
  user?: [name: string, value: string][];
}

type Place = 'CONNECT' | 'will' | 'PUBLISH' | 'acknowledgement' | 'SUBSCRIBE' | 'UNSUBSCRIBE' | 'DISCONNECT';
type Single = Exclude<keyof Properties, 'user'>;
type Read = (cursor: Cursor, name: string) => number | string;

export const USER_PROPERTY = 0x26;
const MAX_USER_PROPERTIES = 1000;
const MAX_PROPERTY_BYTES = 2 ** 16;
export const NO_PROPERTIES: Readonly<Properties> = Object.freeze({});

const text: Read = (cursor) => cursor.text();
const binary: Read = (cursor) => cursor.binary().toString('base64');
const number =
  (type: 'byte' | 'uint16' | 'uint32' | 'varint', least = 0, most = Infinity): Read =>
  (cursor, name) => {
    const value = cursor[type]();
    if (value < least || value > most) throw protocolError(`The property ${name} cannot be ${value}.`);
    return value;
  };
const flag = number('byte', 0, 1);
const topic: Read = (cursor) => {
  const value = cursor.text();
  const fault = topicFault(value);
  // [MQTT-3.3.2-14]
  if (fault) throw protocolError(`The response topic ${quote(value)} ${fault}.`);
  return value;
};

const MESSAGE: Place[] = ['PUBLISH', 'will'];

export const PROPERTIES: Record<Single, { id: number; read: Read; places: Place[] }> = {
  payloadFormat: { id: 0x01, read: flag, places: MESSAGE },
  messageExpiry: { id: 0x02, read: number('uint32'), places: MESSAGE },
  contentType: { id: 0x03, read: text, places: MESSAGE },
  responseTopic: { id: 0x08, read: topic, places: MESSAGE },
  correlationData: { id: 0x09, read: binary, places: MESSAGE },
  // Not in a client's PUBLISH: [MQTT-3.3.4-6]
  subscriptionId: { id: 0x0b, read: number('varint', 1), places: ['SUBSCRIBE'] },
  sessionExpiry: { id: 0x11, read: number('uint32'), places: ['CONNECT', 'DISCONNECT'] },
  authenticationMethod: { id: 0x15, read: text, places: ['CONNECT'] },
  authenticationData: { id: 0x16, read: binary, places: ['CONNECT'] },
  requestProblemInformation: { id: 0x17, read: flag, places: ['CONNECT'] },
  willDelay: { id: 0x18, read: number('uint32'), places: ['will'] },
  requestResponseInformation: { id: 0x19, read: flag, places: ['CONNECT'] },
  serverReference: { id: 0x1c, read: text, places: ['DISCONNECT'] },
  reasonString: { id: 0x1f, read: text, places: ['acknowledgement', 'DISCONNECT'] },
  receiveMaximum: { id: 0x21, read: number('uint16', 1), places: ['CONNECT'] },
  topicAliasMaximum: { id: 0x22, read: number('uint16'), places: ['CONNECT'] },
  topicAlias: { id: 0x23, read: number('uint16'), places: ['PUBLISH'] },
  maximumPacketSize: { id: 0x27, read: number('uint32', 1), places: ['CONNECT'] },
};

const NAMES = new Map(Object.entries(PROPERTIES).map(([name, { id }]) => [id, name as Single]));

export function readProperties(packet: Cursor, version: Version, place: Place): Readonly<Properties> {
  const length = version === 5 ? packet.varint() : 0;
  if (!length) return NO_PROPERTIES;
  const cursor = new Cursor(packet.buffer, packet.skip(length), packet.at);
  if (length > MAX_PROPERTY_BYTES) {
    throw new Refusal(
      Reason.quotaExceeded,
      `The properties have ${length} bytes, and the limit is ${MAX_PROPERTY_BYTES}.`,
    );
  }
  const properties: Properties = {};
  while (!cursor.isAtEnd) {
    const id = cursor.varint();
    if (id === USER_PROPERTY) {
      if ((properties.user ??= []).push([cursor.text(), cursor.text()]) <= MAX_USER_PROPERTIES) continue;
      throw new Refusal(Reason.quotaExceeded, `A packet can have ${MAX_USER_PROPERTIES} user properties at most.`);
    }
    const name = NAMES.get(id);
    // Section 2.2.2.2
    if (!name || !PROPERTIES[name].places.includes(place)) {
      throw malformed(`The property ${name ?? id} does not belong in a client's ${place}.`);
    }
    if (name in properties) throw protocolError(`The property ${name} is given twice.`);
    (properties as Record<Single, unknown>)[name] = PROPERTIES[name].read(cursor, name);
  }
  return properties;
}
