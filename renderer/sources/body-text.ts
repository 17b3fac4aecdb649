/** Bodies laid out for reading. */

const HEX_WIDTH = 8;
const XML_PIECE = /<!--[^]*?-->|<!\[CDATA\[[^]*?\]\]>|<(?:"[^"]*"|'[^']*'|[^<>"'])*>|[^<]+|</g;

/** Only white space between tags changes, so whatever is wrong with a body is still there to see. */
export function indentXml(xml: string): string {
  const lines: string[] = [];
  let [depth, afterOpening] = [0, false];
  for (const [piece] of xml.matchAll(XML_PIECE)) {
    if (!piece.trim() && !afterOpening) continue;
    const isText = !piece.startsWith('<') || piece.startsWith('<![') || piece === '<';
    const closes = piece.startsWith('</');
    if (closes) depth = Math.max(0, depth - 1);
    if (afterOpening && (isText || closes)) lines[lines.length - 1] += piece;
    else lines.push('  '.repeat(Math.min(depth, 32)) + piece);
    const opens = !isText && !closes && !/^<[?!]|\/>$/.test(piece);
    if (opens) depth++;
    afterOpening = opens || (afterOpening && isText);
  }
  return lines.map((line) => line.trimEnd()).join('\n');
}

/** Where the line with the first byte that differs begins. */
export function firstDifference(a: Uint8Array, b: Uint8Array): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return at - (at % HEX_WIDTH);
}

/** The lines for the bytes between two offsets, which are multiples of a line's width. */
export function hexDump(bytes: Uint8Array, from = 0, to = Infinity): string {
  const lines: string[] = [];
  for (let offset = from; offset < Math.min(to, bytes.length); offset += HEX_WIDTH) {
    const row = [...bytes.subarray(offset, offset + HEX_WIDTH)];
    const hex = row.map((byte) => byte.toString(16).padStart(2, '0')).join(' ');
    const text = row.map((byte) => (byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : '·')).join('');
    lines.push(`${offset.toString(16).padStart(5, '0')} ${hex.padEnd(3 * HEX_WIDTH - 1)} ${text}\n`);
  }
  return lines.join('');
}
