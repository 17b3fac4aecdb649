import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram, needs } from '../support/needs.ts';
import { folderWith, start, tocsinHere } from './tocsin.ts';

const HOT = `<subscription id="hot" by="machine">
  <state when="value > coalesce(lookup('limits', machine, 'max'), 90)" for="1m">
    <event topic="plant/temp"/>
  </state>
  <notify cleared="true">
    <field name="value" value="value"/>
    <publish topic="cmnd/{{ key }}">{"power": "off", "at": {{ fields.value }}}</publish>
  </notify>
</subscription>`;
const reading = (at, machine, value) =>
  `{ at: ${at}, topic: plant/temp, data: { machine: "${machine}", value: ${value} } }`;
const oneTest = (events, matches, more = '', head = 'tables: { limits: [{ machine: oven, max: 250 }] }') =>
  `${head}\ntests:\n  - name: one\n    events: [${events.join(', ')}]\n    matches: [${matches}]\n    ${more}\n`;
const run = (files, ...flags) => tocsinHere(['test', ...flags], { cwd: folderWith({ 'hot.xml': HOT, ...files }) });
const EVENTS = [reading('0s', '007', 95), reading('0s', 'b', 96), reading('0s', 'oven', 200), reading('5m', '007', 20)];

test("the cookbook's recipes pass their tests, which reach every node", async () => {
  const { status, stdout } = await tocsinHere(['test', 'examples/cookbook'], { cwd: resolve('.') });
  expect(stdout).not.toContain('No test reaches');
  expect([status, stdout.split('\n').at(-2)]).toEqual([
    0,
    `${readdirSync('examples/cookbook').length / 2} passed, 0 failed.`,
  ]);
});

test.each([
  ['{}, {}, {}', undefined],
  [
    '{ key: b }, { key: 007, at: 60s, events: [e1] }, { cleared: true, at: 2026-01-05T00:05Z, fields: { value: 20 }, actions: [] }',
    undefined,
  ],
  [
    '{ at: 1m }, { key: 007, actions: [{ publish: cmnd/007, body: { at: 95, power: "off" } }] }, { events: 1 }',
    undefined,
  ],
  ['{}, {}', /does not list\.\n +\+ \{ at: 5m, key: "007", cleared: true, fields: \{"value":20\} \}/],
  ['{}, {}, {}, { key: oven }', /did not come[^]*for "oven": value was 200, not > .*250/],
  ['{}, {}, {}, { at: 1h }', /The clock stops at 5m/],
  ['{ key: 7 }, { key: b }, { cleared: true }', /:5:15: This match differs in key/],
  ['{ cleared: true }, { cleared: false }, { cleared: false }', /differs in cleared/],
  ['{ key: b, fields: { value: "96" } }, { key: 007 }, { at: 5m }', /differs in fields/],
  ['{ key: b, fields: { valu: null } }, { key: 007 }, { at: 5m }', /differs in fields/],
  ['{ key: b, actions: [] }, { key: 007 }, { at: 5m }', /differs in actions/],
  ['{ key: b, actions: [{ body: { power: "off" } }] }, { key: 007 }, { at: 5m }', /differs in actions/],
  ['{ key: b, topic: elsewhere }, { key: 007 }, { at: 5m }', /differs in topic[^]*topic: "matches\/hot"/],
])('the matches %s', async (matches, failure) => {
  const { status, stdout } = await run({ 'hot.test.yaml': oneTest(EVENTS, matches) });
  expect(stdout).toMatch(failure ?? /^ok +hot.test.yaml: one\n\n1 passed, 0 failed/);
  expect(status).toBe(failure ? 1 : 0);
});

