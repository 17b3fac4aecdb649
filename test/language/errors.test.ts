import { expect, test } from 'vitest';
import { Backtest } from '../../broker/kernel/backtest.ts';
import { Tables } from '../../engine/detection/tables.ts';
import { builtIn } from '../../meta-services/index.ts';

const tables = new Tables();
tables.set('limits', { columns: ['device', 'max'], rows: [] });
const backtest = await Backtest.open({ loaders: [builtIn], tables });

/** ‸ marks where the problem must point. */
function problemsOf(marked) {
  const before = marked.slice(0, marked.indexOf('‸')).split(/\r\n|\n/);
  return {
    place: { line: before.length, column: before.at(-1).length + 1 },
    problems: backtest.check(marked.replace('‸', '')),
  };
}

const inside = (pattern, attributes = '') => `<subscription id="s"${attributes}>\r\n  ${pattern}\r\n</subscription>`;

test.each([
  [inside('<‸sequence><event topic="A"/><event topic="B"/></sequence>'), 'no tag <sequence>. Did you mean <seq>?'],
  [inside('<seq within="1m"><‸evnet topic="A"/><event topic="B"/></seq>'), 'Did you mean <event>?'],
  [inside('<‸zzz/>'), 'Use <event>, <seq>'],
  [inside('<event topic="A"/><‸notfy><field name="a" value="1"/></notfy>'), 'Did you mean <notify>?'],
  ['<‸subscripton id="s"><event topic="A"/></subscripton>', 'not <subscription>. Did you mean that?'],
  [inside('<seq ‸witin="1m"><event topic="A"/><event topic="B"/></seq>'), 'Did you mean within?'],
  [inside('<event ‸topci="A"/>'), 'Did you mean topic?'],
  [inside('<or ‸by="k"><event topic="A"/></or>'), 'Put it on <subscription>'],
  [inside('<seq within="‸10"><event topic="A"/><event topic="B"/></seq>'), 'a number and ms, s, m, h or d'],
  [
    inside('<seq within="1m" context="‸chronical"><event topic="A"/><event topic="B"/></seq>'),
    'Did you mean chronicle?',
  ],
  [inside('<‸repeat><event topic="A"/></repeat>'), 'needs times. Add times="3"'],
  [inside('<repeat times="‸0"><event topic="A"/></repeat>'), 'at least 1'],
  [inside('<event topic="‸a/#/b"/>'), '# before its last level'],
  [inside('<event topic="A" when="a &lt; 1 AND b &gt; ‸AND c"/>'), 'Expected a field'],
  [inside('<event topic="A"\n when="a = 1 ‸ADN b = 2"/>'), 'Did you mean AND?'],
  [inside('<event topic="A" when="‸lenght(a) > 1"/>'), 'Did you mean length?'],
  [inside('<event topic="A" when="a = ‸\'x"/>'), 'never closed'],
  [inside('<event topic="A" when="‸a + 1"/>'), 'a value, where a test is needed'],
  [inside('<event topic="A" when="‸matches(a, \'(\')"/>'), 'regular expression is wrong'],
  [inside('<event topic="A" when="‸count(a) > 1"/>'), 'here there is only one'],
  [inside('<event topic="A" when="v ‸< 1"/>'), 'Write &lt;'],
  [inside('<event topic="A" when="a ‸&& b"/>'), 'A bare &'],
  [inside('<event topic="A" ‸xpath="//["/>'), 'not XPath 1.0'],
  [
    inside('<and within="1m"><event topic="A" as="a"/><event topic="B" when="v > ‸a.v"/></and>'),
    'not an earlier child',
  ],
  [inside('<event topic="A" as="miss"/><notify><field name="n" value="count(‸mis)"/></notify>'), 'Did you mean miss?'],
  [inside('<and within="1m"><event topic="A"/><‸not><event topic="B"/></not></and>'), 'only inside <seq>'],
  [inside('<seq><event topic="A"/><‸not><event topic="B"/></not></seq>'), 'Add within'],
  [inside('<‸seq within="1m"><event topic="A"/></seq>'), 'at least 2 nodes'],
  [inside('<event topic="A"/><‸event topic="B"/>'), 'has one pattern'],
  [inside('<event topic="A" by="‸*"/>'), 'only for an <event> inside <not>'],
  [inside('<seq within="1m"><event topic="A" by="k"/><‸event topic="B"/></seq>'), 'never meet'],
  [inside('<‸silence for="1m" expect="a"><event topic="A"/></silence>'), 'Add by='],
  [inside('<event topic="A"/><notify mode="‸pul"/>'), 'Did you mean pull?'],
  [inside('<event topic="A"/>', ' detector="‸tre"'), 'Did you mean tree?'],
  ['<subscription id="s">\n<seq><event topic="A">\n‸</seq></subscription>', '<event> from line 2 is still open'],
  ['<subscription id="s">\n‸<seq><event topic="A"/>', '<seq> is never closed'],
  ['‸<!DOCTYPE a [<!ENTITY x "y">]><subscription/>', 'DTDs and entities are refused'],
  [inside('<event topic="‸&x;"/>'), 'entity "&x;" is refused'],
  ['‸', 'is empty'],
  ['‸window(A) [when count(*) > 1]', 'over, last or gap'],
  ['window(A) [over 1m] [‸last 5] [when count(*) > 1]', 'over'],
  ['‸window(A) [last 5] [every 1m] [when count(*) > 1]', 'every goes only with over'],
  ['‸window(A) [gap 5m] [for 1m] [when count(*) > 1]', 'tested once'],
  ['window(A) [over ‸dya] [when count(*) > 1]', 'day'],
  ['window(A) [over day] [zone ‸Berlin] [when count(*) > 1]', 'time zone'],
  ['run(A [times ‸5-2], B) [within 1m]', '2-5'],
  ['‸run(A, B [times 1+])', 'never end'],
  ['A [when v > ‸prev(v)]', '<run>'],
  ['A [each items] [when ‸$event.v = 1]', 'any() and all()'],
  ['(A; B [‸times 2]) [within 1m]', '<run>'],
  ['(A; B [as b] [‸when v > b.v]) [within 1m]', '<run>'],
  ['A [when CASE WHEN a THEN b‸]', 'END'],
  ["A [when ‸duration('5') > 1]", 'ms, s, m'],
  ['A; ‸; B', 'Expected a topic'],
  ['(A; B‸', 'Expected ")"'],
  ['A ‸B', 'Expected ";"'],
  ['A ‸[when v > 1', 'never closed'],
  ['(A; B) [‸witin 1m]', 'Did you mean within?'],
  ['A [when v > ‸> 1]', 'Expected a field'],
  ['‸repaet(A) [times 2]', 'Did you mean <repeat>?'],
  ['A ==> Notify[‸Pul] E', 'Did you mean pull?'],
])('one error, in its place: %s', (marked, words) => {
  const { place, problems } = problemsOf(marked);
  expect(problems).toMatchObject([{ severity: 'error', ...place, message: expect.stringContaining(words) }]);
});

