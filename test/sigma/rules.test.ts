import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseLiquid } from '../../broker/kernel/notify/action-liquid.ts';
import { readDocument } from '../../engine/language/index.ts';
import { folderWith, tocsinHere } from '../cli/tocsin.ts';
import { block } from '../docs/pages.ts';
import { convert, matching, ruleOf, run } from './convert.ts';

const withSearch = (lines) => `title: R\ndetection:\n  s:\n    ${lines}\n  condition: s\n`;

test.each([
  ['x: 0x10', ['0x10', 16, '16'], [10]],
  ['x: 9007199254740993', [9007199254740993n], [9007199254740992n]],
  ['x|contains: 1.10', ['v1.10'], ['v1.1']],
  [String.raw`x: 'C:\a\\*\\\*'`, [String.raw`c:\A\b\*`], [String.raw`c:\a\b\c`]],
  ['x: "e\\u0301\\u200b\\t\\x01"', ['E\u0301\u200b\t\x01'], ['é\u200b\t\x01', 'e\u0301']],
  ['x|windash: a-b -c - d', ['a-b /c - d', 'a-b ―c - d'], ['a/b -c - d', 'a-b -c / d']],
  ['x|utf16|base64: ab', ['//5hAGIA'], ['YQBiAA==']],
  ['x|utf16be|base64: ab', ['AGEAYg=='], ['YQBiAA==']],
  ["x|re: 'a\\sb$'", ['a\vb', 'a b\n'], ['A b', 'a b\nc']],
  ["x|cidr: ['fd00::/8', 10.0.0.1]", ['FD12::1', '10.0.0.1'], ['fe80::1', '10.0.0.2', 'none']],
  ['x|hour|gte: 22', ['2026-01-05T23:10:00+05:00', '2026-01-05 22:00'], ['2026-01-05T21:00:00-03:00', 'late']],
  ['x|week: 53', ['2027-01-01', 1798761600], ['2027-01-04']],
  ['x|month: [2, 3]\n    x|day: 28\n    x|year: 2026\n    x|minute: 5', ['2026-02-28T00:05Z'], ['2026-04-28T00:05Z']],
  [String.raw`x|expand: '\%%who%@%site%'`, ['%ann@a', '%Adm-7@b'], ['ann@a', '%bob@a']],
])('%s', async (lines, met, unmet) => {
  const mapping = { placeholders: { who: ['ann', 'adm-*'], site: ['a', 'b'] } };
  const events = [...met, ...unmet].map((x) => ({ x }));
  expect(await matching(withSearch(lines), events, { mapping })).toEqual([...met.keys()]);
});

test.each([
  [withSearch("x|re: 'a(?=b)'"), /^r.yml:4:11: .*look-around/],
  [withSearch("x|re: 'a{,2}'"), /^r.yml:4:11: .*no \{,2\}/],
  [withSearch("x|re: '(a$|b)c'"), /^r.yml:4:11: .*follows a \$/],
  [withSearch('x|contians: a'), /^r.yml:4:5: .*Did you mean contains/],
  [withSearch('x|re|base64: a'), /^r.yml:4:5: base64 does not go with re/],
  [withSearch('x|wide: a'), /^r.yml:4:5: .*Put base64/],
  [withSearch("x|base64: [a, 'b*']"), /^r.yml:4:19: A wildcard/],
  [withSearch("x|expand: '%who%'"), /^r.yml:4:15: .*"who" has no values/],
  [withSearch('x|cidr: 10.0.0/33'), /^r.yml:4:13: .*not an address range/],
  [withSearch('x|gt: many'), /^r.yml:4:11: Expected a number/],
  [withSearch('x|contains:'), /^r.yml:4:\d+: null goes only/],
  [withSearch(`x|windash|cased: ${'-a '.repeat(9)}`), /^r.yml:4:22: .*spellings/],
  [withSearch(`x: ${'a'.repeat(70_000)}`), /^r.yml:2:1: .*65536 characters/],
  [withSearch('x: a\n    x: b'), /^r.yml:5:5: .*unique/],
  [withSearch('x: a').replace(': s\n', ': s | count() > 5\n'), /^r.yml:5:14: .*correlation/],
  [withSearch('x: a').replace(': s\n', ': s and not 1 of f*\n'), /^r.yml:5:14: No search/],
  [withSearch('x: a').replace(': s\n', ': s s\n'), /^r.yml:5:14: Expected "and" or "or"/],
  [`${withSearch('x: a')}  timeframe: 5m`, /^r.yml:6:3: timeframe/],
  [`${withSearch('x: a')}level: severe`, /^r.yml:6:8: A level/],
  [`action: global\n---\n${withSearch('x: a')}`, /^r.yml:1:1: action/],
  [`${withSearch('x: a')}logsource: { product: + }`, /^r.yml:6:23: A product has only/],
  ['- a list', /^r.yml:1:1: This is no Sigma rule/],
])('refuses %#', (text, message) => {
  expect(convert(text)).toMatchObject({ subscriptions: [], refusals: [expect.stringMatching(message)] });
});

