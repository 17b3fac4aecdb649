import { expect, test } from 'vitest';
import { formatProblem } from '../../engine/language/index.ts';
import { readYaml, type YamlError } from './read.ts';

const told = (error: unknown): string => formatProblem((error as YamlError).problem, 'a.yaml');

test('gives each document as data, with long integers exact and each value as it was typed', () => {
  const [first, second, ...rest] = readYaml('\uFEFFa: [0x10, 9007199254740993, no]\r\n---\r\n7: 1.10\r\n---\r\n');
  expect([first!.data, second!.data, rest]).toEqual([{ a: [16, 9007199254740993n, 'no'] }, { 7: 1.1 }, []]);
  expect([first!.spellingAt(['a', 0]), second!.spellingAt(['7']), first!.spellingAt(['b'])]).toEqual([
    '0x10',
    '1.10',
    undefined,
  ]);
});

test('places an error at a value, at its key, or at the nearest thing that exists', () => {
  const [document] = readYaml('# note\ntests:\n  - name: one\n    until: 10x\n');
  expect(told(document!.errorAt(['tests', 0, 'until'], 'No.'))).toBe('a.yaml:4:12: No.');
  expect(told(document!.errorAt(['tests', 0, 'until'], 'No.', 'key'))).toBe('a.yaml:4:5: No.');
  expect(told(document!.errorAt(['tests', 0, 'events'], 'No.'))).toBe('a.yaml:3:5: No.');
});

test.each([
  ['a: 1\na: 2', /^a.yaml:2:1: .*unique/],
  ['a:\n\t- 1', /^a.yaml:2:1: .*Tabs/],
  ['a: *.exe', /^a.yaml:1:4: .*in quotes/],
  ['a: !important', /^a.yaml:1:4: .*tag/],
  ['a: &x [*x]', /^a.yaml:1:8: .*inside/],
])('refuses %j with its place', async (text, message) => {
  expect(await Promise.resolve(text).then(readYaml).catch(told)).toMatch(message);
});
