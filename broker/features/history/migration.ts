/** Store format 2 had a log for each kept topic filter. This moves their events into the event log. */
import { filterCovers, parseDuration, plural } from '../../../sdk/internal.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Collection } from '../../kernel/store/collection.ts';
import type { KeptTopic } from './api.ts';

const PREFIX = 'history/';
const PAGE = { maxCount: 5000, maxBytes: 2 * 2 ** 20 };

/** Then an event stayed while any filter kept it. Now the narrowest decides, so that takes the most of those around it. */
function widen(kept: Collection<KeptTopic>): void {
  const all = [...kept.values()];
  for (const item of all) {
    const around = all.filter(({ topic }) => filterCovers(topic, item.topic));
    const { maxAge } = around.reduce((a, b) => (parseDuration(b.maxAge) > parseDuration(a.maxAge) ? b : a), item);
    const maxBytes = Math.max(...around.map((each) => each.maxBytes));
    if (maxAge !== item.maxAge || maxBytes !== item.maxBytes) kept.put(item.topic, { ...item, maxAge, maxBytes });
  }
}

/** Each round moves the oldest events in one transaction, so one that is cut off goes on at the next start. */
export async function migrateKeptHistory(
  { store, events, log }: Pick<Kernel, 'events' | 'log' | 'store'>,
  kept: Collection<KeptTopic>,
): Promise<void> {
  const sizes = await store.sizes(PREFIX);
  if (!sizes.size) return;
  const total = [...sizes.values()].reduce((sum, { count }) => sum + count, 0);
  log.info(`Moving ${plural(total, 'event')} of kept history into the event log.`);
  widen(kept);
  for (let logs = [...sizes.keys()]; logs.length;) {
    const pages = await Promise.all(logs.map((name) => store.read(name, PAGE)));
    const through = Math.min(...pages.map((page) => page.at(-1)?.position ?? Infinity));
    const entries = pages.flat().filter(({ position }) => position <= through);
    const once = new Map(entries.map(({ position, event }) => [position, event!]));
    for (const event of [...once.values()].sort((a, b) => a.sequence - b.sequence)) events.commit(event);
    logs = logs.filter((_, at) => pages[at]!.length);
    for (const name of logs) store.truncate(name, through);
    await store.saved();
  }
}
