import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SkimmedContent, parseJson } from '../../engine/contracts/index.ts';
import { Skimmer } from './skimmer.ts';

const NAMES = ['a', 'b', 'A', 'x.y', 'größe', 'a"b', '(', '1', 'constructor', '__proto__'];
// prettier-ignore
const SCALARS = [
  ...['"x"', '""', '"ü😀"', String.raw`"a\"b\\"`, String.raw`"\u00e9\n"`, '"1"', '"a, \\"b\\": 1"', 'true', 'false', 'null'],
  ...['0', '-0', '12', '-1.5', '1e3', '1E-400', '123456789012345', '9007199254740993', '-9007199254740993', '0.1234567890123456789'],
];
const BROKEN = ['01', '1.', '+1', 'nan', '"\t"', String.raw`"\x"`, '"open', 'tru', '', '"\ufffd"'];

const nested = (values, [colon, comma], names) =>
  `{${names.map((name, at) => `${JSON.stringify(name)}${colon}${values[at]}`).join(comma)}}`;
const scalar = fc.oneof({ weight: 20, arbitrary: fc.constantFrom(...SCALARS) }, fc.constantFrom(...BROKEN));
const value = fc.oneof(
  { weight: 6, arbitrary: scalar },
  fc.array(scalar, { maxLength: 3 }).map((items) => `[${items.join()}]`),
  scalar.map((inner) => `{"in":${inner}}`),
);
const spacing = fc.constantFrom([':', ','], [':', ','], [': ', ', '], [' : ', ',\n']);

function parsed(text) {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

test('what it reads is what the parser reads, and it reads nothing that the parser refuses', () => {
  const rows = fc.array(fc.tuple(fc.array(value, { minLength: 4, maxLength: 4 }), spacing), { minLength: 10 });
  const names = fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 4 });
  let skimmed = 0;
  fc.assert(
    fc.property(names, fc.subarray(NAMES), rows, (names, wanted, rows) => {
      const skimmer = new Skimmer((name) => wanted.includes(name));
      for (const text of rows.map(([values, spaces]) => nested(values, spaces, names))) {
        const [part, whole] = [skimmer.read(text), parsed(text)];
        if (!part && whole) skimmer.learn(text, whole);
        if (!part) continue;
        skimmed++;
        const content = new SkimmedContent(text, part, skimmer.layout);
        for (const name of NAMES)
          expect(content.field(name), text).toEqual(Object.hasOwn(whole, name) ? whole[name] : null);
      }
    }),
  );
  expect(skimmed).toBeGreaterThan(100);
});

test('a layout reads from then on what was asked of it once, and no more', () => {
  const [skimmer, text] = [new Skimmer(), '{"a":1,"b":"two","c":[3]}'];
  skimmer.learn(text, JSON.parse(text));
  expect(new SkimmedContent(text, skimmer.read(text), skimmer.layout).field('b')).toBe('two');
  expect(skimmer.read(text)).toEqual({ b: 'two' });
});

test('a wide text that leaves its layout only at the end is given up, without trying each field in two ways', () => {
  const record = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`f${n}`, 'text']));
  const [skimmer, text] = [new Skimmer(() => true), JSON.stringify(record)];
  skimmer.learn(text, record);
  expect(skimmer.read(text)).toEqual(record);
  expect(skimmer.read(`${text.slice(0, -1)},`)).toBeUndefined();
});
