import { useCallback, useRef, useState } from 'react';
import { messageOf } from '../../sdk/api/index.ts';
import { call, failureOf, useRepeat, type Step } from '../connection/calls.ts';
import { showInTurn } from '../ui/slices.ts';
import type { EventChoice } from './choices.ts';
import { fill, isGap, itemsOf, placeOf, trim, type Gap, type Item } from './feed.ts';

/** A list that moves is only glanced at. One that stands still must miss nothing, so it takes all that one answer can hold. */
const [GLANCE, PAGE, MOST] = [100, 300, 1000];
/** So many are kept while the list moves, and as many again are collected while it stands still. */
export const MAX_ITEMS = 10_000;
/** Bodies up to this size come with the list, and so can be read after history has let them go. */
const BODIES = 2048;

interface Fetched {
  /** Undefined until the first answer. */
  items?: Item[];
  /** The highest sequence number that has been asked about. */
  newest: number;
  error?: string;
  /** The condition that they were fetched with. */
  when?: string;
}

export interface Feed extends Fetched {
  fetchGap: (gap: Gap) => void;
}

/** The events that fit a choice. Another topic or source needs a new `key`. While `stillSince`, all that comes is collected. */
export function useFeed({ topic, source, when }: EventChoice, stillSince: number | undefined): Feed {
  const [fetched, setFetched] = useState<Fetched>({ newest: 0, when });
  const latest = useRef(fetched);
  const fetching = useRef(new WeakSet<Gap>());
  const update = useCallback((change: Partial<Fetched>) => {
    latest.current = { ...latest.current, error: undefined, ...change };
    showInTurn(() => setFetched(latest.current));
  }, []);

  const fillGap = useCallback(
    async (gap: Gap, limit: number): Promise<void> => {
      if (fetching.current.has(gap)) return;
      fetching.current.add(gap);
      try {
        const { after, before } = gap;
        const page = await call('events.list', { topic, source, when, after, before, limit, bodies: BODIES });
        if (latest.current.items) update({ items: fill(latest.current.items, gap, page) });
      } finally {
        fetching.current.delete(gap);
      }
    },
    [topic, source, when, update],
  );

  const step = useCallback<Step>(
    async (api, signal) => {
      if (latest.current.when !== when) latest.current = { newest: 0, when };
      // A broker that was restarted may have skipped numbers, but never reuses one, so the list goes on across it.
      const { newest: after, items: before = [] } = latest.current;
      const still = stillSince !== undefined && after > 0;
      const collected = (items: Item[]): Item[] => items.filter((item) => placeOf(item) > stillSince!);
      if (still && collected(before).length >= MAX_ITEMS) return;
      try {
        const input = { topic, source, when, after, limit: still ? MOST : GLANCE, bodies: BODIES };
        const page = await api.call('events.list', input, signal);
        // Another broker now has this address.
        if (page.newest < after) return update({ items: undefined, newest: 0 });
        const added = itemsOf(page, { after, before: page.newest + 1 });
        if (!added.length && latest.current.items && !latest.current.error) {
          latest.current = { ...latest.current, newest: page.newest };
          return;
        }
        const items = [...added, ...(latest.current.items ?? [])];
        update({ items: still ? items : trim(items, MAX_ITEMS), newest: page.newest });
        while (still && !signal.aborted) {
          const fresh = collected(latest.current.items!);
          const gap = fresh.findLast((item): item is Gap => isGap(item) && !item.lost && !fetching.current.has(item));
          if (!gap || fresh.length >= MAX_ITEMS) break;
          await fillGap(gap, MOST);
        }
      } catch (thrown) {
        const error = failureOf(thrown, signal);
        if (error) update({ error });
      }
    },
    [topic, source, when, stillSince, update, fillGap],
  );
  useRepeat(step, 500);

  const fetchGap = useCallback(
    (gap: Gap) => void fillGap(gap, PAGE).catch((error: unknown) => update({ error: messageOf(error) })),
    [fillGap, update],
  );
  return { ...fetched, fetchGap };
}
