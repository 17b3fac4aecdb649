/**
 * Every place has an address. Its fragment names the view and what is open in it, and its query narrows that, as in
 * `#/detection/overheat?key=press-4`. Views keep no such choice themselves, so a reload, a link and Back all show the same.
 */
import { useCallback, useMemo } from 'react';
import { create } from 'zustand';
import { VIEW_NAMES } from './view-names.ts';

/** One that is undefined or empty is left out of the address. */
export type Query = Record<string, string | undefined>;
type Place = string[] | [...string[], Query];

/** `push` makes a step that Back undoes. `replace` is for typing, where each letter would be one. */
export type Step = 'push' | 'replace';

/** The browser tells of a new address a moment late, which would move the caret of a box that shows part of it. */
const useHash = create(() => location.hash);
/** By view, the query that it last had. */
const lastQueries = new Map<string | undefined, Query>();

const pathOf = (hash: string): string => hash.split('?', 1)[0]!;
const queryTextOf = (hash: string): string => hash.slice(pathOf(hash).length);
const readQuery = (text: string): Query => Object.fromEntries(new URLSearchParams(text));

function arrive(hash: string): void {
  lastQueries.set(currentRoute(hash)[0], readQuery(queryTextOf(hash)));
  useHash.setState(hash);
}

arrive(location.hash);
window.addEventListener('hashchange', () => arrive(location.hash));

function go(hash: string, step: Step): void {
  if (step === 'push') location.hash = hash;
  else location.replace(hash);
  arrive(hash);
}

export function currentRoute(hash = location.hash): string[] {
  try {
    const route = pathOf(hash).split('/').slice(1).map(decodeURIComponent);
    // Bookmarks and remembered windows may name the inbox, whose pages are tabs of Alarms.
    return route[0] === 'inbox' ? ['alarms', route[1] || 'matches', ...route.slice(2)] : route;
  } catch {
    return [];
  }
}

export const currentQuery = (): Query => readQuery(queryTextOf(useHash.getState()));

/** A query may come last. The business that an admin has chosen goes along to every place. */
export function hrefOf(...place: Place): string {
  const parts: (string | Query)[] = place;
  const route = parts.filter((part) => typeof part === 'string');
  const resumes = VIEW_NAMES.some((view) => view.name === route[0] && 'resumes' in view);
  const given = parts.find((part) => typeof part === 'object');
  const { business } = currentQuery();
  const query: Query = given ? { business, ...given } : { ...(resumes && lastQueries.get(route[0])), business };
  const pairs = Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1]));
  // Topics and times stay legible.
  const text = String(new URLSearchParams(pairs)).replace(/%2F|%3A/g, decodeURIComponent);
  return `#/${route.map(encodeURIComponent).join('/')}${text && `?${text}`}`;
}

export function navigate(...place: Place): void {
  go(hrefOf(...place), 'push');
}

/** For where to go once some work is done. Whoever has gone elsewhere in the meantime stays there, and then it gives false. */
export function navigateLater(): (...place: Place) => boolean {
  const from = pathOf(location.hash);
  return (...place) => pathOf(location.hash) === from && (navigate(...place), true);
}

export function changeQuery(changes: Query, step: Step = 'push'): void {
  go(hrefOf(...currentRoute(), { ...currentQuery(), ...changes }), step);
}

export const useRoute = (): string[] => currentRoute(useHash(pathOf));

export function useQuery(): Query {
  const text = useHash(queryTextOf);
  return useMemo(() => readQuery(text), [text]);
}

/** As `useState`, for one part of the query. */
export function useParameter(name: string, step: Step = 'push'): [string | undefined, (value?: string) => void] {
  const value = useHash((hash) => readQuery(queryTextOf(hash))[name]);
  return [value, useCallback((next) => changeQuery({ [name]: next }, step), [name, step])];
}

/** For the text of a search box. */
export function useSearch(name = 'search'): [string, (text: string) => void] {
  const [text = '', setText] = useParameter(name, 'replace');
  return [text, setText];
}

/** For one of a few values. Anyone can write an address, so any other counts as none. */
export function useOption<Option extends string>(
  name: string,
  options: readonly Option[],
): [Option | undefined, (option?: Option) => void] {
  const [value, setValue] = useParameter(name);
  return [options.find((option) => option === value), setValue];
}