test('keeps what describes a rule, as text', async () => {
  const about = { id: 'r-1', level: 'critical', author: "O'Neil <&>", license: 'MIT', tags: ['a.b', 'c'] };
  const title = 'A {{ template }} {% tag';
  const rule = ruleOf(
    { x: 1 },
    { ...about, title, references: ['https://example.com/a--b'], description: '--> --- <b>' },
  );
  const [{ fields }] = await run(rule, [{ x: 1 }], { license: 'other' });
  const { id, ...same } = about;
  expect(fields).toEqual({ ...same, rule: id, tags: 'a.b c', references: 'https://example.com/a--b' });
  const { attributes } = readDocument(convert(rule).subscriptions[0].xml).document.root.children[1];
  expect(attributes).toEqual({ severity: 'critical', title: "A {{ '{' }}{ template }} {{ '{' }}% tag" });
  expect(parseLiquid(attributes.title)).toHaveLength(5);
});

describe('log sources', () => {
  const from = (logsource, title = 'R') => ruleOf({ x: 1 }, { logsource, title });
  const processes = from({ product: 'windows', category: 'process_creation' });
  const Channel = 'Microsoft-Windows-Sysmon/Operational';

  test("a rule sees no other source's events", async () => {
    const events = [
      { topic: 'logs/windows', Channel, EventID: '1' },
      { topic: 'logs/windows', Channel, EventID: 11 },
      { topic: 'logs/windows', Channel: 'System', EventID: 1 },
      { topic: 'logs/linux/process_creation/pc-1' },
      { topic: 'logs/linux/sshd' },
    ].map((event) => ({ ...event, x: 1 }));
    const under = (rule) => matching(rule, events, { topic: undefined });
    expect(await under(processes)).toEqual([0]);
    expect(await under(from({ product: 'windows', service: 'system' }))).toEqual([2]);
    expect(await under(from({ product: 'windows' }))).toEqual([0, 1, 2]);
    expect(await under(from({ product: 'linux', category: 'process_creation' }))).toEqual([3]);
    expect(await under(from({ product: 'linux' }))).toEqual([3, 4]);
  });

  test('names the sources that one topic mixes', () => {
    const sshd = from({ product: 'linux', service: 'sshd' }, 'S');
    expect([convert([processes, sshd]).mixedSources, convert(sshd).mixedSources]).toEqual([['linux/sshd'], []]);
  });

  test("the manual's mapping gives a topic, a test, names and placeholders", async () => {
    const rule = { ...processes, detection: { s: { Image: 'a', 'User|expand': '%Administrators%' }, condition: 's' } };
    const good = { topic: 'edr/events', kind: 'process', process: { executable: 'a' }, username: 'adm-1' };
    const events = [good, { ...good, kind: 'file' }, { ...good, user: { name: 'bob' } }, { ...good, topic: 't' }];
    expect(await matching(rule, events, { mapping: block('sigma', 'placeholders:').body })).toEqual([0]);
  });

  test('the mapping for evtx_dump reads nested events', async () => {
    const mapping = readFileSync('examples/sigma/evtx.yml', 'utf8');
    const events = [
      { System: { Channel, EventID: 1 }, EventData: { x: 1 } },
      { System: { Channel, EventID: { '#text': 1, '#attributes': {} } }, UserData: { Inner: { x: 1 } } },
      { System: { Channel, EventID: 2 }, EventData: { x: 1 } },
    ].map((Event) => ({ Event }));
    expect(await matching(processes, events, { mapping })).toEqual([0, 1]);
  });

  test('a pipeline renames for its sources, and is refused if it does more', async () => {
    const renaming = (mapping, product) => ({
      type: 'field_name_mapping',
      mapping,
      rule_conditions: [{ type: 'logsource', product }],
    });
    const mapping = { transformations: [renaming({ x: 'no' }, 'linux'), renaming({ x: ['a', 'b'] }, 'windows')] };
    expect(await matching(processes, [{ a: 1 }, { a: 2, b: 1 }, { x: 1, no: 1 }], { mapping })).toEqual([0, 1]);
    expect(() => convert(processes, { mapping: { transformations: [{ type: 'drop_detection_item' }] } })).toThrow(
      /Only field_name/,
    );
  });

  test('a filter narrows the rules that it names', async () => {
    const filter = (rules) => ({ title: 'F', filter: { rules, s: { user: 'adm*' }, condition: 'not s' } });
    const rule = { ...processes, name: 'r' };
    expect(await matching([rule, filter(['r'])], [{ x: 1, user: 'adm1' }, { x: 1 }])).toEqual([1]);
    expect(convert([rule, filter(['other'])]).refusals).toEqual([expect.stringContaining('fits none')]);
  });
});

