import type { FilledPlace, Occurrence, Pattern, Subscription, TocsinEvent } from '../contracts/index.ts';

/** What a match carries as an event beside its body, for as long as that event is kept. */
export type MatchNote = {
  /** The sequence number of the published event that led to it. */
  cause: number;
  revision: number;
  /** If it reached its readers together with an earlier event, the sequence number of the first such. */
  turn?: number;
  /** For each place: the node's id, and the position of its event among the match's. */
  places: [string, number][];
};

export function noteOf({ nodes }: Pattern, { places }: Occurrence, cause: number, revision: number): MatchNote {
  let position = -1;
  const filled = places.map(({ node, arrival }, i): [string, number] => [
    nodes[node]!.source.id,
    places[i - 1]?.arrival === arrival ? position : ++position,
  ]);
  return { cause, revision, places: filled };
}

export function readNote(event: TocsinEvent): MatchNote | undefined {
  return event.form === 'match' ? (event.native as MatchNote | undefined) : undefined;
}

/** Which event filled which place. Without `subscription`, as after an edit, the aliases are unknown. */
export function placesOf(match: TocsinEvent, subscription: Subscription | undefined): FilledPlace[] {
  const { events } = match.data as { events: FilledPlace['event'][] };
  return (readNote(match)?.places ?? []).map(([node, position]) => {
    const index = subscription?.nodes.findIndex(({ id }) => id === node) ?? -1;
    const aliases = [...(subscription?.aliases ?? [])].flatMap(([alias, indexes]) =>
      indexes.includes(index) ? [alias] : [],
    );
    return { node, aliases, event: events[position]! };
  });
}
