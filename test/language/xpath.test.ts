import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../sdk/internal.ts';
import { XPathConditions } from '../../meta-services/operators/xpath/conditions.ts';
import { findProgram, needs } from '../support/needs.ts';

const operator = new XPathConditions({ add() {} });
const holds = (expression, body) => operator.condition('xpath', expression)({ body: Buffer.from(body) });
const order = (count) =>
  `<order><limit>98</limit>${Array.from({ length: count }, (_, n) => `<item sku="s${n}" price="${n % 100}"/>`).join('\n')}</order>`;

const pick = (...choices) => fc.constantFrom(...choices);
const joined = (part, between, minLength, maxLength) =>
  fc.array(part, { minLength, maxLength }).map((parts) => parts.join(between));
const { element } = fc.letrec((tie) => ({
  element: fc
    .tuple(
      pick('a', 'b'),
      pick('', ' n="1"', ' n="2" m="x"', ' xml:lang="de-AT"'),
      joined(
        fc.oneof({ maxDepth: 4 }, pick('1', ' 2', 'x', '<!--c-->', '<?p 3?>'), tie('element'), tie('element')),
        '',
        0,
        4,
      ),
    )
    .map(([name, attributes, inside]) => `<${name}${attributes}>${inside}</${name}>`),
}));
const AXES = ['child', 'descendant', 'parent', 'ancestor', 'following-sibling', 'preceding-sibling', 'following'];
const step = fc
  .tuple(
    pick(...AXES, 'preceding', 'self', 'descendant-or-self', 'ancestor-or-self'),
    pick('a', 'b', '*', 'node()', 'text()', 'comment()', 'processing-instruction()'),
    joined(
      pick('[1]', '[2]', '[last()]', '[@n]', '[@n > 1]', '[. = //b]', '[position() > 1]', "[lang('de')]"),
      '',
      0,
      2,
    ),
  )
  .map(([axis, name, predicates]) => `${axis}::${name}${predicates}`);
const path = fc
  .tuple(pick('/*/', '//*/', '//a/', '//@n/../', '(//b)[2]/'), joined(step, '/', 1, 2), pick('', '', '/@*', ' | //b'))
  .map((parts) => parts.join(''));

test('an expression gives what libxml2 gives', (context) => {
  needs(context, findProgram('xmllint'), 'xmllint');
  const facts = (nodes) => `count(${nodes}), ':', name(${nodes}), ':', (${nodes})[last()], ':', sum(${nodes}) > 2, '|'`;
  fc.assert(
    fc.property(element, fc.array(path, { minLength: 12, maxLength: 12 }), (body, paths) => {
      const expression = `concat(${paths.map(facts).join(", '@@', ")})`;
      const { stdout } = spawnSync('xmllint', ['--xpath', expression, '-'], { input: body, encoding: 'utf8' });
      const answers = stdout.trimEnd().split('@@');
      expect(
        paths.filter((each, at) => !holds(`concat(${facts(each)}) = '${answers[at]}'`, body)),
        stdout,
      ).toEqual([]);
    }),
    // Starting a program costs more than all the rest, so each start tries many paths.
    { numRuns: fc.readConfigureGlobal().numRuns / 4 },
  );
});

test.for([
  ['//item', '<order xmlns="urn:o"><item/></order>', true],
  ["namespace-uri(/order) = 'urn:o' and count(/order/@*) = 0", '<order xmlns="urn:o"/>', true],
  ['//o:item', '<soap><body xmlns:o="urn:o"><item xmlns="urn:o"/></body></soap>', true],
  ['//link', '<feed xmlns:atom="urn:a"><atom:link/></feed>', false],
  ["count(/a/namespace::*) = 2 and /a/namespace::o = 'urn:o'", '<a xmlns:o="urn:o"/>', true],
  ["count(/a/text()) = 1 and /a = 'x<y&'", '\n<?xml version="1.0"?><a>x<![CDATA[<y]]>&amp;</a>', true],
  ["id('k')/@n = 1", '<a><b id="k" n="1"/><b id="k" n="2"/></a>', true],
  ['count(//@n/following::*) = 2 and count(//@m/preceding::*) = 1', '<a n="1"><b/><c m="1"/></a>', true],
  ['//@n/self::*', '<a n="1"/>', false],
  ['/größe > 1', '<größe>2</größe>', true],
  ['not(//a)', '{"a": "<a/>"}', false],
  ['not(//a)', '<34>Oct 11 su: failed', false],
])('%s of %s is %s', ([expression, body, result]) => {
  expect(holds(expression, body)).toBe(result);
});

test.for([
  'count(//item[@price > 50]) = 14700',
  'sum(//item/@price) = 1485000',
  'count(//item[@price > //limit]) = 300',
  'count(//item/../item) = 30000',
  'count(//item | //@sku) = 60000',
  'count(//item[@price < preceding-sibling::item[1]/@price]) = 299',
  "//item[last()]/@sku = 's29999'",
])('%s is within the budget on a body of nearly 1 MiB', (expression) => {
  expect(holds(expression, order(30_000))).toBe(true);
});

test.for([
  ['//item[count(//item[count(//item) > 0]) > 0]', order(30_000), /too much work/],
  ['//item[count(../item[count(../item) > 0]) < 0]', order(3000), /too much work/],
  ['//item[@sku = preceding::item/@sku]', order(30_000), /too much work/],
  ['//item/@sku = //item/@price', order(30_000), /too much work/],
  ["//a[contains(.., 'y')]", `<r>${'x'.repeat(500_000)}${'<a/>'.repeat(1000)}</r>`, /too much work/],
  ['//item', order(40_000), /over 1 MiB/],
  ['//a', '<a>'.repeat(141), /nested more than 140 deep/],
  ['//a', '<!DOCTYPE a><a/>', /has a DTD/],
  ['//a', '<a><b></a>', /malformed/],
  ['//a', '<a>&nbsp;</a>', /malformed/],
  ['//a', '<a><o:b/></a>', /prefix that it does not declare/],
  ['//o:a', '<a/>', /prefix o, which the XML body does not declare/],
  ['//a', Buffer.from('<a>\xf6</a>', 'latin1'), /not in the encoding that it declares/],
])('case %#, %s, gives up and says why', ([expression, body, cause]) => {
  expect(() => holds(expression, body)).toThrow(
    expect.toSatisfy(
      (error) => error instanceof InputError && cause.test(error.message),
      `an InputError like ${cause}`,
    ),
  );
  expect(holds('/a', '<a/>')).toBe(true);
});

test.for([
  ["//a[matches(., 'x')]", /Unknown function matches/],
  ['false() and o:f()', /Unknown function o:f/],
  ['//a[@n > $limit]', /no variables/],
  ['//a[contains(.)]', /contains expects/],
  ['//a[count(1)]', /count expects/],
  ["//a['x'/b]", /must evaluate to a nodeset/],
  ['//a[1 | 2]', /not XPath 1.0/],
  ['//a[name(1)]', /not XPath 1.0/],
  ['//a | 1', /not XPath 1.0/],
  ['/b/sideways::a', /no such axis/],
])('%s can never work, and is refused', ([expression, cause]) => {
  expect(() => operator.condition('xpath', expression)).toThrow(cause);
});
