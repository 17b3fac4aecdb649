import { isAscii, isUtf8 } from 'node:buffer';
import { declaredEncoding, decoderFor, encodingOf, wideEncoding } from '../text/encoding.ts';
import { ReadError, advise } from './advice.ts';
import type { Peeked } from './bytes.ts';
import { countLineEnds, type Reading } from './record.ts';

/** The detector takes a site's domain as a hint. A Western one keeps a lone µ or ø from passing for another alphabet. */
const HINT = 'de';
/** A device may leave a zero after a word. A picture or a program begins with many. */
const MOST_STRAY_ZEROS = 4;
const MOST_HELD = 2 ** 20;

export function isEncoding(name: string): boolean {
  try {
    return Boolean(decoderFor(encodingOf(name)));
  } catch {
    return false;
  }
}

/** For bytes that declare nothing, and are not all ASCII. */
async function detectEncoding(bytes: Buffer, reading: Reading): Promise<string> {
  // Once a file has shown UTF-8, a bad byte further on is damage, and no sign of another encoding.
  const first = bytes.findIndex((byte) => byte >= 0x80);
  if (isUtf8(bytes.subarray(first, bytes.indexOf('\n', first) + 1 || undefined))) return 'utf-8';
  const detector = (await import('chardetng-wasm/dist/chardetng_wasm.js')).EncodingDetector.new();
  detector.feed(bytes);
  const encoding = encodingOf(detector.guess(HINT, true));
  detector.free();
  if (encoding !== 'utf-8')
    reading.onRemark({
      file: reading.file,
      ...advise(`It is not UTF-8, and is read as ${encoding}. If that is wrong,`, { choice: 'encoding' }),
    });
  return encoding;
}

/** The same bytes, with no chunk cut inside a character while that `matters`. */
async function* wholeCharacters(chunks: AsyncIterable<Buffer>, matters: () => boolean): AsyncGenerator<Buffer> {
  let held: Buffer | undefined;
  for await (const chunk of chunks) {
    held = held ? Buffer.concat([held, chunk]) : chunk;
    if (matters() && held.at(-1)! >= 0x80 && held.length < MOST_HELD) continue;
    yield held;
    held = undefined;
  }
  if (held) yield held;
}

/** A file's text, as it is read. */
export async function* decode({ head, all }: Peeked<Buffer>, reading: Reading): AsyncGenerator<string> {
  const { file } = reading;
  const declared = reading.encoding ?? wideEncoding(head) ?? declaredEncoding(head.toString('latin1', 0, 200));
  const refusal = (lead: string, line?: number): ReadError =>
    new ReadError({ file, line, ...advise(lead, { choice: 'encoding' }) });
  // Empty while nothing has shown it.
  let encoding = encodingOf(declared ?? '', head);
  if (encoding && !isEncoding(encoding)) throw refusal(`The encoding "${encoding}" is unknown. Declare another, or`, 1);
  const start = decoderFor(encoding || 'utf-8', false).decode(head.subarray(0, 512));
  if (start.split('\0').length - 1 > MOST_STRAY_ZEROS)
    throw refusal('This is not a text file. Save it as CSV, JSON or xlsx, or');
  let decoder = encoding ? decoderFor(encoding) : undefined;
  let line = 1;

  function read(bytes: Buffer, stream: boolean): string {
    try {
      const text = decoder ? decoder.decode(bytes, { stream }) : bytes.toString('latin1');
      line += countLineEnds(text);
      return text;
    } catch {
      const damaged = decoderFor(encoding, false).decode(bytes);
      // The first three bytes may end a character that began in the chunk before.
      line += countLineEnds(damaged, 0, Math.max(0, damaged.indexOf('\uFFFD', 3)));
      throw refusal(`This line is not valid ${encoding.toUpperCase()}. Mend it, or`, line);
    }
  }

  for await (const bytes of wholeCharacters(all, () => !decoder)) {
    // The choice waits for the first byte that depends on it, which may be far down.
    if (!decoder && !isAscii(bytes)) decoder = decoderFor((encoding = await detectEncoding(bytes, reading)));
    yield read(bytes, true);
  }
  yield read(Buffer.alloc(0), false);
}
