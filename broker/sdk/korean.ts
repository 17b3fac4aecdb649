/**
 * What Korean programs call EUC-KR is code page 949, which adds the 8,822 syllables that the standard lacks. Browsers
 * read it so. Node reads only the standard, and turns the rest into other letters without a word.
 */

const isStandard = (lead: number, trail: number): boolean => lead >= 0xa1 && trail >= 0xa1;
const isTrail = (byte: number): boolean => (byte >= 0x81 ? byte < 0xff : /[A-Za-z]/.test(String.fromCharCode(byte)));

type Decoder = InstanceType<typeof TextDecoder>;
let added: Map<number, string> | undefined;

/** They stand in Unicode's order, in the places that the standard leaves free. */
function listAdded(standard: Decoder): Map<number, string> {
  const known = new Set(
    standard.decode(
      Uint8Array.from({ length: 25 * 94 * 2 }, (_, i) => (i % 2 ? 0xa1 + ((i >> 1) % 94) : 0xb0 + Math.floor(i / 188))),
    ),
  );
  const missing = Array.from({ length: 11_172 }, (_, i) => String.fromCharCode(0xac00 + i)).filter(
    (syllable) => !known.has(syllable),
  );
  const codes = new Map<number, string>();
  for (let code = 0x8141; codes.size < missing.length; code++) {
    if (isTrail(code & 0xff) && !isStandard(code >> 8, code & 0xff)) codes.set(code, missing[codes.size]!);
  }
  return codes;
}

/** `standard` is a strict decoder of EUC-KR. Throws a `TypeError`, as that does, at bytes that mean nothing. */
export function decodeKorean(bytes: Uint8Array, standard: Decoder): string {
  let text = '';
  let from = 0;
  for (let at = 0; at < bytes.length; at++) {
    const lead = bytes[at]!;
    if (lead < 0x80) continue;
    const trail = bytes[++at] ?? 0;
    if (isStandard(lead, trail)) continue;
    const syllable = (added ??= listAdded(standard)).get((lead << 8) | trail);
    if (syllable === undefined) throw new TypeError('Not EUC-KR');
    text += standard.decode(bytes.subarray(from, at - 1)) + syllable;
    from = at + 1;
  }
  return text + standard.decode(bytes.subarray(from));
}
