import { expect, test } from 'vitest';
import { expectRefusal, folderWith, jsonLines, start, tocsin } from './tocsin.ts';

const FILES = {
  'plant.csv': 'Time,Value\n2026-01-05 10:02,10\n2026-01-05 10:00,97.5\n2026-01-05 10:03,95\n',
  'drop.txt': Buffer.from('\uFEFF(plant [when value > 90]; plant [when value < 20]) [within 1h]\r\n', 'utf16le'),
  'quiet.xml': '<silence for="1h"><event topic="plant"/></silence>',
  'malformed.xml': '<subscription id="a">\n  <seq>\n</subscription>',
  'unknown.xml': '<subscription id="a">\n  <sequence><event topic="A"/><event topic="B"/></sequence>\n</subscription>',
  'condition.xml': '<subscription id="a">\n  <event topic="A" when="value >"/>\n</subscription>',
  'open.csv': 'date,value\n03/04/2026,1\n',
};
const run = (args, input?) => tocsin(args, { cwd: folderWith(FILES), input });

test('a backtest prints matches on stdout, and a summary on stderr', async () => {
  const { status, stdout, stderr } = await run(['backtest', 'drop.txt', 'plant.csv', '--detector', 'tree']);
  expect(jsonLines(stdout)).toMatchObject([
    {
      subscription: 'drop',
      topic: 'matches/drop',
      time: '2026-01-05T10:02:00.000Z',
      key: null,
      events: [{ id: 'plant.csv:3', topic: 'plant', data: { Value: '97.5' } }, { id: 'plant.csv:2' }],
    },
  ]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '3 records read, 1 moved in the sort by time, 1 match.\n' });
});

test('shorthand can be the argument, and records can come from stdin', async () => {
  const args = ['backtest', 'plant/temp [when value > 96]', '-', '--topic', 'plant/temp', '--zone', 'Asia/Seoul'];
  expect(jsonLines((await run(args, FILES['plant.csv'])).stdout)).toMatchObject([{ time: '2026-01-05T01:00:00.000Z' }]);
});

test('--until runs the clock on, or stops it early', async () => {
  const late = await run(['backtest', 'quiet.xml', 'plant.csv', '--until', '2026-01-05T11:03:00Z']);
  expect(jsonLines(late.stdout)).toMatchObject([{ time: '2026-01-05T11:03:00.000Z' }]);
  const early = await run(['backtest', 'plant', 'plant.csv', '--until', '2026-01-05 10:02']);
  expect(early.stderr).toContain('1 after --until, 2 matches');
});

test.for([
  ['in order', ''],
  ['out of order only at its end', '1,early\nlater,y\n'],
])('a file that is %s gives the matches and remarks that a pipe gives', async ([, end]) => {
  const text = `time,a\nsoon,x\n${Array.from({ length: 9000 }, (_, n) => `${100_000 + n},row\n`).join('')}${end}`;
  const backtest = (path) =>
    tocsin(['backtest', 'A; A', path, '--topic', 'A', '--time-format', 'seconds'], {
      cwd: folderWith({ stdin: text }),
      input: text,
    });
  const [file, pipe] = await Promise.all([backtest('stdin'), backtest('-')]);
  expect(jsonLines(file.stdout)).toHaveLength(4500);
  expect(file).toEqual(pipe);
});

test.for([
  ['in order', ''],
  ['out of order only at its end', '{"time":1,"k":1}\n'],
])('a file that is %s, and large enough for a second thread, gives what a pipe gives', async ([, end]) => {
  const padding = 'x'.repeat(6000);
  const record = (n) => (n % 3 ? { padding } : { k: n % 7, note: `é${n % 2}`, ...(n % 5 ? {} : { deep: [{ n }] }) });
  const text = `${Array.from({ length: 4500 }, (_, n) => JSON.stringify({ time: 100_000 + n, ...record(n) })).join('\n')}\n${end}`;
  const pairs = '[id pairs] [by k] (A [when k < 4]; A [when k >= 0]) [within 1m]';
  const others = ['--with', '[id quiet] [by key] silence(matches/pairs) [for 20s]', '--until', '1970-01-03T00:00:00Z'];
  const backtest = (path) =>
    tocsin(['backtest', pairs, path, '--topic', 'A', ...others], { cwd: folderWith({ stdin: text }), input: text });
  const [file, pipe] = await Promise.all([backtest('stdin'), backtest('-')]);
  expect(text.length).toBeGreaterThan(16 * 2 ** 20);
  expect(new Set(jsonLines(file.stdout).map(({ subscription }) => subscription))).toEqual(new Set(['pairs', 'quiet']));
  expect(file).toEqual(pipe);
});

