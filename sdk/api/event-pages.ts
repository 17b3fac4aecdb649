/** Reads a range of history to its end, for those who must have all of it. */
import type { Input, Output } from './calls.ts';
import type { ListedEvent } from './event-calls.ts';
import type { EventDetail } from './event-shapes.ts';

type Page = Output<'events.list'>;

/** A list brings only the small bodies. */
export const isWhole = (event: ListedEvent): event is EventDetail => event.body !== undefined;

/** What history lacks, without the note that the search ran out of time, which is untrue once it has gone on. */
export const lacksIn = ({ notes }: Pick<Page, 'notes'>): string[] =>
  notes.filter((note) => !note.startsWith('The search stopped'));

/** Oldest first, up to the newest event at the time of the first answer, which each page has as its `newest`. */
export async function* eventPages(
  list: (input: Input<'events.list'>) => Promise<Page>,
  range: Input<'events.list'>,
): AsyncGenerator<Page> {
  const input = { ...range, order: 'oldest', limit: 1000, bodies: 65_536, seconds: 1 } as const;
  let page = await list(input);
  const { newest } = page;
  for (yield page; page.more; yield { ...page, newest })
    page = await list({ ...input, after: page.next, before: newest + 1 });
}
