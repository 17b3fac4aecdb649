import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { LimitError, quote, stringifyJson, type Subscription, type TocsinEvent } from '../../../sdk/internal.ts';
import type { EventRange } from '../../kernel/blocks/protocol.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { scan } from '../../kernel/log/scan.ts';

const SECONDS = 10;

/** The newest event with this id. It looks first where the id, or the subscription, says that it is likely to be. */
export async function findById(
  { events, origin }: Pick<Kernel, 'events' | 'origin'>,
  id: string,
  subscription: Subscription | undefined,
  isVisible: (event: TocsinEvent) => boolean,
  signal: AbortSignal | undefined,
): Promise<TocsinEvent | undefined> {
  const made = id.startsWith(origin.idPrefix) ? id.slice(origin.idPrefix.length).split('-') : [];
  const [sequence, time] = [Number(made[0]), parseInt(made[1] ?? '', 36)];
  const containing = stringifyJson(id).slice(1, -1);
  const ranges: (EventRange | false | undefined)[] = [
    made.length === 1 && Number.isSafeInteger(sequence) && { after: sequence - 1, before: sequence + 1 },
    Number.isSafeInteger(time) && { from: time, to: time + 1, containing },
    subscription && { topics: topicsReadBy(subscription), containing },
    { containing },
  ];
  const isIt = (event: TocsinEvent): boolean => (event.id === id || event.ownId === id) && isVisible(event);
  let found: TocsinEvent | undefined;
  let next: number | undefined;
  const visit = (event: TocsinEvent): boolean => !(isIt(event) && (found = event));
  for (const range of ranges) {
    if (range)
      next = await scan(events, { ...range, newestFirst: true }, visit, { signal, seconds: SECONDS, expected: 1 });
    if (found) return found;
  }
  if (next === undefined) return undefined;
  throw new LimitError(
    `${quote(id)} was not found in ${SECONDS} seconds. Search for it by topic and time, and ask with its sequence number.`,
  );
}
