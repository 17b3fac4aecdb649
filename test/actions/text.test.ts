import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Backtest } from '../../broker/kernel/backtest.ts';
import { fillAction } from '../../broker/kernel/notify/action-text.ts';
import { printShorthand, printXml, readDocument } from '../../engine/language/index.ts';
import { builtIn } from '../../meta-services/index.ts';
import { backtest } from '../support/backtest.ts';

const xml = (inner, pattern = '<event topic="a"/>') =>
  `<subscription by="k">${pattern}<notify>${inner}</notify></subscription>`;
const rootOf = (text) => readDocument(text).document.root;
const bodyOf = (text) => rootOf(text).children[1].children[0].text;
const fill = (action, key, data = {}) =>
  fillAction({ body: '', ...action }, {}, { subscription: 's', key, fields: {}, events: [{ data }] });
const awkward = fc.string({ unit: fc.constantFrom(...'a "\\/+#%.?&<>]{}\n\r\t\x01\xa0é😀'), minLength: 1 });

test('a body is kept to the last space, through XML and shorthand', () => {
  expect(bodyOf(xml('<PUBLISH topic="t">\n a<![CDATA[ <b>&amp; ]]>&lt; </PUBLISH>'))).toBe('\n a <b>&amp; < ');
  expect(bodyOf(printXml(rootOf(xml('<call endpoint="e">a<!-- why -->b</call>'))))).toBe('ab');
  fc.assert(
    fc.property(awkward, (body) => {
      const asXml = printXml(rootOf(`a ==> Notify { publish [topic t/{{ key }}] ${JSON.stringify(body)} }`));
      expect([bodyOf(asXml), bodyOf(printShorthand(rootOf(asXml)))]).toEqual([body, body]);
    }),
  );
});

test('a value stays one value', () => {
  fc.assert(
    fc.property(awkward, (key) => {
      const body = '{"a": "\\"{{ key }}", "b": {{ key }}, "c": {{ event | json }}, "d": {{ no }}}';
      const published = fill({ kind: 'publish', topic: 'x/{{ key }}/y', body }, key, { key });
      expect(published.topic).toMatch(/^x\/[^/+#\p{Cc}]+\/y$/u);
      expect(decodeURIComponent(published.topic)).toBe(`x/${key}/y`);
      expect(JSON.parse(published.body)).toEqual({ a: `"${key}`, b: key, c: { key }, d: null });
      const { path, fault } = fill({ kind: 'call', path: '/x/{{ key }}?q={{ key }}' }, key);
      if (/^\.\.?$/.test(key)) return void expect(fault).toContain('would leave');
      const url = new URL(path, 'http://localhost');
      expect([url.pathname.split('/').map(decodeURIComponent), [...url.searchParams]]).toEqual([
        ['', 'x', key],
        [['q', key]],
      ]);
    }),
    { examples: [['..'], ['.']] },
  );
  const body = (text, type?) => fill({ kind: 'publish', topic: 't', body: text, type }, 'a"&<').body;
  expect(fill({ kind: 'call', path: '', body: '[{{ key }}, {{ key | json }}]' }, '4.5').body).toBe('[4.5, "4.5"]');
  expect(body('[{{ severity }}] {{ key }}')).toBe('[minor] a"&<');
  expect(body('<k>{{ key }}</k>', 'text/xml')).toBe('<k>a&quot;&amp;&lt;</k>');
  expect(body('k={{ key }}', 'application/x-www-form-urlencoded')).toBe('k=a%22%26%3C');
  expect(fill({ kind: 'call', path: '/devices/{{ event.id }}' }, 'k').fault).toContain('missing or empty');
});

test('a wrong action is refused with its cause and place', async () => {
  const run = await Backtest.open({ loaders: [builtIn] });
  for (const [inner, words] of [
    ['<publish topic="a/+/{{ key }}"/>', 'holds + or #'],
    ['<publish topic="a/{key}"/>', 'Write {{ key }}'],
    ['<publish topic="a/{{ key"/>', 'wrong in the topic'],
    ['<publish topic="b">\n{{ key | raw }}</publish>', 'body, at its line 2, column 1: undefined filter: raw'],
    ['<publish topic="b">{% echo key %}</publish>', '"echo" not found'],
    ['<publish topic="b" on="cleared"/>', 'never ends'],
    ['<publish topic="b" on="acknowledged"/>', 'Give the <notify> a severity'],
    ['<publish topic="b"><on/></publish>', 'CDATA'],
    ['<call endpoint="e" path="http://other"/>', 'Start it with /'],
    ['<call endpoint="e" path="/a/../b"/>', 'would leave'],
    ['<call endpoint="e" method="get">x</call>', 'A GET has no body'],
    ['<call endpoint="e" type="json"/>', 'not a content type'],
  ])
    expect(run.check(xml(`\n${inner}`))).toMatchObject([
      { severity: 'error', line: 2, message: expect.stringContaining(words) },
    ]);
});

test.each(['', ' cleared="true"'])('a backtest prints what would be done, with <notify%s>', async (more) => {
  const text = xml(
    '<publish topic="cmnd/{{ key }}/POWER">OFF</publish><call endpoint="pager" on="cleared">{{ event.v }}</call>',
    '<state when="v > 90"><event topic="a"/></state>',
  ).replace('<notify', `<notify${more}`);
  const { matches } = await backtest(
    text,
    [95, 20].map((v, time) => ({ id: `e${v}`, topic: 'a', time, k: 'press-4', v })),
  );
  expect(matches.map(({ cleared, actions }) => [cleared, actions])).toEqual([
    [undefined, [{ publish: 'cmnd/press-4/POWER', body: 'OFF' }]],
    [true, [{ call: 'pager', body: '20' }]],
  ]);
});
