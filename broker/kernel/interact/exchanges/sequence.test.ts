import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readDescription } from './description.ts';

const LETTERS = ['a', 'b', 'c'];

/** One sequence, as XML and as a regular expression. In `prefix` any step may also be the end of the input. */
const { part } = fc.letrec((tie) => ({
  part: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(...LETTERS).map((m) => ({ xml: `<step message="${m}"/>`, whole: m, prefix: `(?:${m}|$)` })),
    tie('group'),
    tie('group'),
  ),
  group: fc
    .tuple(
      fc.constantFrom('sequence', 'choice', 'optional', 'repeat'),
      fc.array(tie('part'), { minLength: 1, maxLength: 3 }),
    )
    .map(([tag, parts]) => {
      const joined = (key, between = tag === 'choice' ? '|' : '') => parts.map((each) => each[key]).join(between);
      const pattern = (key) => `(?:${joined(key)})${{ optional: '?', repeat: '*' }[tag] ?? ''}`;
      return { xml: `<${tag}>${joined('xml', '')}</${tag}>`, whole: pattern('whole'), prefix: pattern('prefix') };
    }),
}));

function startOf(xml) {
  const messages = LETTERS.filter((m) => xml.includes(`"${m}"`)).map((m) => `<message name="${m}" direction="in"/>`);
  return readDescription(`<exchange name="x">${messages.join('')}<sequence>${xml}</sequence></exchange>`).start;
}

test('takes, expects and completes just what a regular expression does', () => {
  fc.assert(
    fc.property(part, fc.array(fc.constantFrom(...LETTERS), { maxLength: 5 }), ({ xml, whole, prefix }, tried) => {
      const [isWhole, isPrefix] = [new RegExp(`^${whole}$`), new RegExp(`^${prefix}$`)];
      let position = startOf(xml);
      let taken = '';
      for (const message of tried) {
        const next = position.after(message);
        expect(next !== undefined).toBe(isPrefix.test(taken + message));
        if (next) [position, taken] = [next, taken + message];
        expect(position.mayEnd).toBe(isWhole.test(taken));
        expect(position.expected).toEqual(LETTERS.filter((each) => isPrefix.test(taken + each)));
      }
    }),
  );
});

test('a message that changes nothing gives the same position', () => {
  const start = startOf('<repeat><step message="a"/></repeat><step message="b"/>');
  expect(start.after('a')).toBe(start);
  expect(start.after('b').expected).toEqual([]);
});
