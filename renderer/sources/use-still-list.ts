import { useCallback, useMemo, useState } from 'react';
import type { EventChoice } from './choices.ts';
import { isEvent, placeOf } from './feed.ts';
import { askedOf, useFeed, type Feed } from './use-feed.ts';

/** What the list may have to stand still for. */
type Reasons = Partial<Record<'paused' | 'held' | 'scrolled' | 'selected', boolean>>;

interface StillList extends Feed {
  reasons: Reasons;
  setReasons: (changed: Reasons) => void;
  /** How many events have come since it stood still. */
  waiting: number;
  /** Lets those in, and goes on standing still. */
  showWaiting: () => void;
}

/** A feed whose `items` stay as they are while there is a reason for that. */
export function useStillList(choice: EventChoice): StillList {
  const [reasons, setAll] = useState<Reasons>({});
  // Where it stood says nothing of the events of another condition or range.
  const asked = askedOf(choice);
  const [stood, setStood] = useState<{ since?: number; asked: string }>();
  const since = stood?.asked === asked ? stood.since : undefined;
  const setSince = (newest: number | undefined): void => setStood({ since: newest, asked });
  const feed = useFeed(choice, since);
  const isStill = Object.values(reasons).some(Boolean);
  if (feed.items && feed.asked === asked && isStill !== (since !== undefined))
    setSince(isStill ? feed.newest : undefined);

  const [items, waiting] = useMemo(() => {
    const fresh = feed.items?.findLastIndex((item) => placeOf(item) > (since ?? Infinity) + 0.5) ?? -1;
    if (fresh < 0) return [feed.items, 0];
    return [feed.items!.slice(fresh + 1), feed.items!.slice(0, fresh + 1).filter(isEvent).length];
  }, [feed.items, since]);

  const setReasons = useCallback((changed: Reasons) => {
    const differs = (old: Reasons): boolean =>
      Object.entries(changed).some(([name, on]) => (old[name as keyof Reasons] ?? false) !== on);
    setAll((old) => (differs(old) ? { ...old, ...changed } : old));
  }, []);
  return { ...feed, items, reasons, setReasons, waiting, showWaiting: () => setSince(feed.newest) };
}
