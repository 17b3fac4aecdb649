import {
  occurrenceOf,
  type Arrival,
  type NodeState,
  type Occurrence,
  type Place,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { Step, Thread } from './pattern.ts';

/** A run that has begun at row `start`, and may still match. `best` is its preferred end so far. */
export type Attempt = { start: number; threads: Thread[]; best: Thread | null };

/** Rows are numbered as they come, and `count` is the number of the next. */
export type Memory = { count: number; attempts: Attempt[] };

class TestedRow implements Place {
  readonly event: TocsinEvent;

  constructor(
    readonly node: number,
    readonly arrival: Arrival,
    private readonly rows: Rows,
    private readonly row: number,
  ) {
    this.event = arrival.event;
  }

  rowBefore(back: number): TocsinEvent | undefined {
    return this.rows.at(this.row - back)?.places[0]!.event;
  }
}

/** A key's rows, of which `waiting[0]` has the newest. */
export class Rows {
  readonly memory: Memory;
  private readonly list: Occurrence[];

  constructor(
    state: NodeState,
    private readonly steps: readonly Step[],
  ) {
    this.memory = (state.memory ??= { count: 0, attempts: [] }) as Memory;
    this.list = state.waiting[0]!;
  }

  /** Undefined if it is no longer kept. */
  at(row: number): Occurrence | undefined {
    return this.list[this.list.length - (this.memory.count - row)];
  }

  /** Gives its number. */
  add(occurrence: Occurrence): number {
    this.list.push(occurrence);
    return this.memory.count++;
  }

  forgetBefore(row: number): void {
    const surplus = this.list.length - (this.memory.count - row);
    if (surplus === 1) this.list.shift();
    else if (surplus > 0) this.list.splice(0, surplus);
  }

  /** The rows of a thread before row `end`, each in its place. */
  filled(thread: Thread, end: number): Occurrence[] {
    const rows: Occurrence[] = [];
    for (let at = 0; at < thread.length; at++)
      for (let row = thread[at]!; row < (thread[at + 1] ?? end); row++) rows.push(this.inPlace(row, at));
    return rows;
  }

  /** What the condition of a thread's place reads when it tests this row, which is the last of them. */
  readBy(thread: Thread, row: number): Place[] {
    const at = thread.length - 1;
    const { lasts, wholes } = this.steps[at]!;
    const tested = new TestedRow(this.steps[at]!.node, this.at(row)!.places[0]!.arrival, this, row);
    if (!lasts.length && !wholes.length) return [tested];
    const places: Place[] = [];
    for (let place = 0; place <= at; place++) {
      const to = thread[place + 1] ?? row;
      const from = wholes.includes(place)
        ? thread[place]!
        : lasts.includes(place)
          ? Math.max(thread[place]!, to - 1)
          : to;
      for (let each = from; each < to; each++) places.push(this.inPlace(each, place).places[0]!);
    }
    places.push(tested);
    return places;
  }

  private inPlace(row: number, place: number): Occurrence {
    return occurrenceOf(this.steps[place]!.node, this.at(row)!.places[0]!.arrival);
  }
}