test.each([
  ['A‸; B', 'for ever'],
  ['[clock arrival] [‸time Time] A', 'clock'],
  ['‸repeat(A) [times 2]', 'for ever'],
  ['A [‸when v > 5 AND v < 3]', 'can never match'],
  ["A [‸when s = 'a' AND s = 'b']", 'Did you mean OR?'],
  ['A [‸when v = NULL]', 'IS NULL'],
  ['(silence(A) [for 1m]; B) [‸within 1m]', 'take at least 1m'],
  ["‸A [when v > lookup('limit', d, 'max')]", 'no lookup table "limit"'],
  ["‸A [when v > lookup('limits', d, 'mx')]", 'Did you mean max?'],
  ['A ==> Notify { send [to ‸desktp] }', 'Did you mean desktop?'],
])('one warning, in its place: %s', (marked, words) => {
  const { place, problems } = problemsOf(marked);
  expect(problems).toMatchObject([{ severity: 'warning', ...place, message: expect.stringContaining(words) }]);
});

test.each([
  'A [when (v > 5 AND v < 3) OR w = 1]',
  'A [when v >= 5 AND v <= 5]',
  "A [when v = 1 AND v = '1']",
  '(A; B) [context recent]',
  '(A; !B) [within 1m]',
  '\uFEFF\n  <?xml version="1.0"?>\n<SUBSCRIPTION ID="s" xmlns:xsi="x"><Event><![CDATA[A]]></Event></SUBSCRIPTION>',
])('nothing is wrong with %s', (text) => expect(backtest.check(text)).toEqual([]));

test.each([
  ['<or>'.repeat(5000) + '</or>'.repeat(5000), 'nested 32 deep'],
  ['('.repeat(5000), 'nested 32 deep'],
  ['A | '.repeat(600) + 'A', '500 tags at most'],
  ['A'.repeat(300_000), 'characters at most'],
])('past a limit it is refused (%#)', (text, words) => expect(backtest.check(text)[0].message).toContain(words));
