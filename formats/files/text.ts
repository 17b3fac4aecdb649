import { InputError, MAX_DOCUMENT_LENGTH } from '../../engine/contracts/index.ts';
import { reword, withEditsIfRefused } from './advice.ts';
import { fileName, openBytes, type Peeked, type Source } from './bytes.ts';
import { decode } from './encoding.ts';
import type { ReadOptions, Reading, Remark } from './record.ts';

const MIN_HEAD = 8192;
const LOOSE_ACCENT = /[\u0300-\u036f]|[\u1160-\u11ff]|[\u3099-\u309a]/;
const CODE_FENCE = /^```[\w-]* *$/gm;

/** Chunks whose lines end in \n and whose accents are composed, with no code fence around them. */
async function* tidy(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let fenced: boolean | undefined;
  let held = '';
  function clean(raw: string): string {
    // Looking for one character is several times quicker than a replacement that finds nothing.
    let text = raw.includes('\r') ? raw.replace(/\r\n?/g, '\n') : raw;
    // Ctrl-Z ends files from DOS programs, and a mark in the middle is where two files were joined.
    // eslint-disable-next-line no-control-regex
    if (text.includes('\uFEFF') || text.includes('\x1a')) text = text.replace(/^\uFEFF|^\x1a$/gm, '');
    if ((fenced ??= text.trimStart().startsWith('```'))) text = text.replace(CODE_FENCE, '');
    return LOOSE_ACCENT.test(text) ? text.normalize() : text;
  }
  for await (const chunk of chunks) {
    const text = held + chunk;
    // What the next chunk may add to waits for it: half of a \r\n, a letter before its accent, the start of a fence.
    const tail = /(?:\r|`+|[\u1100-\u11ff]+|\p{L}\p{M}*)$/u.exec(text.slice(-8))?.[0].length ?? 0;
    held = text.slice(text.length - tail);
    if (tail < text.length) yield clean(text.slice(0, text.length - tail));
  }
  if (held) yield clean(held);
}

export async function openText(bytes: Peeked<Buffer>, reading: Reading): Promise<Peeked<string>> {
  const chunks = tidy(decode(bytes, reading));
  let head = '';
  // The head must not end on a letter that is being held back, but nor can it wait on a pipe that has paused.
  while (head.length < MIN_HEAD && !(head.endsWith('\n') && head.trim())) {
    const next = await chunks.next();
    if (next.done) break;
    head += next.value;
  }
  async function* all(): AsyncGenerator<string> {
    try {
      yield head;
      yield* chunks;
    } finally {
      await chunks.return(undefined);
    }
  }
  return { head, all: all() };
}

async function readWhole(source: Source, reading: Reading, maxLength: number): Promise<string> {
  let text = '';
  for await (const chunk of tidy(decode(await openBytes(source, reading), reading))) {
    if ((text += chunk).length > maxLength) {
      throw new InputError(
        `${reading.file}: A document can have ${maxLength} characters at most. Is this the right file?`,
      );
    }
  }
  return text;
}

/** A subscription, or another short document, however it was saved. No flag concerns it, so no message names one. */
export function readDocumentFile(
  source: Source,
  options: ReadOptions,
  maxLength = MAX_DOCUMENT_LENGTH,
): Promise<string> {
  const onRemark = (remark: Remark): void => options.onRemark(reword(remark, 'edits'));
  return withEditsIfRefused(readWhole(source, { ...options, onRemark, file: fileName(source) }, maxLength));
}
