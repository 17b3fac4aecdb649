/** What a key's state weighs, and how it is made lighter. Both work on the form that all detectors share. */
import { readsOf, type KeyState, type Occurrence, type TocsinEvent } from '../sdk/index.ts';

/** A key that is over a cap by itself loses this part of each list, so that it is not over again at the next event. */
const SHED = 0.1;

const listsOf = (state: KeyState): Occurrence[][] =>
  state.flatMap((node) => (node ? [...node.waiting, node.held ?? []] : []));

export function weigh(state: KeyState): number {
  const events = new Set<TocsinEvent>();
  for (const list of listsOf(state)) for (const each of list) for (const { event } of readsOf(each)) events.add(event);
  let bytes = 0;
  for (const { weight } of events) bytes += weight;
  return bytes;
}

/** Drops the oldest of each list, but never its newest. Gives how many went. */
export function shed(state: KeyState, dropped: (node: number, occurrence: Occurrence) => void): number {
  let count = 0;
  state.forEach((node, index) => {
    for (const list of listsOf([node])) {
      for (const occurrence of list.splice(0, Math.min(list.length - 1, Math.ceil(list.length * SHED)))) {
        dropped(index, occurrence);
        count++;
      }
    }
  });
  return count;
}