test('no field is called missing that comes in another case, or from a match upstream', async () => {
  const first = '[id hot] [by site] A [when VALUE > 1] ==> Notify { field [name peak] [value value] }';
  const then = ['--with', '[by key] matches/hot [when peak > 1 AND colour IS NULL]'];
  const { stdout, stderr } = await run(
    ['backtest', first, '-', '--topic', 'A', ...then],
    'time,Site,Value\n2026-01-05,x,2\n',
  );
  expect(jsonLines(stdout)).toHaveLength(2);
  expect(stderr.match(/No record has the field "\w+"/g)).toEqual(['No record has the field "colour"']);
});

test('a bad row is named, the rest are used, and the status is 1', async () => {
  const { status, stdout, stderr } = await run(['backtest', 'A', '-', '--topic', 'A'], 'time,a\n1,x\nsoon,y\n3,z\n');
  expect([status, jsonLines(stdout).length]).toEqual([1, 2]);
  expect(stderr).toMatch(/^stdin:3: "soon" cannot be read as a time.*\n.*\nLeft out: 1 record/);
});

test.for([
  ['plant/temp', /reads "plant\/temp", but the records have the topic "plant".*--topic plant\/temp/],
  ['plant [when valeu > 1]', /No record has the field "valeu".*Did you mean "Value"/],
  ['<subscription id="a" by="site"><event topic="plant"/></subscription>', /3.*key was NULL/],
])('the summary says why %s finds nothing', async ([pattern, hint]) => {
  expect(await run(['backtest', pattern, 'plant.csv'])).toMatchObject({
    status: 0,
    stdout: '',
    stderr: expect.stringMatching(hint),
  });
});

test.each(['A [when value > 1]', 'A [when value % 2 = 1]', 'window(A) [over 1m] [when rate(value) > 1]'])(
  'the summary of %s says when JSON has its numbers in quotes',
  async (pattern) => {
    const { stderr } = await run(['backtest', pattern, '-'], '{"topic":"A","time":1,"value":"5"}');
    expect(stderr).toMatch(/"value" holds text.*number\(\)/);
  },
);

test('no field is called missing that the items of a decoded list have', async () => {
  const record = JSON.stringify({ topic: 'A', time: 1, text: '[{"price": 9}]' });
  const { stdout, stderr } = await run(['backtest', 'A [each json(text)] [when price > 1]', '-'], record);
  expect(jsonLines(stdout)).toHaveLength(1);
  expect(stderr).not.toContain('No record has');
});

test('a reader that leaves early causes no message', async () => {
  const cwd = folderWith({ 'A.csv': `time,a\n${'1,x\n'.repeat(20_000)}` });
  const { child, ended } = start(['backtest', 'A', 'A.csv'], { cwd });
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await ended).toMatchObject({ status: 0, stderr: '' });
});

test('check goes through every file', async () => {
  const { status, stdout, stderr } = await run(['check', 'unknown.xml', 'gone.xml', 'drop.txt']);
  expect({ status, stdout }).toEqual({ status: 1, stdout: 'drop.txt: ok\n' });
  expect(stderr).toMatch(/^unknown.xml:2:4: .*\ngone.xml: There is no such file.*\n$/);
  expect(await run(['check', 'quiet.xml'])).toEqual({ status: 0, stdout: 'quiet.xml: ok\n', stderr: '' });
});

test.for([
  ['check malformed.xml', 1, /^malformed.xml:\d+:\d+: .*seq/],
  ['backtest unknown.xml plant.csv', 1, /^unknown.xml:2:4: .*Did you mean <seq>/],
  ['backtest condition.xml plant.csv', 1, /^condition.xml:2:\d+: /],
  ['backtest gone.xml plant.csv', 1, /^gone.xml: There is no such file/],
  ['backtest quiet.xml gone.csv', 1, /^gone.csv: There is no such file/],
  ['backtest quiet.xml .', 1, /This is a folder/],
  ['backtest quiet.xml open.csv', 1, /^open.csv:2: .*--date-order/],
  ['backtest quiet.xml plant.csv --detector three', 2, /tree/],
  ['backtest quiet.xml plant.csv --zone Mars', 2, /--zone.*Europe\/Berlin/],
  ['backtest quiet.xml plant.csv --until 03/04/2026', 2, /--until/],
  ['backtest quiet.xml', 2, /Give a file of events/],
  ['serve --http many', 2, /--http.*0 to 65535/],
  ['sevre', 2, /Did you mean serve/],
])('tocsin %s is refused in one line', async ([command, status, message]) => {
  expectRefusal(await run(command.split(' ')), status, message);
});
