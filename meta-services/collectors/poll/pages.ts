/** Reads all the pages of an answer. */
import { InputError, plural, stringifyJson } from '../../../sdk/internal.ts';
import type { HttpAnswer } from '../../../sdk/node/internal.ts';
import type { Records } from './records.ts';
import type { Poll } from './settings.ts';

const USUAL_PAGES = 100;
/** RFC 8288, 3: a target, and then its parameters, in whose quotes a comma or a semicolon is only text. */
const LINK = /<([^<>]*)>((?:[^,"<]|"(?:[^"\\]|\\.)*")*)/g;
const PARAMETER = /;\s*([^\s=;]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*))/g;

export function nextPageOf({ headers }: Pick<HttpAnswer, 'headers'>, url: string): string | undefined {
  for (const [, target, parameters] of (headers.get('link') ?? '').matchAll(LINK)) {
    const [, , quoted, bare] = [...parameters!.matchAll(PARAMETER)].find(([, name]) => /^rel$/i.test(name!)) ?? [];
    if (!/(?:^|\s)next(?:\s|$)/i.test(quoted ?? bare ?? '')) continue;
    if (!URL.canParse(target!, url)) throw new InputError('Its link to the next page is no address.');
    const [next, { origin, username, password }] = [new URL(target!, url), new URL(url)];
    return (next.origin === origin ? Object.assign(next, { username, password }) : next).href;
  }
  return undefined;
}

export interface Page extends Records {
  next: string | undefined;
}

/** A list whose end was not reached is only a window on it, as a feed is. */
export async function withLaterPages(
  first: Page,
  poll: Poll,
  maxRecords: number,
  read: (url: string) => Promise<Page>,
): Promise<Records & { warning?: string }> {
  const all = { ...first };
  const [urls, earlier] = [new Set([poll.url]), new Set<string>()];
  for (let page = first; ;) {
    if (all.records.length > maxRecords)
      throw new InputError(`It has over ${plural(maxRecords, 'record')}, which is more than maxRecords.`);
    // Some servers name a next page for ever, and end with an empty one.
    if (!page.next || first.kind !== 'list' || !page.records.length) return all;
    if (urls.has(page.next)) throw new InputError(`Page ${urls.size} leads back to an earlier one.`);
    if (urls.size === (poll.pages ?? USUAL_PAGES)) {
      const warning = `It has more than ${USUAL_PAGES} pages, and the rest are not read. Say how many to read, as pages.`;
      return { ...all, kind: 'feed', ...(!poll.pages && { warning }) };
    }
    for (const record of page.records) earlier.add(stringifyJson(record));
    urls.add(page.next);
    page = await read(page.next);
    // What is added to a list while it is being read pushes a record on to the next page.
    all.records = all.records.concat(page.records.filter((record) => !earlier.has(stringifyJson(record))));
    all.faults = all.faults.concat(page.faults.map((fault) => `page ${urls.size}, ${fault}`));
  }
}
