/** How addresses are taken out of a notification's note. The SQLite thread offers it to statements as `erase`. */

/** Stands where an address was. */
export const REMOVED = '(removed)';
/** A shorter one would be found in words that do not mean it. */
const SHORTEST_SOUGHT = 6;

/** Whoever texts or is imported without an id gets their address as one. */
export const isAddressLike = (id: string): boolean => /^\+|@/.test(id);

interface Note {
  route: { to: string }[];
  attempts?: { to: string; answer: string }[];
  title?: string;
  text?: string;
}

export interface Erasure {
  /** The addresses that stay. */
  kept: string[];
  /** The recipient's id, if that goes too. */
  id?: string | undefined;
}

/** A far side may quote an address in another case, or a number without its plus. */
const patternOf = (address: string): string => address.replace(/[^\w\s]/g, '\\$&').replace(/^\\\+/, '\\+?');

export function erase(json: string, { kept, id }: Erasure): string {
  const note = JSON.parse(json) as Note;
  const { route, attempts = [] } = note;
  const gone = [...route, ...attempts].filter(({ to }) => to && to !== REMOVED && !kept.includes(to));
  const sought = new Set([...gone.map(({ to }) => to), id ?? ''].filter(({ length }) => length >= SHORTEST_SOUGHT));
  for (const each of gone) each.to = REMOVED;
  if (sought.size) {
    const pattern = new RegExp([...sought].map(patternOf).join('|'), 'gi');
    for (const attempt of attempts) attempt.answer = attempt.answer.replace(pattern, REMOVED);
    for (const part of ['title', 'text'] as const) note[part] &&= note[part].replace(pattern, REMOVED);
  }
  return JSON.stringify(note);
}
