/** A subscription's keys as those outside see them: in the neutral form, wherever they are kept. Looking changes nothing. */
import { emptyNodeState, occurrenceOf, type KeyState } from '../contracts/index.ts';
import type { Detection } from './detection.ts';
import type { Key, KeyEntry } from './keys.ts';
import type { Tape, Token } from './tape.ts';

export interface KeyView extends Pick<KeyEntry, 'key' | 'cause' | 'deadlineStep' | 'marks'> {
  /** It may share objects with what the machine holds, and is good until the next event. */
  state: KeyState;
}

/** Without what waits for it on a shared tape. Undefined if that leaves nothing. */
export function viewOwn(detection: Detection, key: Key): KeyView | undefined {
  detection.tidy();
  const { holdings } = detection;
  const { table, tape, machine } = holdings;
  const newest = tape?.newestOf(key);
  const entry = newest ? holdings.picture(key, tape!.listUpTo(newest)) : table.get(key);
  if (!entry) return undefined;
  const { cause, deadlineStep, marks, state } = entry;
  return { key, cause, deadlineStep, marks, state: state === undefined ? [] : machine!.save(state) };
}

/** Undefined if it holds nothing. */
export function viewKey(detection: Detection, key: Key): KeyView | undefined {
  const own = viewOwn(detection, key);
  const { bookmarks, pattern } = detection;
  const tokens = bookmarks?.unseen(key) ?? [];
  if (!tokens.length) return own;
  const { root } = pattern;
  const state = [...(own?.state ?? [])];
  const { waiting, ...rest } = state[root.index] ?? emptyNodeState(root);
  const more = tokens.map(({ event, time }, at) =>
    occurrenceOf(bookmarks!.node, { event, time, step: detection.step + 1 + at }),
  );
  state[root.index] = { ...rest, waiting: waiting.with(0, [...waiting[0]!, ...more]) };
  return { key, deadlineStep: 0, marks: undefined, ...own, cause: tokens.at(-1)!.cause, state };
}

/** The keys that hold anything, the last to be used first. */
export function* keysOf(detection: Detection): Generator<Key> {
  detection.tidy();
  const { holdings, bookmarks } = detection;
  const { table } = holdings;
  const tape: Tape | undefined = bookmarks?.tape ?? holdings.tape;
  const isUnseen = ({ key, step }: Token): boolean => !bookmarks || step > (bookmarks.seen.get(key) ?? bookmarks.from);
  let [entry, token] = [table.newest, tape?.last];
  while (entry ?? token) {
    if (token && (!entry || token.cause > entry.cause)) {
      if (tape!.newestOf(token.key) === token && isUnseen(token)) yield token.key;
      token = token.older;
    } else {
      const newest = bookmarks && tape!.newestOf(entry!.key);
      if (!newest || !isUnseen(newest)) yield entry!.key;
      entry = entry!.older;
    }
  }
}

/** The least recently used first. */
export function* viewAll(detection: Detection): Generator<KeyView> {
  for (const key of [...keysOf(detection)].reverse()) yield viewKey(detection, key)!;
}

export function countKeys(detection: Detection): number {
  detection.tidy();
  const { holdings, bookmarks } = detection;
  if (!bookmarks) return holdings.keyCount;
  const { tape, seen, from } = bookmarks;
  let count = tape.keyCount;
  // Each of its own is counted, whether or not the tape has it too.
  for (let entry = holdings.table.oldest; entry; entry = entry.newer) if (!bookmarks.unseen(entry.key).length) count++;
  for (const [key, number] of seen) if (tape.newestOf(key)?.step === number) count--;
  for (let token = tape.first; token && token.step <= from; token = token.newer)
    if (tape.newestOf(token.key) === token) count--;
  return count;
}
