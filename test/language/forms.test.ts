/** XML, shorthand and the parsed form are three views of one subscription. */
import fc from 'fast-check';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  attributesOf,
  checkSubscription,
  findTag,
  printSchema,
  printShorthand,
  printXml,
  readDocument,
} from '../../sdk/internal.ts';
import { condition } from '../support/conditions.ts';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';
import { vocabulary } from '../support/vocabulary.ts';

const awkward = fc
  .string({ unit: fc.constantFrom(...'a ]["\'<>&;|,(){}=\\\n\té😀'), minLength: 1 })
  .filter((text) => text.trim() !== '');
const BY_TYPE = {
  text: awkward,
  name: fc.constantFrom('p', 'q-1', 'r.s'),
  topic: fc.constantFrom('alerts/a', 'with space', 'notify'),
  'topic-filter': fc.oneof(fc.constantFrom('A', 'seq', 'a/+/c', '#', '$SYS/x', 'Notify'), awkward),
  duration: fc.constantFrom('1ms', '1.5h', '90s'),
  period: fc.constantFrom('90s', 'day'),
  count: fc.constantFrom('1', '12'),
  boolean: fc.constantFrom('true', 'false'),
  condition,
  expression: fc.constantFrom("concat(a, ']')", 'o.items[0]'),
  zone: fc.constant('Asia/Seoul'),
};
const BY_NAME = {
  at: fc.constant('broker'),
  time: fc.constant('meta.sent'),
  expect: fc.constantFrom('a b', '["a ]", 7]', 'table:devices'),
  mode: fc.constantFrom('push', 'persistent-pull'),
  filter: fc.constant('bdd'),
  detector: fc.constant('detector.tree'),
  'once-per': fc.constantFrom('day', '1h'),
  digest: fc.constantFrom('off', '1h'),
  every: fc.constantFrom('90s', '1h'),
  xpath: fc.constant('//a[@b="c"]'),
};

/** Any element of this tag, with its attributes made from what the vocabulary says of them. */
function elementOf(name, children = fc.constant([]), given = {}) {
  const tag = findTag(vocabulary, name);
  const specs = attributesOf(tag, vocabulary).filter(
    ({ name, type }) => type !== 'keys' && !tag.oneOf?.slice(1).includes(name),
  );
  const values = Object.fromEntries(
    specs.map((spec) => [spec.name, BY_NAME[spec.name] ?? BY_TYPE[spec.type] ?? fc.constantFrom(...spec.choices)]),
  );
  const requiredKeys = specs
    .filter(({ name, required }) => required || name === tag.oneOf?.[0])
    .map((spec) => spec.name);
  const attributes = fc.record(values, { requiredKeys }).map((chosen) => ({ ...chosen, ...given }));
  return fc.record({ tag: fc.constant(name), attributes, children }, { noNullPrototype: true });
}

const event = elementOf('event');
const place = fc.oneof(event, elementOf('event', undefined, { times: '2+', when: 'v < prev(v, 2)' }));
const { node } = fc.letrec((tie) => {
  const branch = ({ name, children: { min, max = 3, onlyEvents, places } }) =>
    elementOf(
      name,
      fc.array(places ? place : onlyEvents ? event : tie('node'), { minLength: min, maxLength: Math.min(max, 3) }),
    );
  const branches = vocabulary.tags.filter(({ name, children }) => children && name !== 'not').map(branch);
  const not = branch(findTag(vocabulary, 'not'));
  const withNot = elementOf(
    'seq',
    fc.tuple(tie('node'), not, fc.array(tie('node'), { maxLength: 1 })).map((all) => all.flat()),
    { within: '1m' },
  );
  return { node: fc.oneof({ maxDepth: 3 }, event, withNot, ...branches) };
});
const notify = elementOf(
  'notify',
  fc
    .tuple(...['field', 'limit', 'send'].map((name) => fc.array(elementOf(name), { maxLength: 1 })))
    .map((all) => all.flat()),
);
const children = fc.tuple(node, fc.array(notify, { maxLength: 2 })).map((all) => all.flat());
const subscription = fc.oneof(
  elementOf('subscription', children),
  elementOf('subscription', children, { by: 'a, "b]"', at: 'publisher', clock: 'event' }),
);

