import { expect, it } from 'vitest';
import { CORE_TAGS, topicMatches } from '../../../engine/language/index.ts';
import { complete } from './completions.ts';

const vocabulary = { tags: CORE_TAGS, eventAttributes: [], modes: [{ name: 'push' }, { name: 'pull' }] };
const FIELDS = { 'plant/temp': [{ name: 'celsius', type: 'number' }], door: [{ name: 'open', type: 'boolean' }] };
const known = {
  topics: async (search) => Object.keys(FIELDS).filter((topic) => topic.includes(search)),
  fields: async (filter = '#') =>
    Object.entries(FIELDS).flatMap(([topic, own]) => (topicMatches(filter, topic) ? own : [])),
};

it.each([
  ['<subscription><or></or><notify mode="push"><', 0, ['field', 'limit', 'inhibit', 'send', 'publish', 'call']],
  ['<seq when="a > 1"><!-- <and> --><event topic="a"/></s', 1, ['seq']],
  ['<event topic="a" when="x > 1" a', 1, ['as', 'by']],
  ['<event topic="plant/t', 7, ['plant/temp']],
  ['<notify mode="', 0, ['push', 'pull']],
  [`<event topic="plant/+" when="unit = 'C' AND ce`, 2, ['celsius']],
  ['<subscription by="', 0, ['celsius', 'open']],
  ['<seq> ', 0, []],
  ['A; B', 0, []],
])('completes %s', async (before, typed, labels) => {
  const found = await complete(before, vocabulary, known);
  expect(found.items.filter(({ kind }) => kind !== 'function').map(({ label }) => label)).toEqual(labels);
  expect(found.typed).toBe(typed);
});
