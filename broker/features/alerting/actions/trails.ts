import type { TocsinEvent } from '../../../../sdk/internal.ts';
import { digestOf } from '../../../../sdk/node/internal.ts';
import { TRAIL_HEADER } from '../../../kernel/publish/event-types.ts';

/** A match that comes later than this after its cause was held by a timer, and so is no runaway. */
export const AT_ONCE = 1000;
const MAX_ROUNDS = 4;
const MAX_STEPS = 16;
const MAX_REMEMBERED = 100_000;
const SOUND = /^[\w-]{8}(?:\.[\w-]{8}){0,63}$/;

/** The actions that led to an event, one straight after the other. Each step names a broker, a subscription and a key. */
export type Trail = readonly string[];

export const stepOf = (storeId: string, lane: string): string => digestOf(`${storeId} ${lane}`).slice(0, 8);

/** It goes by cause and not by rate, so a switch may be worked any number of times. */
export const isLoop = (trail: Trail, step: string): boolean =>
  trail.length >= MAX_STEPS || trail.filter((each) => each === step).length >= MAX_ROUNDS;

/** The trails of the events that have just arrived, by their sequence numbers. */
export class Trails {
  private readonly recent = new Map<number, { trail: Trail; arrival: number }>();

  see({ headers, sequence, arrival }: TocsinEvent): void {
    const text = headers[TRAIL_HEADER];
    if (typeof text !== 'string' || !SOUND.test(text)) return;
    for (const [old, each] of this.recent) {
      if (this.recent.size < MAX_REMEMBERED && Math.abs(arrival - each.arrival) < AT_ONCE) break;
      this.recent.delete(old);
    }
    this.recent.set(sequence, { trail: text.split('.'), arrival });
  }

  /** @param time That of the match. */
  of(cause: number | undefined, time: number): Trail {
    const found = cause === undefined ? undefined : this.recent.get(cause);
    return found && time - found.arrival < AT_ONCE ? found.trail : [];
  }
}
