import { useCallback, useState } from 'react';
import type { Api } from '../../../sdk/api/index.ts';
import { CALENDAR_UNITS, type AttributeSpec } from '../../../engine/language/index.ts';
import { useRepeat, type Step } from '../../connection/calls.ts';
import { findTopics } from '../../draft/topics.ts';
import type { Scope } from './condition-rows.ts';

const limit = 50;
const DURATIONS = ['10s', '30s', '1m', '5m', '10m', '30m', '1h', '1d'];

async function whomToTell(api: Api, search: string): Promise<string[]> {
  const [groups, rotas, recipients, offers] = await Promise.all([
    api.call('groups.list', { search, limit }),
    api.call('rotas.list', { search, limit }),
    api.call('recipients.list', { search, limit }),
    api.call('offers.list', { limit }),
  ]);
  return [
    ...[...groups.items, ...rotas.items].map(({ name }) => name),
    ...recipients.items.map(({ id }) => id),
    ...offers.items.map(({ number }) => `offer:${number}`),
  ];
}

/** For the attributes whose likely values the broker has too many of to hand over at once. */
const SEARCHES = new Map<string, (api: Api, search: string) => Promise<string[]>>([
  ['event topic', (_api, search) => findTopics(search, limit)],
  ['send to', whomToTell],
  ['silence expect', async (api) => (await api.call('tables.list', {})).map(({ name }) => `table:${name}`)],
  ['call endpoint', (api) => api.call('actions.endpoints', {})],
  ['inhibit by', async (api) => (await api.call('subscriptions.list', {})).slice(0, 20 * limit).map(({ id }) => id)],
  [
    'send template',
    async (api, search) => (await api.call('templates.list', { search, limit })).items.map(({ name }) => name),
  ],
]);

/** Values to offer for an attribute that also takes any other. */
export function useSuggestions(
  tag: string,
  { name, type, example = '' }: AttributeSpec,
  typed: string,
  scope: Scope,
): string[] {
  const place = `${tag} ${name}`;
  const usual = place === 'send to' ? [example] : [];
  const search = usual.includes(typed) ? '' : typed;
  const [found, setFound] = useState<string[]>([]);
  const ask = useCallback<Step>(
    // Suggestions are only an aid, so without an answer there are fewer and nothing is said.
    (api, signal) =>
      SEARCHES.get(place)!(api, search).then(
        (values) => void (signal.aborted || setFound(values)),
        () => undefined,
      ),
    [place, search],
  );
  useRepeat(SEARCHES.has(place) ? ask : undefined, Infinity);
  if (place === 'event each') return scope.fields.flatMap((field) => (field.type === 'list' ? field.name : []));
  if (type === 'range') return ['1', '2', '3', '1+', '2+', '0+', '0-1'];
  if (type === 'period') return [...DURATIONS, ...CALENDAR_UNITS];
  if (type === 'keys' || type === 'expression') return scope.fields.map((field) => field.name);
  if (type === 'duration' || place === 'limit once-per') return type === 'duration' ? DURATIONS : [...DURATIONS, 'day'];
  return type === 'zone' ? Intl.supportedValuesOf('timeZone') : [...new Set([...usual, ...found])];
}
