/** Texts as bytes: the alphabets of 3GPP TS 23.038, and the parts of TS 23.040. */
import smpp from 'smpp';

const { ASCII: GSM, UCS2 } = smpp.encodings;
const ESCAPE = 0x1b;
const CUT_MARK = '...';

/** In bytes: a text that stands alone, and a part, which leaves room for its header. */
const ROOM = { gsm: { whole: 160, part: 153 }, ucs2: { whole: 140, part: 134 } };

export interface SplitText {
  /** What the parts hold. */
  text: string;
  unicode: boolean;
  parts: Buffer[];
  cut: boolean;
}

export function splitText(given: string, maxParts: number): SplitText {
  // Composed, an é is in the GSM alphabet. A bare escape would change the character after it.
  const text = given.normalize().replaceAll('\t', ' ').replaceAll(String.fromCharCode(ESCAPE), '');
  const unicode = !GSM.match(text);
  const [alphabet, room] = unicode ? [UCS2, ROOM.ucs2] : [GSM, ROOM.gsm];
  const bytes = alphabet.encode(text);
  if (bytes.length <= room.whole) return { text, unicode, parts: [bytes], cut: false };

  /** A phone shows rubbish for an escape or a surrogate that is parted from its other half. */
  function endOf(start: number, size: number): number {
    const end = start + size;
    if (end >= bytes.length) return bytes.length;
    return unicode ? end - ((bytes[end - 2]! & 0xfc) === 0xd8 ? 2 : 0) : end - (bytes[end - 1] === ESCAPE ? 1 : 0);
  }
  const size = maxParts === 1 ? room.whole : room.part;
  const parts: Buffer[] = [];
  for (let start = 0; start < bytes.length; start += parts.at(-1)!.length) {
    if (parts.length === maxParts - 1 && bytes.length - start > size) {
      const mark = alphabet.encode(CUT_MARK);
      parts.push(Buffer.concat([bytes.subarray(start, endOf(start, size - mark.length)), mark]));
      return { text: alphabet.decode(Buffer.concat(parts)), unicode, parts, cut: true };
    }
    parts.push(bytes.subarray(start, endOf(start, size)));
  }
  return { text, unicode, parts, cut: false };
}

/** By SMPP's `data_coding`, which from 0x10 on is the phone's own coding scheme. Undefined for what is not text. */
export function decodeText(bytes: Buffer, coding: number): string | undefined {
  if (coding === 1 || coding === 3) return bytes.toString('latin1');
  if (coding >= 0xf0) return coding & 0x04 ? undefined : GSM.decode(bytes);
  const alphabet = coding < 0x10 ? coding : coding < 0x20 ? coding & 0x0c : undefined;
  return alphabet === 0 ? GSM.decode(bytes) : alphabet === 8 ? UCS2.decode(bytes) : undefined;
}
