import { InputError, TextError, parsePayload, problemAt, type Data } from '../../engine/contracts/index.ts';

export function isJsonType(mediaType: string): boolean {
  return mediaType === 'application/json' || mediaType === 'text/json' || mediaType.endsWith('+json');
}

/** Reads JSON that a client sent, or throws an `InputError` with the place. `text` begins on line `firstLine` of the body. */
export function readJsonBody(text: string, firstLine = 1, maxDepth?: number): Data {
  try {
    return parsePayload(text, maxDepth);
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    const { line: own, column } = problemAt(text, error.span, error.message);
    const line = firstLine + own - 1;
    throw new InputError(`The JSON cannot be read at line ${line}, column ${column}: ${error.message}.`, {
      line,
      column,
    });
  }
}

/** Text of at most `most` UTF-16 units, with no character cut in two. It ends in `mark` if anything was left out. */
export function shorten(text: string, most: number, mark = '…'): string {
  return text.length <= most ? text : text.slice(0, most - mark.length).replace(/[\ud800-\udbff]$/, '') + mark;
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}
