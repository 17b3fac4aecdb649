import { distance } from 'fastest-levenshtein';

const LONGEST_QUOTED = 60;

const sortedLetters = (word: string): string => [...word].sort().join('');

/** The known name that `name` is most likely a slip for. */
export function closest(name: string, known: Iterable<string>): string | undefined {
  if (name.length > LONGEST_QUOTED) return undefined;
  const typed = name.toLowerCase();
  let best: string | undefined;
  let least = typed.length <= 4 ? 2 : 3;
  for (const candidate of known) {
    const wanted = candidate.toLowerCase();
    let edits = distance(typed, wanted);
    // Two swapped letters are one slip of the fingers, though they are two edits.
    if (edits === 2 && sortedLetters(typed) === sortedLetters(wanted)) edits = 1;
    // "sequence" for "seq": the word spelt out, or cut short.
    const stem = Math.min(typed.length, wanted.length) >= 3 && (typed.startsWith(wanted) || wanted.startsWith(typed));
    if (stem) edits = Math.min(edits, 1.5);
    if (edits < least && edits < wanted.length) [best, least] = [candidate, edits];
  }
  return best;
}

/** "a, b or c". */
export function listWords(words: readonly string[], last = 'or'): string {
  return words.length < 2 ? words.join('') : `${words.slice(0, -1).join(', ')} ${last} ${words.at(-1)}`;
}

/** The sentence that follows an unknown name: the likely one, or else all of them. */
export function suggest(name: string, known: readonly string[], show = (word: string): string => word): string {
  const likely = closest(name, known);
  if (likely !== undefined) return `Did you mean ${show(likely)}?`;
  return known.length ? `Use ${listWords(known.map(show))}.` : 'Remove it.';
}

/** A user's text inside a message: quoted, on one line, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTED ? `${text.slice(0, LONGEST_QUOTED)}…` : text);
}

/** "1 event", "2 events". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? one : many}`;
}
