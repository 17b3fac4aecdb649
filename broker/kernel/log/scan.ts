import type { TocsinEvent } from '../../../sdk/internal.ts';
import type { EventRange } from '../blocks/protocol.ts';
import { inSlices } from '../services/slices.ts';
import type { EventLog } from './event-log.ts';

const LARGEST_PAGE = 20_000;

export interface ScanOptions {
  signal?: AbortSignal | undefined;
  /** It stops at the end of the first large page after this long. */
  seconds?: number | undefined;
  /** About how many events will be enough. */
  expected?: number | undefined;
}

/**
 * Shows `visit` the events of a range until it gives false, a slice at a time, with the broker's other work in between.
 * If the time ran out first, it gives the `after` or `before` with which to go on.
 */
export async function scan(
  log: Pick<EventLog, 'page'>,
  range: EventRange,
  visit: (event: TocsinEvent) => boolean | void,
  { signal, seconds = Infinity, expected = LARGEST_PAGE }: ScanOptions = {},
): Promise<number | undefined> {
  const end = performance.now() + seconds * 1000;
  let isDone = false;
  function* steps(events: Iterable<TocsinEvent>): Generator<void> {
    for (const event of events) {
      if ((isDone = visit(event) === false)) return;
      yield;
    }
  }
  for (let size = Math.min(expected, LARGEST_PAGE); ; size = Math.min(8 * size, LARGEST_PAGE)) {
    const { events, next } = await log.page(range, size);
    await inSlices(steps(events), (slice) => (signal?.throwIfAborted(), slice()));
    if (isDone || next === undefined) return undefined;
    if (size === LARGEST_PAGE && performance.now() > end) return next;
    range = { ...range, [range.newestFirst ? 'before' : 'after']: next };
  }
}

/** The first event of a range. */
export async function findEvent(log: Pick<EventLog, 'page'>, range: EventRange): Promise<TocsinEvent | undefined> {
  let found: TocsinEvent | undefined;
  await scan(log, range, (event) => !(found = event), { expected: 1 });
  return found;
}

export const eventAt = (log: Pick<EventLog, 'page'>, sequence: number): Promise<TocsinEvent | undefined> =>
  findEvent(log, { after: sequence - 1, before: sequence + 1 });
