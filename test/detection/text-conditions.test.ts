import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cluesOf } from '../../engine/contracts/clues.ts';
import { TocsinEvent, asTruth, compileExpression } from '../../sdk/internal.ts';
import { origin, pairs, parse, services } from './rig.ts';

const conditionOf = (when) =>
  parse(`<subscription id="s"><event topic="t" when="${when.replaceAll('<', '&lt;')}"/></subscription>`)?.pattern
    .condition;

/** Few pieces, so that they meet; and the letters whose cases are not a pair. */
const PIECES = [
  'ab',
  'AB',
  'abc',
  'cdab',
  'k',
  'K',
  's',
  'ſ',
  'ß',
  'SS',
  'i',
  'İ',
  'ı',
  'σ',
  'ς',
  'Σ',
  'я',
  'Я',
  '𐐀',
  '𐐨',
  '.',
  '1',
  ' ',
];
const joined = (pieces, minLength, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { minLength, maxLength }).map((parts) => parts.join(''));
const SIGNS = [
  '(',
  ')',
  '(?:',
  '(?i)',
  '|',
  '*',
  '+',
  '?',
  '{2}',
  '{0,1}',
  '{',
  '[ab]',
  '[^]a]',
  '\\.',
  '\\d',
  '\\x61',
  '\\Qab\\E',
  '^',
  '$',
  '\\b',
];
const subject = fc.constantFrom('x', 'x', 'y', 'lower(x)', 'upper(x)', '$data');
const one = fc.oneof(
  fc
    .tuple(subject, fc.constantFrom('LIKE', 'ILIKE', 'NOT LIKE'), joined([...PIECES, '%', '%', '%', '_'], 1, 3))
    .map(([of, like, text]) => `${of} ${like} '%${text}%'`),
  fc.tuple(subject, joined(PIECES, 0, 2)).map(([of, text]) => `contains(${of}, '${text}')`),
  fc
    .tuple(subject, joined([...PIECES, '*', '?', '[ak]'], 1, 3), joined(PIECES, 1, 2))
    .map(([of, a, b]) => `wildcard(${of}, '*${a}*', '${b}*')`),
  fc.tuple(subject, joined([...PIECES, ...SIGNS], 1, 5)).map(([of, source]) => `matches(${of}, '${source}')`),
  fc
    .tuple(subject, joined(PIECES, 1, 2), joined(PIECES, 1, 1), fc.constantFrom('', '?', '*', '+'))
    .map(([of, a, b, count]) => `matches(${of}, '(?i)(${a}|${b})${count}${b}')`),
);
const when = fc.oneof(
  one,
  fc.tuple(one, fc.constantFrom('AND', 'OR', 'AND NOT'), one).map((parts) => parts.join(' ')),
);
const text = joined(PIECES, 0, 10);
const data = fc.record({
  x: fc.oneof({ weight: 5, arbitrary: text }, fc.array(text), fc.constantFrom(1, null)),
  y: text,
});

test.each([...new Set(pairs.map(({ filter }) => filter))])(
  '%s finds the text conditions that a test of each finds',
  (name) => {
    let found = 0;
    fc.assert(
      fc.property(fc.array(when, { minLength: 12 }), fc.array(data, { minLength: 12 }), (texts, rows) => {
        const index = services.instance('filter', `filter.${name}`).createIndex(compileExpression);
        const targets = texts
          .map((text) => ({ text, condition: conditionOf(text) }))
          .filter(({ condition }) => condition);
        for (const target of targets)
          index.add(Object.assign(target, { test: compileExpression(target.condition) }).condition, target);
        for (const [at, data] of rows.entries()) {
          if (at % 3 === 2 && targets.length) index.remove(targets.pop());
          const [event, met] = [new TocsinEvent({ topic: 't', data }, 1, 1, '', origin), []];
          index.match(event, met);
          const wanted = targets.filter(({ test }) => asTruth(test(event)));
          expect(met.map(({ text }) => text).sort()).toEqual(wanted.map(({ text }) => text).sort());
          found += wanted.filter(({ condition }) => cluesOf(condition)).length;
        }
      }),
      { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 4) },
    );
    expect(found).toBeGreaterThan(100);
  },
);

test.each([
  ["x LIKE 'Failed %password%'", ['password']],
  ["contains(lower(x), 'denied') AND matches(x, 'at')", ['denied']],
  [String.raw`matches(x, '(?i)\\(cmd|powershell)\.exe')`, ['.exe']],
  [String.raw`matches(x, '^\d+ (error|warning)s?')`, ['error', 'warning']],
  ["wildcard(x, '*.dll', 'c:*temp?')", ['.dll', 'temp']],
  ["matches(x, 'error|.')", undefined],
  ["x NOT LIKE '%error%'", undefined],
])('%s is looked up by %j', (when, words) => {
  expect(cluesOf(conditionOf(when))?.map(({ word }) => word)).toEqual(words);
});
