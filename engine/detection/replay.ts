import type { TocsinEvent } from '../contracts/index.ts';
import type { Engine } from './engine.ts';
import { readNote } from './match-note.ts';

/**
 * Feeds an engine logged events, matches among them, as the broker's own engine got them. An event and the matches that it led
 * to reach a subscription together, so each is held until the next shows that it is not one of those.
 */
export class Replay {
  /** The sequence number of the last event that the engine has had. */
  through = 0;
  private held: TocsinEvent[] = [];
  private turn: number | undefined;

  /** @param arrives Told of each event just before the engine gets it, with its time already reached. */
  constructor(
    private readonly engine: Engine,
    private readonly arrives?: (event: TocsinEvent) => void,
  ) {
    engine.isReplaying = true;
  }

  take(event: TocsinEvent): void {
    if (event.form !== 'match' && event.expires <= event.arrival) return;
    const turn = readNote(event)?.turn ?? event.sequence;
    if (turn !== this.turn) this.settle();
    this.turn = turn;
    this.held.push(event);
  }

  /** Lets through what it holds, and then moves on to `time`. */
  settle(time = -Infinity): void {
    const { engine, held } = this;
    if (held.length) {
      [this.held, this.through] = [[], held.at(-1)!.sequence];
      engine.advance(held[0]!.arrival);
      if (this.arrives) held.forEach(this.arrives);
      engine.acceptTogether(held);
    }
    engine.advance(time);
  }

  finish(time?: number): void {
    this.settle(time);
    this.engine.isReplaying = false;
  }
}
