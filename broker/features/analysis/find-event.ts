import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { stringifyJson, type Subscription, type TocsinEvent } from '../../../sdk/internal.ts';
import type { EventRange } from '../../kernel/blocks/protocol.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { findEvent } from '../../kernel/log/scan.ts';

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
  for (const range of ranges) {
    const found =
      range && (await findEvent(events, { ...range, newestFirst: true }, isIt, { signal, seconds: SECONDS }));
    if (found) return found;
  }
  return undefined;
}
