import additions from '../cases/additions.json';
import corrections from '../cases/corrections.json';
import patterns from '../cases/patterns.json';

export const cases = [...patterns.cases, ...corrections.cases, ...additions.cases];
export const { payloads } = corrections;

/** Matches as the worked cases give them, in an order that can be compared. */
export const inAnyOrder = (matches) =>
  matches
    .map(({ key, time, events, cleared = false }) =>
      JSON.stringify([key, time, Array.isArray(events) ? events.map((each) => each.id ?? each) : events, cleared]),
    )
    .sort();
