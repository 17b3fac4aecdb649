import { analyse } from 'chardet';
import iconv from 'iconv-lite';

const MARKS: [string, number[]][] = [
  ['utf-8', [0xef, 0xbb, 0xbf]],
  ['utf-32le', [0xff, 0xfe, 0, 0]],
  ['utf-32be', [0, 0, 0xfe, 0xff]],
  ['utf-16le', [0xff, 0xfe]],
  ['utf-16be', [0xfe, 0xff]],
];

/** Windows saves these where the detector names their ISO relatives. */
const WINDOWS_PAGES: Record<string, string> = {
  'iso-8859-1': 'windows-1252',
  'iso-8859-2': 'windows-1250',
  'iso-8859-7': 'windows-1253',
  'iso-8859-8': 'windows-1255',
  'iso-8859-9': 'windows-1254',
};
const LATIN_PAGE = /^windows-125[02478]$/;
/** The detector's confidence, out of 100, below which it has seen too little text to be believed. */
const CONFIDENT = 30;

/** For a few words, too few for the detector: what each reading would look like if it were right. */
const PLAUSIBLE: [string, RegExp][] = [
  ['windows-1251', /^(?:(?:[А-ЯЁІЇЄ]?[а-яёіїє]+|[А-ЯЁІЇЄ]+)(?![\u0400-\u04ff])|[\0-\x7f«»№–—°])+$/],
  ['shift_jis', /^(?=.*[ぁ-ヿ])[\0-\x7f\u3000-ヿ一-鿿！-～]+$/s],
  ['euc-kr', /^[\0-\x7f가-힣]+$/],
  ['gb18030', /^[\0-\x7f\u3000-〿一-鿿！-～]+$/],
];

export function isEncoding(name: string): boolean {
  return iconv.encodingExists(name);
}

/** What the first bytes prove: a byte-order mark, or the zeros that UTF-16 puts beside Latin letters. */
export function evidentEncoding(head: Buffer): string | undefined {
  const marked = MARKS.find(([, mark]) => mark.every((byte, index) => head[index] === byte));
  if (marked) return marked[0];
  const sample = head.subarray(0, 1024);
  const zerosAt = (parity: number): number => sample.filter((byte, index) => !byte && index % 2 === parity).length;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  if (Math.max(even, odd) <= sample.length / 4 || Math.min(even, odd) > sample.length / 32) return undefined;
  return odd > even ? 'utf-16le' : 'utf-16be';
}

/** A stray byte among good UTF-8 is damage, to be reported. Another encoding hardly ever forms good sequences. */
function isMostlyUtf8(bytes: Buffer): boolean {
  const text = new TextDecoder().decode(bytes, { stream: true });
  const broken = text.split('\uFFFD').length - 1;
  return broken * 2 <= text.replace(/[\0-\x7f\uFFFD]/g, '').length;
}

/** The likeliest encoding of bytes that are not all ASCII. */
export function guessEncoding(bytes: Buffer): string {
  if (isMostlyUtf8(bytes)) return 'utf-8';
  // Digits and separators would drown the words that tell.
  const parts = bytes.toString('latin1').split(/[^A-~\x80-\xff@]+/);
  const words = parts
    .filter((word) => /[\x80-\xff]/.test(word))
    .slice(0, 2000)
    .join(' ');
  const sample = Buffer.from(words, 'latin1');
  // In Latin script, accents stand among plain letters. Other scripts come in runs.
  const inRuns = (words.match(/[\x80-\xff]{3,}/g) ?? []).join('').length;
  const isLatin = inRuns * 2 < words.replace(/[^\x80-\xff]/g, '').length;
  const detected = analyse(sample)
    .filter(({ confidence }) => confidence >= CONFIDENT && new Set(words.split(' ')).size >= 8)
    .map(({ name }) => WINDOWS_PAGES[name.toLowerCase()] ?? name.toLowerCase())
    .find((name) => isEncoding(name) && !name.startsWith('utf') && LATIN_PAGE.test(name) === isLatin);
  const plausible = PLAUSIBLE.find(
    ([name, look]) => (!isLatin || name === 'shift_jis') && look.test(iconv.decode(sample, name)),
  );
  return detected ?? plausible?.[0] ?? 'windows-1252';
}
