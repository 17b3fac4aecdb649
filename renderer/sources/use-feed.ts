import { useCallback, useRef, useState } from 'react';
import { lacksIn, messageOf, type Output } from '../../sdk/api/index.ts';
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
/** What a search has not read by then stands as a gap, so that the list shows soon however large history is. */
const SECONDS = 0.3;
const MAX_NOTES = 3;

interface Fetched {
  /** Undefined until the first answer. */
  items?: Item[];
  /** The highest sequence number that has been asked about. */
  newest: number;
  error?: string;
  /** What history lacks in the part that has been read. */
  notes?: string[];
  /** The condition and the range that they were fetched with. */
  asked: string;
}

export interface Feed extends Fetched {
  fetchGap: (gap: Gap) => void;
}

const notesWith = (page: Output<'events.list'>, { notes = [] }: Fetched): string[] =>
  [...new Set([...notes, ...lacksIn(page)])].slice(-MAX_NOTES);

export const askedOf = ({ when, from, to }: EventChoice): string => JSON.stringify([when, from, to]);

/** The events that fit a choice. Another topic or source needs a new `key`. While `stillSince`, all that comes is collected. */
export function useFeed(choice: EventChoice, stillSince: number | undefined): Feed {
  const { topic, source, when, from, to } = choice;
  const asked = askedOf(choice);
  const [fetched, setFetched] = useState<Fetched>({ newest: 0, asked });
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
        const input = { topic, source, when, from, to, after, before, limit, bodies: BODIES, seconds: SECONDS };
        const page = await call('events.list', input);
        const { items } = latest.current;
        if (items?.includes(gap)) update({ items: fill(items, gap, page), notes: notesWith(page, latest.current) });
      } finally {
        fetching.current.delete(gap);
      }
    },
    [topic, source, when, from, to, update],
  );

  const step = useCallback<Step>(
    async (api, signal) => {
      if (latest.current.asked !== asked) latest.current = { newest: 0, asked };
      // A broker that was restarted may have skipped numbers, but never reuses one, so the list goes on across it.
      const { newest: after, items: before = [] } = latest.current;
      const still = stillSince !== undefined && after > 0;
      const collected = (items: Item[]): Item[] => items.filter((item) => placeOf(item) > stillSince!);
      if (still && collected(before).length >= MAX_ITEMS) return;
      try {
        const limit = still ? MOST : GLANCE;
        const input = { topic, source, when, from, to, after, limit, bodies: BODIES, seconds: SECONDS };
        const page = await api.call('events.list', input, signal);
        // Another broker now has this address.
        if (page.newest < after) return update({ items: undefined, newest: 0 });
        const added = itemsOf(page, { after, before: page.newest + 1 });
        if (!added.length && latest.current.items && !latest.current.error) {
          latest.current = { ...latest.current, newest: page.newest };
          return;
        }
        const items = [...added, ...(latest.current.items ?? [])];
        const notes = notesWith(page, latest.current);
        update({ items: still ? items : trim(items, MAX_ITEMS), newest: page.newest, notes });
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
    [topic, source, when, from, to, asked, stillSince, update, fillGap],
  );
  useRepeat(step, 500);

  const fetchGap = useCallback(
    (gap: Gap) => void fillGap(gap, PAGE).catch((error: unknown) => update({ error: messageOf(error) })),
    [fillGap, update],
  );
  return { ...fetched, fetchGap };
}
