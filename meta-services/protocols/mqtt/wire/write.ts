/** Writes the data types of section 1.5, and the packets that go with every event. */
import type { Connection } from '../../../../sdk/node/internal.ts';
import { PUBREL, type Step } from './codes.ts';
import { PROPERTIES, USER_PROPERTY, type Properties } from './properties.ts';

const LONGEST_STRING = 65_535;

export const varintLength = (value: number): number =>
  value < 2 ** 7 ? 1 : value < 2 ** 14 ? 2 : value < 2 ** 21 ? 3 : 4;

/** Like the other writers, it gives the place after what it wrote. */
export function writeVarint(buffer: Uint8Array, start: number, value: number): number {
  let at = start;
  let left = value;
  for (; left > 0x7f; left >>= 7) buffer[at++] = left | 0x80;
  buffer[at] = left;
  return at + 1;
}

export function writeUint16(buffer: Uint8Array, at: number, value: number): number {
  buffer[at] = value >> 8;
  buffer[at + 1] = value;
  return at + 2;
}

export function writeBytes(buffer: Uint8Array, at: number, bytes: Uint8Array): number {
  const { length } = bytes;
  // For a few bytes, the call costs more than the loop.
  if (length > 8) buffer.set(bytes, at);
  else for (let i = 0; i < length; i++) buffer[at + i] = bytes[i]!;
  return at + length;
}

/** A step that reports success, which is the same four bytes in every version. */
export function writeStep(connection: Connection, step: Step, id: number): void {
  const at = connection.reserve(4);
  const { buffer } = connection;
  // [MQTT-3.6.1-1]
  buffer[at] = (step << 4) | (step === PUBREL ? 2 : 0);
  buffer[at + 1] = 2;
  writeUint16(buffer, at + 2, id);
}

/** The properties that every receiver of a message gets alike. One that is too long for MQTT is left out. */
export function encodeProperties({
  payloadFormat,
  contentType,
  responseTopic,
  correlationData,
  user = [],
}: Properties): Uint8Array {
  const parts: Uint8Array[] = [];
  const add = (id: number, ...values: Buffer[]): void => {
    if (values.some(({ length }) => length > LONGEST_STRING)) return;
    parts.push(
      Uint8Array.of(id),
      ...values.flatMap((value) => [Uint8Array.of(value.length >> 8, value.length), value]),
    );
  };
  if (payloadFormat !== undefined) parts.push(Uint8Array.of(PROPERTIES.payloadFormat.id, payloadFormat));
  if (contentType !== undefined) add(PROPERTIES.contentType.id, Buffer.from(contentType));
  if (responseTopic !== undefined) add(PROPERTIES.responseTopic.id, Buffer.from(responseTopic));
  if (correlationData !== undefined) add(PROPERTIES.correlationData.id, Buffer.from(correlationData, 'base64'));
  for (const [name, value] of user) add(USER_PROPERTY, Buffer.from(name), Buffer.from(value));
  return Buffer.concat(parts);
}