describe('correlations', () => {
  const [fail, pass] = ['fail', 'pass'].map((name) => ruleOf({ 'is|contains': name }, { name }));
  const correlation = (type, rules, more = {}, name = 'c') => ({
    ...{ title: name, name },
    correlation: { type, rules, 'group-by': ['user'], timespan: '10s', ...more },
  });
  /** Each word is `second:is`, and may go on with `:user` and `:host`. */
  const timeline = (text) =>
    text.split(' ').map((word) => {
      const [at, is, user = 'ann', host] = word.split(':');
      return { at: Number(at), is, user, host };
    });
  const many = correlation('event_count', ['fail'], { condition: { gte: 3 } }, 'many');
  const counting = (type, condition) => correlation(type, ['fail'], { condition });

  test.each([
    [many, '0:fail 9:fail 10:fail 11:fail:bob 11:pass 12:fail 13:fail', [12]],
    [counting('event_count', { gt: 1, lte: 2 }), '1:fail 2:fail 3:fail 11:fail 12:fail 25:fail', [20]],
    [counting('event_count', { lt: 2 }), '1:fail 2:fail 15:fail', [20]],
    [counting('value_count', { field: 'host', gte: 2 }), '0:fail:ann:a 1:fail:ann:a 2:fail 3:fail:ann:b', [3]],
    [counting('value_sum', { field: 'host', gt: 10 }), '0:fail:ann:6 10:fail:ann:6 11:fail:ann:5', [11]],
    [counting('value_avg', { field: 'host', gt: 5 }), '0:fail:ann:9 1:fail:ann:0 12:fail:ann:6', [20]],
    [correlation('temporal', ['fail', 'pass']), '0:pass 10:fail 11:pass:bob 12:pass 40:fail+pass', [12, 40]],
    [correlation('temporal', ['fail', 'pass'], { condition: { eq: 1 } }), '0:pass 1:fail 12:pass', [20]],
    [correlation('temporal_ordered', ['fail', 'pass']), '0:pass 1:fail 11:pass 12:fail 13:pass:bob 14:pass', [14]],
  ])('%# matches when it should', async (rule, events, seconds) => {
    const { rules } = rule.correlation;
    const matches = await run([rule, ...[fail, pass].filter(({ name }) => rules.includes(name))], timeline(events));
    expect(matches.map(({ time, key, fields }) => [Date.parse(time) / 1000, key, fields.user])).toEqual(
      seconds.map((second) => [second, 'ann', 'ann']),
    );
  });

  test('aliases join unlike fields', async () => {
    const rule = correlation('temporal', ['fail', 'pass'], {
      'group-by': ['who'],
      aliases: { who: { fail: 'user', pass: 'host' } },
    });
    const matches = await run([rule, fail, pass], timeline('0:fail:ann:x 1:pass:ann:bob 2:pass:bob:ann'));
    expect(matches).toMatchObject([{ key: 'ann', fields: { who: 'ann' }, events: [{ id: '2' }] }]);
  });

  test('one that is read by another counts for as long as it holds', async () => {
    const rules = [correlation('temporal_ordered', ['many', 'pass']), many, fail, pass];
    const events = timeline('0:fail 1:pass 4:fail 8:fail 12:fail 16:fail 20:fail 25:pass:bob 26:pass');
    const matches = (await run(rules, events)).filter(({ subscription }) => subscription === 'c');
    expect(matches.map(({ time }) => Date.parse(time))).toEqual([26_000]);
  });

  test('its rules alert by themselves only with generate', () => {
    const ids = (rule) => convert([rule, fail, pass]).subscriptions.map(({ id }) => id);
    expect([ids(many), ids({ ...many, generate: true })]).toEqual([
      ['many', 'pass'],
      ['many', 'fail', 'pass'],
    ]);
  });

  test.each([
    [correlation('temporal', ['fail', 'none']), /No rule has/],
    [correlation('temporal', ['fail', 'c']), /circle/],
    [correlation('temporal', ['fail', 'many'], { 'group-by': ['host'] }), /does not group by "host"/],
    [correlation('event_count', ['many'], { condition: { gte: 2 } }), /how often/],
    [correlation('value_percentile', ['fail']), /not carried over/],
    [correlation('event_count', ['fail']), /needs a condition/],
    [correlation('temporal', ['fail'], { timespan: '1M' }), /A timespan/],
  ])('refuses %#', (rule, message) => {
    expect(convert([rule, many, fail]).refusals).toEqual([expect.stringMatching(message)]);
  });
});

test('the command writes what it can, lists the rest, and keeps an edited file', async () => {
  const cwd = folderWith({
    'a.yml': Buffer.from(`\uFEFF${withSearch('x: é').replaceAll('\n', '\r\n')}`, 'utf16le'),
    'b.yaml': Buffer.from(withSearch('x: é'), 'latin1'),
  });
  const args = ['import', 'sigma', '.', 'a.yml', '--out', 'out', '--topic', 't'];
  expect(await tocsinHere(args, { cwd })).toEqual({
    status: 1,
    stdout: `${join('out', 'a.xml')}\n`,
    stderr:
      'b.yaml:4:8: This is not UTF-8. Save the file in that encoding.\n1 subscription written to out, 1 refused.\n',
  });
  const path = join(cwd, 'out', 'a.xml');
  writeFileSync(path, 'edited');
  expect((await tocsinHere(args, { cwd })).stderr).toContain('add --replace');
  expect(readFileSync(path, 'utf8')).toBe('edited');
  await tocsinHere([...args, '--replace'], { cwd });
  expect(readFileSync(path, 'utf8')).toContain(`when="wildcard(x, 'é')"`);
});
