/** The items of RSS 1.0, RSS 2.0 and Atom (RFC 4287), in one shape. */
import { formatTime, isRecord, readTime, type Data } from '../../../sdk/internal.ts';
import { valueAt } from './changes.ts';

const listOf = (data: Data | undefined): Data[] => (data === undefined ? [] : [data].flat());

/** An element's words, wherever it keeps them. */
function textOf(data: Data | undefined): string {
  const [first] = listOf(data);
  const text = isRecord(first) ? (first.text ?? first.name ?? first.term ?? first.href) : first;
  return typeof text === 'string' ? text : '';
}

function timeOf(text: string): string | undefined {
  // RFC 822's dates are among those that JavaScript reads.
  const time = readTime(text) ?? Date.parse(text);
  return Number.isNaN(time) ? undefined : formatTime(time);
}

function readItem(item: Data): Record<string, Data> {
  const first = (...names: string[]): string => names.map((name) => textOf(valueAt(item, name))).find(Boolean) ?? '';
  const link = textOf(
    listOf(valueAt(item, 'link')).find((each) => (valueAt(each, 'rel') ?? 'alternate') === 'alternate'),
  );
  const [title, summary] = [first('title'), first('description', 'summary', 'content', 'encoded')];
  return {
    id: first('guid', 'id', 'about') || link || title || summary.slice(0, 200),
    title,
    link,
    summary,
    author: first('author', 'creator'),
    published: timeOf(first('pubDate', 'published', 'date', 'updated')) ?? null,
    updated: timeOf(first('updated')) ?? null,
    categories: listOf(valueAt(item, 'category')).map(textOf),
  };
}

const PLACES = { rss: 'rss.channel.item', RDF: 'RDF.item', feed: 'feed.entry' };

/** Oldest first. Undefined if the document is no feed. */
export function itemsOf(document: Record<string, Data>): Data[] | undefined {
  const place = Object.entries(PLACES).find(([root]) => root in document)?.[1];
  if (place === undefined) return undefined;
  const items = listOf(valueAt(document, place)).map(readItem).reverse();
  const time = ({ published }: Record<string, Data>): number => Date.parse(published as string);
  return items.every(({ published }) => published) ? items.sort((a, b) => time(a) - time(b)) : items;
}
