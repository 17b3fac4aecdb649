/** Moves what waits to other times, when the wall clock has been set, so that each wait keeps its length. */
import type { KeyState, Occurrence } from '../contracts/index.ts';

type Mutable<T> = { -readonly [Name in keyof T]: T[Name] };

/** Occurrences and arrivals are shared among lists, so this remembers which it has moved. */
export class Shift {
  private readonly moved = new WeakSet<object>();

  constructor(private readonly step: number) {}

  state(state: KeyState): void {
    for (const node of state) {
      if (!node) continue;
      node.deadline += this.step;
      for (const list of [...node.waiting, node.held ?? []]) this.list(list);
    }
  }

  list(occurrences: readonly Mutable<Occurrence>[]): void {
    for (const occurrence of occurrences) {
      if (!this.isNew(occurrence)) continue;
      occurrence.begin += this.step;
      occurrence.end += this.step;
      for (const { arrival } of [...occurrence.places, ...(occurrence.reads ?? [])])
        if (this.isNew(arrival)) (arrival as Mutable<typeof arrival>).time += this.step;
    }
  }

  private isNew(part: object): boolean {
    return !this.moved.has(part) && !!this.moved.add(part);
  }
}