test('it reads upstream subscriptions, files of records and tables, and bodies as text', async () => {
  const { stdout } = await run({
    'limits.csv': 'machine;max\na;80,5\n',
    'day.csv': 'when,machine,value\n05/01/2026 10:00,a,81\n05/01/2026 10:00,b,91\n05/01/2026 12:00,b,0\n',
    'both.test.yml': `subscription: 'repeat(matches/hot [when value > 50]) [times 2] [within 1h]'
with: [hot.xml]
tables: { limits: limits.csv }
tests:
  - { name: file, file: day.csv, read: { topic: plant/temp, dateOrder: dmy }, until: 1h, matches: [{ at: 2026-01-05T10:01Z }] }
  - name: text
    tables: { limits: [{ machine: a, max: 99 }] }
    events:
      - { topic: plant/temp, headers: { machine: a }, body: "95" }
      - { topic: plant/temp, body: '{"machine": "b", "value": 95,}' }
      - { at: 1m, topic: plant/temp, headers: { machine: c }, body: "95" }
    until: 1h
    matches: [{ at: 2m }]
`,
  });
  expect(stdout).toMatch(/\n\n2 passed, 0 failed/);
});

test('the clock starts before the first event, and the event clock is the live one', async () => {
  const beat = (at, time) => `{ at: ${at}, time: ${time}, topic: A }`;
  const { stdout } = await run({
    'quiet.test.yaml': oneTest(
      ['{ at: 5m, topic: A }'],
      '{ at: 3m }, { at: 8m }',
      'until: 8m',
      'subscription: silence(A) [for 3m]',
    ),
    'late.test.yaml': oneTest(
      [beat('1m', '50s'), beat('1m', '46s'), beat('1m', '10s')],
      '{ at: 46s }, { at: 50s }',
      '',
      "subscription: '[clock event] A'",
    ),
    'old.test.yaml': oneTest(
      ['{ topic: A, data: { time: 2020-01-01T00:00Z } }'],
      '{ at: 2020-01-01T00:03Z }',
      'until: 3m',
      "subscription: '[clock event] silence(A) [for 3m]'",
    ),
    'soon.test.yaml': oneTest(
      ['{ topic: A, data: { time: 2020-01-01T00:00Z } }'],
      '',
      'until: 179s',
      "subscription: '[clock event] silence(A) [for 3m]'",
    ),
    'never.test.yaml': oneTest([], '{ at: 3s }', 'until: 3s', "subscription: '[clock event] silence(A) [for 3s]'"),
  });
  expect(stdout).toMatch(/\n\n5 passed, 0 failed/);
});

test.each([
  ['tests: [', /^a.test.yaml:1:9: This is not valid YAML/],
  ['', /^a.test.yaml:1:1: It has no tests/],
  [
    'subscription: A\ntests:\n  - name: x\n    events: []\n    matchs: []',
    /:5:5: "matchs" has no meaning here. Did you mean matches/,
  ],
  ['subscription: A\ntests:\n  - name: x\n    events: []', /:3:5: matches is missing/],
  [oneTest(['{ at: 5, topic: A }'], '', '', 'subscription: A'), /:4:20: In at: Give a duration with its unit/],
  [oneTest(['{ at: 10:00, topic: A }'], '', '', 'subscription: A'), /:4:20: "10:00" is neither/],
  [oneTest(['{ topic: a/+ }'], '', '', 'subscription: A'), /:4:23: In topic: The topic/],
  [oneTest(['{ at: 1m, topic: A }', '{ at: 1s, topic: A }'], '', '', 'subscription: A'), /:4:42: That is before 1m/],
  [oneTest(['{ at: 1m, topic: A }'], '', 'until: 5s', 'subscription: A'), /:6:12: That is before the last event/],
  [oneTest(['{ topic: A, machine: a }'], '', '', 'subscription: A'), /:4:26: .* If it is a field, put it in data/],
  [oneTest(['{ topic: A, data: { v:95 } }'], '', '', 'subscription: A'), /:4:32: .*"v:95" is read as one name/],
  [oneTest([], '', '', 'subscription: [by k] A'), /:1:22: .* Put this shorthand in quotes/],
  ['<subscription/>', /:1:1: This is no file of tests/],
  [oneTest([], '', '', 'subscription: gone.xml'), /:1:15: .*gone.xml/],
  [oneTest([], '', '', 'subscription: bad.xml'), /^bad.xml:2:2: There is no tag <evnt>/],
  [oneTest([], '', '', 'subscription: A; ;'), /:1:15: line 1, column 4: Expected a topic/],
  [oneTest([], '', '', 'tables: { t: [{ k: 1 }, { k: 1 }] }\nsubscription: A'), /:1:14: Row 2 has the key/],
  ['subscription: A\ntests: [{ name: x, file: bad.csv, matches: [] }]', /bad.csv:3: .* or give read.timeFormat/],
])('a mistake is told with its place, and the other files still run (%#)', async (text, message) => {
  const { status, stdout } = await run({
    ...{
      'a.test.yaml': text,
      'bad.xml': '<subscription>\n<evnt/></subscription>',
      'bad.csv': 'time,v\n2026-01-05,1\nsoon,2\n2026-01-06,1',
    },
    'hot.test.yaml': oneTest([], ''),
  });
  expect(stdout.split('\n')[1].trim()).toMatch(message);
  expect([status, stdout.split('\n').at(-2)]).toEqual([1, '1 passed, 0 failed, 1 file could not be run.']);
  expect(stdout).toContain('No test reaches:\n  hot.xml:2:4: <state> (1)\n  hot.xml:3:6: plant/temp (1.1)');
});

