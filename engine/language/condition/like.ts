import { RE2JS } from 're2js';

const ANY_RUN = Symbol('%');
const ANY_ONE = Symbol('_');
type Piece = string | typeof ANY_RUN | typeof ANY_ONE;

/** Undefined when the pattern ends in its escape character. */
function piecesOf(pattern: string, escape?: string): Piece[] | undefined {
  const pieces: Piece[] = [];
  let escaped = false;
  for (const character of pattern) {
    const last = pieces.at(-1);
    if (!escaped && character === escape) {
      escaped = true;
      continue;
    }
    if (!escaped && character === '_') pieces.push(ANY_ONE);
    else if (!escaped && character === '%') pieces.push(ANY_RUN);
    else if (typeof last === 'string') pieces[pieces.length - 1] = last + character;
    else pieces.push(character);
    escaped = false;
  }
  return escaped ? undefined : pieces;
}

export function likeFault(pattern: string, escape?: string): string | undefined {
  if (escape !== undefined && [...escape].length !== 1) return "ESCAPE takes exactly one character, as in ESCAPE '!'.";
  return piecesOf(pattern, escape) ? undefined : 'This pattern ends in its escape character. Double it, or remove it.';
}

/** The texts between its wildcards. */
export function likeRuns(pattern: string, escape?: string): string[] {
  return piecesOf(pattern, escape)?.filter((piece) => typeof piece === 'string') ?? [];
}

/** Each piece of text is looked for once, after the one before it, so the time is linear. */
export function matchRuns(texts: string[]): (text: string) => boolean {
  const first = texts[0]!;
  const last = texts.at(-1)!;
  const middle = texts.slice(1, -1);
  if (texts.length === 1) return (text) => text === first;
  if (texts.length === 2 && !last) return (text) => text.startsWith(first);
  return (text) => {
    if (!text.startsWith(first) || !text.endsWith(last)) return false;
    let at = first.length;
    for (const piece of middle) {
      const found = text.indexOf(piece, at);
      if (found < 0) return false;
      at = found + piece.length;
    }
    return at <= text.length - last.length;
  };
}

function matchPieces(pieces: Piece[]): (text: string) => boolean {
  if (!pieces.includes(ANY_ONE)) {
    const texts = [''];
    for (const piece of pieces) {
      if (typeof piece === 'string') texts[texts.length - 1] = piece;
      else texts.push('');
    }
    return matchRuns(texts);
  }
  const source = pieces.map((piece) =>
    typeof piece === 'string' ? RE2JS.quote(piece) : piece === ANY_RUN ? '.*' : '.',
  );
  const expression = RE2JS.compile(source.join(''), RE2JS.DOTALL);
  return (text) => expression.matches(text);
}

export function compileLike(pattern: string, escape?: string): (text: string) => boolean {
  return matchPieces(piecesOf(pattern, escape) ?? []);
}

/** Not `toLowerCase` alone, which spells a sigma by its place in the word, and makes two characters of an İ. */
export const foldCase = (text: string): string => text.replaceAll('İ', 'i').toLowerCase().replaceAll('ς', 'σ');

export function compileLikeInAnyCase(pattern: string, escape?: string): (text: string) => boolean {
  const pieces = piecesOf(pattern, escape) ?? [];
  const fits = matchPieces(pieces.map((piece) => (typeof piece === 'string' ? foldCase(piece) : piece)));
  return (text) => fits(foldCase(text));
}