const treeOf = (text) => readDocument(text).document.root;

test('each converts to the others without loss', () => {
  fc.assert(
    fc.property(subscription, (root) => {
      const [xml, shorthand] = [printXml(root), printShorthand(root)];
      expect(shorthand).not.toContain('\n');
      expect(treeOf(xml)).toEqual(root);
      expect(treeOf(shorthand)).toEqual(root);
      const [fromXml, fromShorthand] = [xml, shorthand].map((text) => checkSubscription(text, vocabulary));
      expect(fromXml.problems.filter(({ severity }) => severity === 'error')).toEqual([]);
      expect(fromShorthand.subscription).toEqual(fromXml.subscription);
      expect(fromXml.subscription.root).toEqual(root);
    }),
  );
});

test('the shorthand binds ; then & then |, and a chain is one node', () => {
  expect(printShorthand(treeOf('((A; B; C) & D) | (E; (F | G)); (H; I)'))).toBe('A; B; C & D | (E; (F | G)); (H; I)');
  expect(treeOf('A; B; C').children[0].children).toHaveLength(3);
});

test('XML keeps its comments', () => {
  const xml =
    '<!-- top -->\n<subscription id="s">\n  <!-- a < b & c -->\n  <event topic="A"/>\n  <!-- end -->\n</subscription>\n';
  expect(printXml(treeOf(xml))).toBe(xml);
});

test('a damaged subscription gets a problem inside its text, and never an exception', () => {
  const text = fc.tuple(subscription, fc.constantFrom(printXml, printShorthand)).map(([root, print]) => print(root));
  const damage = fc.array(
    fc.tuple(
      fc.nat(),
      fc.nat(3),
      fc.constantFrom('', '<', '>', '"', '&', '</', '<!--', '<?', '[', ')', '=', '\0', '<![CDATA['),
    ),
    { minLength: 1, maxLength: 3 },
  );
  fc.assert(
    fc.property(text, damage, (sound, cuts) => {
      const damaged = cuts.reduce(
        (all, [at, length, put]) => all.slice(0, at % all.length) + put + all.slice((at % all.length) + length),
        sound,
      );
      const { subscription, problems } = checkSubscription(damaged, vocabulary);
      expect(subscription === undefined).toBe(problems.some(({ severity }) => severity === 'error'));
      for (const { line } of problems) expect(line).toBeLessThanOrEqual(damaged.split('\n').length);
    }),
    { numRuns: 2 * fc.readConfigureGlobal().numRuns },
  );
});

test('the XML Schema takes what the language takes, and only running services are in it', (context) => {
  const xmllint = findProgram('xmllint');
  needs(context, xmllint, 'xmllint');
  const folder = temporaryFolder();
  const write = (name, text) => (writeFileSync(join(folder, name), text), name);
  const validate = (words, ...texts) =>
    spawnSync(
      xmllint,
      [
        '--noout',
        '--nonet',
        '--schema',
        write('s.xsd', printSchema(words)),
        ...texts.map((text, i) => write(`${i}.xml`, text)),
      ],
      { cwd: folder, encoding: 'utf8' },
    );

  expect(validate(vocabulary, ...fc.sample(subscription, 100).map(printXml))).toMatchObject({ status: 0 });
  const xor = printXml(treeOf('xor(A, B)'));
  const withoutXor = { ...vocabulary, tags: vocabulary.tags.map((tag) => ({ ...tag, stopped: tag.name === 'xor' })) };
  expect(validate(withoutXor, xor).stderr).toContain("Element 'xor': This element is not expected");
  for (const wrong of ['(A; B) [within 10]', 'repeat(A)', 'A & !B', 'A ==> Notify[Pul]']) {
    expect(validate(vocabulary, printXml(treeOf(wrong))).stderr, wrong).toContain('fails to validate');
  }
});
