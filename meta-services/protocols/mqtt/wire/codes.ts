/** The numbers of MQTT. Clauses such as [MQTT-3.3.1-4], and sections, are those of version 5.0 unless marked 3.1.1. */
import { TocsinError } from '../../../../sdk/internal.ts';

/** 3 is MQTT 3.1, and 4 is MQTT 3.1.1. */
export type Version = 3 | 4 | 5;
export type Qos = 0 | 1 | 2;

export const CONNECT = 1;
export const PUBLISH = 3;
export const PUBACK = 4;
export const PUBREC = 5;
export const PUBREL = 6;
export const PUBCOMP = 7;
export const SUBSCRIBE = 8;
export const UNSUBSCRIBE = 10;
export const PINGREQ = 12;
export const DISCONNECT = 14;

/** The packets that answer a PUBLISH, or each other. */
export type Step = typeof PUBACK | typeof PUBREC | typeof PUBREL | typeof PUBCOMP;

/** Section 2.4. From `unspecified` up, each is a failure. */
export const Reason = {
  success: 0,
  noSuchSubscription: 0x11,
  unspecified: 0x80,
  malformed: 0x81,
  protocolError: 0x82,
  implementationSpecific: 0x83,
  unsupportedVersion: 0x84,
  badClientId: 0x85,
  badLogin: 0x86,
  notAuthorized: 0x87,
  shuttingDown: 0x8b,
  badAuthenticationMethod: 0x8c,
  keepAliveTimeout: 0x8d,
  takenOver: 0x8e,
  badFilter: 0x8f,
  badTopic: 0x90,
  unknownPacketId: 0x92,
  receiveMaximumExceeded: 0x93,
  badTopicAlias: 0x94,
  tooLarge: 0x95,
  quotaExceeded: 0x97,
  administrative: 0x98,
  badPayload: 0x99,
} as const;

/** A refusal in MQTT's terms. Thrown by a handler, it ends that client's connection. */
export class Refusal extends Error {
  constructor(
    readonly reason: number,
    message: string,
  ) {
    super(message);
  }
}

export const malformed = (message: string): Refusal => new Refusal(Reason.malformed, message);
export const protocolError = (message: string): Refusal => new Refusal(Reason.protocolError, message);
export const tooLarge = (size: number, limit: number): Refusal =>
  new Refusal(Reason.tooLarge, `The packet has ${size} bytes, and the limit is ${limit}.`);

const REASON_BY_STATUS: Record<number, number> = {
  401: Reason.badLogin,
  403: Reason.notAuthorized,
  // Only a DISCONNECT may say that a packet is too large, and a full quota would have the client try again.
  413: Reason.implementationSpecific,
  429: Reason.quotaExceeded,
};

/** Translates the broker's refusal, given the reason that stands for bad input here. A fault of ours is thrown on. */
export function toRefusal(error: unknown, badInput: number = Reason.unspecified): Refusal {
  if (error instanceof Refusal) return error;
  if (!(error instanceof TocsinError)) throw error;
  const reason = error.status === 400 ? badInput : REASON_BY_STATUS[error.status];
  return new Refusal(reason ?? Reason.unspecified, error.message);
}
