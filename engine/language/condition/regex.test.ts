import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { compileRegex, toBuiltIn } from './regex.ts';

// prettier-ignore
const CHARACTERS = [
  'a', 'b', '1', ' ', '-', '.', '\\.', '\\d', '\\w', '\\s', '\\S', '\\D', '\\W', '[a-c]', '[^a]', '[^\\s1]', '[\\w.-]',
  '[\\d-]', '[\\s-]', '[\\\\s]', '[a^]', '[^]a]', '\\]', '$', '^', '|', 'é',
];
const piece = fc
  .tuple(
    fc.constantFrom(...CHARACTERS),
    fc.constantFrom('', '', '+', '*', '?', '{2}', '{1,2}', '{1,}', '+?'),
    fc.constantFrom('#', '#', '(#)', '(?:#)', '(#)?'),
  )
  .map(([character, count, frame]) => frame.split('#').join(character + count));
const source = fc
  .tuple(fc.constantFrom('', '^'), fc.array(piece, { maxLength: 3 }), fc.constantFrom('', '$'))
  .map((parts) => parts.flat().join(''));
const text = fc.string({ unit: fc.constantFrom(...'aab1 -.\\s]\n\r\v\u00a0\u2028é😀'), maxLength: 6 });

test('an expression finds what RE2 finds, whichever engine runs it', () => {
  let builtIn = 0;
  fc.assert(
    fc.property(source, fc.array(text, { minLength: 10 }), (source, texts) => {
      let reference: RE2JS;
      try {
        reference = RE2JS.compile(source);
      } catch {
        return void expect(() => compileRegex(source)).toThrow();
      }
      const regex = compileRegex(source);
      if (toBuiltIn(source)) builtIn++;
      for (const text of texts) {
        const matcher = reference.matcher(text);
        const wanted = matcher.find()
          ? Array.from({ length: regex.groupCount + 1 }, (_, group) => matcher.group(group) ?? undefined)
          : undefined;
        expect(regex.find(text)?.slice()).toEqual(wanted);
        expect(regex.test(text)).toBe(wanted !== undefined);
      }
    }),
    { seed: 1, numRuns: 400 },
  );
  expect(builtIn).toBeGreaterThan(80);
});

test.each(['(a+)+$', '(a|a)*b', 'a*a*b', '\\w+\\s?\\w+!', '.*x', 'a?b?a', '(?i)a'])('%s stays with RE2', (source) => {
  expect(toBuiltIn(source)).toBeUndefined();
});

test("a log line's usual expression goes to the built-in engine", () => {
  expect(toBuiltIn('^(?<time>\\S+ \\S+) (?<level>[A-Z]+) took (?<ms>\\d+)')).toBeDefined();
});
