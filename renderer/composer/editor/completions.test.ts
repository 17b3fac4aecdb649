import { expect, it } from 'vitest';
import { CORE_TAGS } from '../../../broker/language/index.ts';
import { complete } from './completions.ts';

const vocabulary = { tags: CORE_TAGS, eventAttributes: [], modes: [{ name: 'push' }, { name: 'pull' }] };
const topics = [
  { topic: 'plant/temp', fields: [{ name: 'celsius', type: 'number' }] },
  { topic: 'door', fields: [{ name: 'open', type: 'boolean' }] },
];

it.each([
  ['<subscription><or></or><notify mode="push"><', 0, ['field', 'limit', 'send']],
  ['<seq when="a > 1"><!-- <and> --><event topic="a"/></s', 1, ['seq']],
  ['<event topic="a" when="x > 1" a', 1, ['as', 'by']],
  ['<event topic="plant/t', 7, ['plant/temp', 'door']],
  ['<notify mode="', 0, ['push', 'pull']],
  [`<event topic="plant/+" when="unit = 'C' AND ce`, 2, ['celsius']],
  ['<seq> ', 0, []],
  ['A; B', 0, []],
])('completes %s', (before, typed, labels) => {
  const found = complete(before, vocabulary, topics);
  expect(found.items.filter(({ kind }) => kind !== 'function').map(({ label }) => label)).toEqual(labels);
  expect(found.typed).toBe(typed);
});
