/** Moves what waits to other times, when the wall clock has been set, so that each wait keeps its length. */
import type { Arrival, KeyState, Occurrence, Place } from '../contracts/index.ts';

type Mutable<T> = { -readonly [Name in keyof T]: T[Name] };

/** Occurrences and arrivals are shared among lists, so this remembers which it has moved. */
export class Shift {
  private readonly moved = new WeakSet<object>();

  constructor(private readonly step: number) {}

  state(state: KeyState): void {
    for (const node of state) {
      if (!node) continue;
      node.deadline += this.step;
      node.samples &&= node.samples.shifted(this.step);
      for (const list of [...node.waiting, node.held ?? []]) this.list(list);
    }
  }

  list(occurrences: readonly Mutable<Occurrence>[]): void {
    for (const occurrence of occurrences) {
      if (!this.isNew(occurrence)) continue;
      occurrence.begin += this.step;
      occurrence.end += this.step;
      for (const place of [...occurrence.places, ...(occurrence.reads ?? [])] as Mutable<Place>[]) {
        if (this.isNew(place.arrival)) (place.arrival as Mutable<Arrival>).time += this.step;
        if (place.samples && this.isNew(place)) place.samples = place.samples.shifted(this.step);
      }
    }
  }

  private isNew(part: object): boolean {
    return !this.moved.has(part) && !!this.moved.add(part);
  }
}
