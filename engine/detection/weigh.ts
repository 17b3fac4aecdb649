/** What a key's state weighs, and how it is made lighter. Both work on the form that all detectors share. */
import { readsOf, type KeyState, type Occurrence, type Samples, type TocsinEvent } from '../contracts/index.ts';

/** A key that is over a cap by itself loses this part of each list, so that it is not over again at the next event. */
const SHED = 0.1;

const listsOf = (state: KeyState): Occurrence[][] =>
  state.flatMap((node) => (node ? [...node.waiting, node.held ?? []] : []));

export function weigh(state: KeyState): number {
  const events = new Set<TocsinEvent>();
  let bytes = 0;
  for (const node of state) {
    let largest: Samples | undefined = node?.samples;
    for (const { event, samples } of listsOf([node]).flatMap((list) => list.flatMap(readsOf))) {
      events.add(event);
      // Those that wait at a window share its rows.
      if (samples && !node!.samples) bytes += samples.bytes;
      else if (samples && samples.bytes > largest!.bytes) largest = samples;
    }
    bytes += largest?.bytes ?? 0;
  }
  for (const { weight } of events) bytes += weight;
  return bytes;
}

/** Drops the oldest of each list, but never its newest. Gives how many went. */
export function shed(state: KeyState, dropped: (node: number, occurrence: Occurrence) => void): number {
  const spare = (length: number): number => Math.min(length - 1, Math.ceil(length * SHED));
  let count = 0;
  state.forEach((node, index) => {
    if (node?.samples) {
      count += spare(node.samples.length);
      node.samples = node.samples.newest(node.samples.length - spare(node.samples.length));
      return;
    }
    for (const list of listsOf([node])) {
      for (const occurrence of list.splice(0, spare(list.length))) {
        dropped(index, occurrence);
        count++;
      }
    }
  });
  return count;
}