test.each([
  [oneTest(['{ topic: plant/tmp }'], ''), 'None of its events is on a topic that the subscription reads: plant/temp.'],
  [oneTest(['{ topic: plant/temp, data: { value: 95 } }'], ''), '1 event had no key'],
  [oneTest([reading('5s', 'a', 95)], ''), 'The clock stops at 5s, and a match would come at 65s.'],
  [oneTest([reading('0s', 'a', 5)], '', '', ''), 'there is no such table'],
  [oneTest(['{ topic: A }'], '', '', 'subscription: matches/hot; A'), 'Nothing publishes on matches/hot.'],
  [oneTest([reading('0s', 'a', 95)], '', 'until: 59s'), 'No test reaches'],
])('a test that passes only by a slip says so (%#)', async (text, note) => {
  const { status, stdout } = await run({ 'hot.test.yaml': text });
  expect([status, stdout.trim().split(/\n+/)[1]]).toEqual([0, expect.stringContaining(note)]);
});

test('records with no topic are on the only one that the subscription reads', async () => {
  const { stdout } = await run({
    'readings.csv': 'time,machine,value\n2026-03-01 10:00,a,95\n',
    'hot.test.yaml': 'tests: [{ name: x, file: readings.csv, until: 5m, matches: [{ at: 1m, key: a }] }]',
  });
  expect(stdout).toContain('1 passed, 0 failed');
});

test('a folder with no tests is a failure', () => expect(run({})).rejects.toThrow('There is no file named'));

test("JUnit's XML has each test, failure and error, whatever their text", async (context) => {
  needs(context, findProgram('xmllint'), 'xmllint');
  const failing = oneTest(EVENTS, '{ key: "]]> \\0 <&" }').replace('one', '"a <b> & \\e"');
  const cwd = folderWith({
    'hot.xml': HOT,
    'hot.test.yaml': failing,
    'a.test.yaml': '[',
    'b.test.yaml': oneTest([], '', '', 'subscription: A'),
  });
  await tocsinHere(['test', '--junit', 'out/report.xml'], { cwd });
  const query =
    'concat(/*/@tests, /*/@failures, /*/@errors, count(//testcase), " ", //failure/../@name, contains(//failure, "Why:"))';
  expect(String(execFileSync('xmllint', ['--xpath', query, join(cwd, 'out/report.xml')])).trim()).toBe(
    '3113 a <b> & \uFFFDtrue',
  );
});

test('--watch runs them again when a subscription changes, and when a file of tests appears', async () => {
  const cwd = folderWith({ 'hot.xml': HOT, 'hot.test.yaml': oneTest(EVENTS, '{}, {}, {}') });
  const { output } = start(['test', '--watch'], { cwd });
  await expect.poll(() => output.stdout).toContain('1 passed, 0 failed');
  writeFileSync(join(cwd, 'hot.xml'), HOT.replace('90', '99'));
  await expect.poll(() => output.stdout).toContain('0 passed, 1 failed');
  writeFileSync(join(cwd, 'new.test.yaml'), oneTest([], '', '', 'subscription: A'));
  await expect.poll(() => output.stdout).toContain('1 passed, 1 failed');
});
