import { expect, it } from 'vitest';
import { CORE_TAGS, topicMatches } from '../../../engine/language/index.ts';
import { vocabulary as allWords } from '../../../test/support/vocabulary.ts';
import { complete } from './completions.ts';

const vocabulary = { tags: CORE_TAGS, eventAttributes: [], modes: [{ name: 'push' }, { name: 'pull' }] };
const FIELDS = { 'plant/temp': [{ name: 'celsius', type: 'number' }], door: [{ name: 'open', type: 'boolean' }] };
const known = {
  topics: async (search) => Object.keys(FIELDS).filter((topic) => topic.includes(search)),
  fields: async (filter = '#') =>
    Object.entries(FIELDS).flatMap(([topic, own]) => (topicMatches(filter, topic) ? own : [])),
};

it('offers what the operators add: their tags, the attributes of a place, and the functions', async () => {
  const labelsAfter = async (before) => (await complete(before, allWords, known)).items.map(({ label }) => label);
  expect(await labelsAfter('<subscription><')).toContain('run');
  expect(await labelsAfter('<run><event ')).toEqual(expect.arrayContaining(['times', 'each']));
  expect(await labelsAfter('<seq><event ')).not.toContain('times');
  expect(await labelsAfter('<window ')).toEqual(expect.arrayContaining(['last', 'gap', 'zone', 'settle']));
  expect(await labelsAfter('<window over="')).toContain('day');
  expect(await labelsAfter('<window when="')).toEqual(expect.arrayContaining(['zscore', 'any', 'from_base64']));
  expect(await labelsAfter('<run><event when="')).toContain('prev');
});

it.each([
  ['<subscription><or></or><notify mode="push"><', 0, ['field', 'limit', 'inhibit', 'send', 'publish', 'call']],
  ['<seq when="a > 1"><!-- <and> --><event topic="a"/></s', 1, ['seq']],
  ['<event topic="a" when="x > 1" a', 1, ['as', 'by', 'each']],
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
