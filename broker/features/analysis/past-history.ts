/** Reads a range of the event log for a backtest, a page at a time. */
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { Hints } from '../../../formats/files/index.ts';
import { joinProvenance, listWords, provenanceOf, quote, topicMatches } from '../../../sdk/internal.ts';
import type { Provenance, Subscription, TocsinEvent } from '../../../sdk/internal.ts';
import type { EventRange } from '../../kernel/blocks/protocol.ts';
import { MARKS } from '../../kernel/blocks/retention.ts';
import type { Rights } from '../../kernel/interact/rights.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { scan } from '../../kernel/log/scan.ts';
import { BROKER_MARKS } from '../../kernel/subscribe/marks.ts';
import type { Effort } from './effort.ts';
import type { Entry, Past, TableSet } from './past.ts';
import { findRange, seenBy, type Wanted } from '../../kernel/control/past-range.ts';
import { PastTables } from './past-tables.ts';
import { SAMPLE_SIZE } from './samples.ts';

const PAGE = 20_000;
const MAX_SAMPLED_BYTES = 32 * 2 ** 20;
const MAX_SAMPLED_FILTERS = 5;

/** The newest events of a range, newest first. */
export async function newestEvents(
  kernel: Pick<Kernel, 'events'>,
  range: EventRange,
  rights: Rights,
  limit: number,
  { signal }: Effort,
): Promise<TocsinEvent[]> {
  const events: TocsinEvent[] = [];
  let bytes = 0;
  const take = (whole: TocsinEvent): boolean => {
    const event = seenBy(rights, whole);
    if (event) bytes += events[events.push(event) - 1]!.size;
    return events.length < limit && bytes < MAX_SAMPLED_BYTES;
  };
  await scan(kernel.events, { ...range, newestFirst: true }, take, { expected: limit, signal });
  return events;
}

export async function pastOfHistory(
  kernel: Pick<Kernel, 'events' | 'pipeline' | 'tables'>,
  subscriptions: readonly Subscription[],
  wanted: Wanted,
  rights: Rights,
  effort: Effort,
): Promise<Past> {
  const filters = [...new Set(subscriptions.flatMap(topicsReadBy))];
  const versions = new PastTables(kernel, subscriptions);
  const marks = [`${BROKER_MARKS}+`, ...versions.filters];
  const { from, to, after, before, notes } = await findRange(kernel, filters, marks, wanted, rights, effort.signal);
  const sampled = filters.slice(0, MAX_SAMPLED_FILTERS);
  const sample: TocsinEvent[] = [];
  for (const topic of sampled) {
    const share = Math.ceil(SAMPLE_SIZE / sampled.length);
    sample.push(...(await newestEvents(kernel, { topics: [topic], after, before }, rights, share, effort)));
  }

  const outdated = new Set<string>();
  async function tablesAfter(sequence: number): Promise<TableSet> {
    await versions.moveTo(sequence);
    // A table that was made for this very pattern is of no use unless it also stands for the time before.
    return new Map(versions.names.map((name) => [name, versions.tables.get(name) ?? kernel.tables.get(name)]));
  }
  function noteOutdated(tables: TableSet): TableSet {
    for (const [name, table] of tables) if (table !== kernel.tables.get(name)) outdated.add(name);
    return tables;
  }

  const [hints, unheard] = [new Hints(subscriptions), new Set(filters)];
  let joined: Provenance | undefined;
  function see({ topic, data, form, headers, provenance, sharing }: TocsinEvent): void {
    for (const filter of unheard) if (topicMatches(filter, topic)) unheard.delete(filter);
    // A match's fields, and a body that is one value, are not read by the names in their data.
    if (form !== 'match' && typeof data === 'object') hints.see({ topic, data, form, headers });
    if (provenance !== undefined && provenance !== joined && sharing !== 'redacted')
      past.provenance = joinProvenance(past.provenance, (joined = provenance));
  }

  let next: number | undefined = after;
  const past: Past = {
    ...{ from, to, sample, clock: subscriptions[0]!.clock, reader: rights, isHeld: false },
    provenance: provenanceOf(filters),
    tables: noteOutdated(await tablesAfter(after)),
    async read(effort) {
      if (next === undefined) return undefined;
      const page = await kernel.events.page({ topics: [...filters, ...marks], after: next, before }, PAGE);
      const entries: Entry[] = [];
      let change: TocsinEvent | undefined;
      function* take(): Generator<void> {
        for (const each of page.events) {
          if (!each.topic.startsWith(MARKS)) {
            const event = seenBy(rights, each);
            if (event) see(event);
            if (event) entries.push(event);
          } else if (versions.changedBy(each)) return void (change = each);
          else entries.push({ mark: each });
          yield;
        }
      }
      await effort.run(take());
      // A page ends at a change of a table, so that it holds one version at most.
      if (change) entries.push({ mark: change, tables: noteOutdated(await tablesAfter(change.sequence)) });
      next = change ? change.sequence : page.next;
      return entries;
    },
    notes() {
      const where = (wanted.from ?? wanted.to) === undefined ? '' : ' that came in this range';
      return [
        ...notes,
        ...[...outdated].map(
          (name) => `The table ${quote(name)} has changed since. Each event sees it as it was then.`,
        ),
        ...(next === undefined && unheard.size ? [`History holds nothing on ${listWords([...unheard])}${where}.`] : []),
        ...(next === undefined ? hints.list('flags', 'event') : []),
      ];
    },
  };
  return past;
}
