/** The packets that are sent too seldom for speed to matter. */
import library, { type IConnackPacket, type Packet } from 'mqtt-packet';
import { PUBACK, PUBCOMP, PUBREC, PUBREL, Reason, type Refusal, type Step, type Version } from './codes.ts';

/** The only use of the library, which is then not loaded until a client comes. */
function generate(packet: Packet, options?: object): Buffer {
  // It would otherwise make a buffer for each 16-bit number, which takes megabytes.
  library.writeToStream.cacheNumbers = false;
  return library.generate(packet, options);
}

const STEP_NAMES = { [PUBACK]: 'puback', [PUBREC]: 'pubrec', [PUBREL]: 'pubrel', [PUBCOMP]: 'pubcomp' } as const;
const LONGEST_REASON = 1000;

/** The return codes of 3.1.1 (its section 3.2.2.3). Where none fits, no CONNACK is sent: 3.1.1 [MQTT-3.2.2-6]. */
const RETURN_CODES: Record<number, number> = {
  [Reason.unsupportedVersion]: 1,
  [Reason.badClientId]: 2,
  [Reason.unspecified]: 3,
  [Reason.implementationSpecific]: 3,
  [Reason.quotaExceeded]: 3,
  [Reason.badLogin]: 4,
  [Reason.notAuthorized]: 5,
};

/** What a client can take, as its CONNECT said. */
export interface Dialect {
  version: Version;
  maxPacketBytes: number;
  /** Whether it wants reason strings on more than CONNACK and DISCONNECT: [MQTT-3.1.2-29]. */
  wantsReasons: boolean;
}

/** Clients may refuse a string with control characters or non-characters (section 1.5.4). */
export const printable = (text: string): string => text.replace(/[\p{Cc}\p{Noncharacter_Code_Point}]/gu, ' ');

function encode(dialect: Dialect, packet: Packet, why?: string): Buffer {
  const options = { protocolVersion: dialect.version };
  if (
    why &&
    dialect.version === 5 &&
    (dialect.wantsReasons || packet.cmd === 'connack' || packet.cmd === 'disconnect')
  ) {
    const properties = { reasonString: printable(why.slice(0, LONGEST_REASON)) };
    const bytes = generate({ ...packet, properties } as Packet, options);
    // [MQTT-3.4.2-2]
    if (bytes.length <= dialect.maxPacketBytes) return bytes;
  }
  return generate(packet, options);
}

export const PINGRESP = Buffer.of(0xd0, 0);

export function connack(dialect: Dialect, present: boolean, properties: IConnackPacket['properties']): Buffer {
  // MQTT 3.1 has no such flag.
  const sessionPresent = present && dialect.version > 3;
  return encode(dialect, { cmd: 'connack', sessionPresent, reasonCode: 0, returnCode: 0, properties });
}

export function refusedConnack(dialect: Dialect, { reason, message }: Refusal): Buffer | undefined {
  const returnCode = RETURN_CODES[reason];
  if (dialect.version < 5 && !returnCode) return undefined;
  return encode(dialect, { cmd: 'connack', sessionPresent: false, reasonCode: reason, returnCode }, message);
}

export function disconnect(dialect: Dialect, { reason, message }: Refusal): Buffer | undefined {
  return dialect.version === 5 ? encode(dialect, { cmd: 'disconnect', reasonCode: reason }, message) : undefined;
}

export function refusedStep(dialect: Dialect, step: Step, id: number, { reason, message }: Refusal): Buffer {
  return encode(dialect, { cmd: STEP_NAMES[step], messageId: id, reasonCode: reason }, message);
}

/** A SUBACK or UNSUBACK, with a reason code or a refusal for each filter. */
export function filterResults(
  dialect: Dialect,
  cmd: 'suback' | 'unsuback',
  id: number,
  results: (number | Refusal)[],
): Buffer {
  const granted = results.map((each) =>
    typeof each === 'number' ? each : dialect.version === 5 ? each.reason : Reason.unspecified,
  );
  return encode(dialect, { cmd, messageId: id, granted }, results.find((each) => typeof each !== 'number')?.message);
}
