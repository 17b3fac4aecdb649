import type { Page } from '../../../sdk/internal.ts';

export interface Paging {
  search: string;
  after?: string | undefined;
  limit: number;
}

/** One page of the keys, which are sorted, whose items hold the searched text among their words. */
export function pageAmong<Item>(
  keys: readonly string[],
  itemOf: (key: string) => Item,
  wordsOf: (item: Item) => unknown[],
  { search, after, limit }: Paging,
): Page<Item> {
  const wanted = search.trim().toLowerCase();
  const fitting = wanted ? keys.filter((key) => wordsOf(itemOf(key)).join('\n').toLowerCase().includes(wanted)) : keys;
  const first = after === undefined ? 0 : fitting.findIndex((key) => key > after);
  const shown = first < 0 ? [] : fitting.slice(first, first + limit);
  const more = shown.length > 0 && first + limit < fitting.length;
  return { items: shown.map(itemOf), next: more ? shown.at(-1) : undefined, total: fitting.length };
}

export const mapPage = <From, To>(page: Page<From>, show: (item: From) => To): Page<To> => ({
  ...page,
  items: page.items.map((item) => show(item)),
});
