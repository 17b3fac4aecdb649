/**
 * What is made from events carries the topic filters that it was made from, and is only for those who may read them all.
 * Filters, and not the events' own topics, since a match also tells of the events that did not come.
 */
import { filterCovers, isRecord, type Data } from '../language/index.ts';

/** The filters as a sorted JSON list, so that equal ones are one key in a map or a table. */
export type Provenance = string;

/** Whoever reads: an account, or a subscription with its owner's rights. */
export interface Reader {
  covers(provenance: Provenance): boolean;
}

export const FROM_NO_TOPIC: Provenance = '[]';
/** Stands for one that is not known. */
export const FROM_ANY_TOPIC: Provenance = '["#"]';

/** A subscription that reads thousands of others would put all their topics on each match. */
const MAX_JOINED = 200;

export const provenanceOf = (filters: Iterable<string>): Provenance => JSON.stringify([...new Set(filters)].sort());
export const filtersOf = (provenance: Provenance): string[] => JSON.parse(provenance) as string[];

/** Covers all that either does. Past a bound it names wider filters, which fewer may read. */
export function joinProvenance(a: Provenance, b: Provenance): Provenance {
  const own = filtersOf(a);
  const added = filtersOf(b).filter((filter) => !own.some((each) => filterCovers(each, filter)));
  if (!added.length) return a;
  let filters = [...own, ...added];
  for (let levels = 3; filters.length > MAX_JOINED && levels >= 0; levels--) {
    const widen = (filter: string): string => {
      const parts = filter.split('/');
      const kept = filter.startsWith('$') ? Math.max(1, levels) : levels;
      return parts.length > kept ? [...parts.slice(0, kept), '#'].join('/') : filter;
    };
    filters = [...new Set(filters.map(widen))];
  }
  return provenanceOf(filters);
}

/** For a match that came with none, as from another broker: the topics of its events, and of theirs. */
export function provenanceOfMatch(match: Data): Provenance {
  const topicsIn = (data: Data | undefined): string[] => {
    const events = isRecord(data) && typeof data.subscription === 'string' ? data.events : undefined;
    if (!Array.isArray(events)) return [];
    const ofEvent = (event: Data): string[] =>
      isRecord(event) && typeof event.topic === 'string' ? [event.topic, ...topicsIn(event.data)] : ['#'];
    return events.length ? events.flatMap(ofEvent) : ['#'];
  };
  return provenanceOf(topicsIn(match));
}
