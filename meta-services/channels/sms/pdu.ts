import smpp from 'smpp';

/** The package would decode each part of a text by itself, and by a guess at its alphabet. Here it stays bytes. */
export class Pdu extends smpp.PDU {
  protected override _filter(): void {}
}

/** SMPP 3.4, 5.1.3. */
export const STATUS = { ok: 0, unknownCommand: 0x03, queueFull: 0x14, throttled: 0x58, tryLater: 0x64 };

/** Those that are about the message or its address, so that a retry would get the same. */
const FINAL = new Map([
  [0x01, 'the text is too long'],
  [0x0b, 'there is no such number'],
  [0x43, 'it takes no long texts'],
  [0x50, 'it does not take that type of number'],
  [0x51, 'it does not take that numbering plan'],
  [0x65, 'it will never take this text'],
  [0x66, 'it rejects this text'],
  [0x104, 'it does not take that alphabet'],
]);
const WORDS = new Map([
  ...FINAL,
  [0x05, 'this account is bound already'],
  [0x0a, 'the sender is not allowed'],
  [0x0e, 'the password is wrong'],
  [0x0f, 'the systemId is wrong'],
  [STATUS.queueFull, 'its queue is full'],
  [STATUS.throttled, 'texts come too fast'],
]);

export const isFinal = (status: number): boolean => FINAL.has(status);

export function describeStatus(status: number): string {
  const name = Object.keys(smpp.errors).find((each) => smpp.errors[each] === status) ?? `0x${status.toString(16)}`;
  return WORDS.has(status) ? `${WORDS.get(status)} (${name})` : name;
}
