import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startTocsin } from '../../bench/support/tocsin.js';
import { readRecordsOf } from '../../sdk/node/internal.ts';
import { temporaryFolder } from '../support/folder.ts';
import { startService } from '../support/service.ts';

async function follow(entry, options = {}) {
  const service = await startService('collector.file', { files: [{ topic: 'log', ...entry }] }, options);
  /** Has it look until that is so. */
  const until = (read) => expect.poll(() => (service.clock.advance(500), read()), { interval: 2 });
  const lines = () => service.dataOn('log').map(({ line }) => line);
  return { ...service, until, lines };
}

const logPath = () => join(temporaryFolder(), 'app.log');

test('each line comes once, through rotation by rename and by truncation', async () => {
  const path = logPath();
  writeFileSync(path, 'old\nha');
  const { until, lines, counters, logs } = await follow({ path });
  const wanted = [];
  const gets = (...more) => until(lines).toEqual((wanted.push(...more), wanted));
  appendFileSync(path, 'lf\r\n\none\nunfini');
  await gets('half', 'one');

  renameSync(path, `${path}.1`);
  writeFileSync(path, '');
  appendFileSync(`${path}.1`, 'shed\nlate\n');
  await gets('unfinished', 'late');
  appendFileSync(`${path}.1`, 'last, with no end');
  appendFileSync(path, 'two\n');
  await gets('last, with no end', 'two');

  // As logrotate's copytruncate does, with a line that was not yet read, and then more than there was before.
  appendFileSync(path, 'unread\n');
  renameSync(`${path}.1`, `${path}.2`);
  copyFileSync(path, `${path}.1`);
  writeFileSync(path, 'a longer line than there was\n');
  await gets('unread', 'a longer line than there was');
  truncateSync(path);
  appendFileSync(path, 'three\n');
  await gets('three');
  rmSync(path);
  appendFileSync(path, 'four\n');
  await gets('four');
  expect(await counters()).toMatchObject({ rotations: 4, failed_looks: 0 });
  expect(logs).toEqual([]);
});

test('a restart goes on where it was, though the log was rotated twice since', async () => {
  const path = logPath();
  const many = Array.from({ length: 3000 }, (_, n) => `line ${n} `.padEnd(60, 'é'));
  writeFileSync(path, `${many.join('\n')}\n`);
  const first = await follow({ path, from: 'start' });
  await first.until(first.lines).toEqual(many);
  await first.broker.stop();

  for (const [age, name, text] of [
    [3, path, 'rest\n'],
    [9, `${path}.3`, 'older\n'],
    [2, `${path}.1`, 'between\n'],
    [1, `${path}.0.gz`, 'packed\n'],
  ]) {
    appendFileSync(name, text);
    utimesSync(name, new Date(), new Date(Date.now() - age * 60_000));
  }
  renameSync(path, `${path}.2`);
  writeFileSync(path, 'new\n');
  const second = await follow({ path, from: 'start' }, first);
  await second.until(second.lines).toEqual(['rest', 'between', 'new']);
  await second.broker.stop();

  writeFileSync(path, 'unrelated\n');
  const third = await follow({ path }, first);
  await third.until(third.lines).toEqual(['unrelated']);
  expect(third.logs).toEqual([expect.stringContaining('the rest of the old one is not beside it')]);
});

test("another worker's log is not taken for a rotated one, unless this log is rotated to such names", async () => {
  const folder = temporaryFolder();
  const at = (name) => join(folder, name);
  const write = (name, text, age) => {
    appendFileSync(at(name), text);
    utimesSync(at(name), new Date(), new Date(Date.now() - age * 60_000));
  };
  write('worker.log', 'started\n', 9);
  write('worker-2.log', 'started\nof the second\n', 1);
  const { until, lines } = await follow({ path: at('worker.log'), from: 'start' });
  await until(lines).toEqual(['started']);
  writeFileSync(at('worker.log'), 'emptied\n');
  await until(lines).toEqual(['started', 'emptied']);
  write('worker.log', '', 9);
  renameSync(at('worker.log'), at('worker.log.1'));
  write('worker.log', 'renamed\n', 8);
  await until(lines).toEqual(['started', 'emptied', 'renamed']);

  // As logrotate's `extension` has it, twice between two looks.
  renameSync(at('worker.log'), at('worker.2.log'));
  write('worker.1.log', 'between\n', 2);
  write('worker.log', 'last\n', 0);
  await until(lines).toEqual(['started', 'emptied', 'renamed', 'between', 'last']);
});

test('a line that stands for repeats gives an event for each', async () => {
  const path = logPath();
  const forged = 'Invalid user a: message repeated 9 times: [ x]';
  const lines = [
    'Jan  4 10:00:00 web sshd[7]: Failed password',
    'Jan  4 10:00:09 web sshd[7]: message repeated 2 times: [ Failed password]',
    'Jan  4 10:00:30 web last message repeated 12 times',
    `Jan  4 10:00:31 web sshd[8]: ${forged}`,
  ];
  writeFileSync(path, `${lines.join('\n')}\n`);
  const { until, events } = await follow({ path, preset: 'syslog', from: 'start' });
  await until(() => events.map(({ time, data }) => `${(time % 60_000) / 1000} ${data.pid} ${data.message}`)).toEqual([
    ...[0, 9, 9, ...Array(12).fill(30)].map((second) => `${second} 7 Failed password`),
    `31 8 ${forged}`,
  ]);
  // A backtest reads the same.
  const records = await readRecordsOf('auth.log', readFileSync(path), { preset: 'syslog', onRemark() {} });
  expect(records.map(({ data }) => data.message)).toEqual(events.map(({ data }) => data.message));
});

test('a pattern gives fields and the time, and what does not fit is kept', async () => {
  const path = logPath();
  const pattern = String.raw`^(?<time>\S+ \S+) (?<level>[A-Z]+) took (?P<ms>\d+)`;
  const { until, events, dataOn, counters, logs, api } = await follow({ path, pattern, zone: 'Asia/Seoul' });
  await api.call('subscriptions.put', { id: 'slow', text: 'log [when ms > 100]' });
  await until(() => logs).toEqual([expect.stringContaining('There is no such file')]);
  const long = '삼'.repeat(50_000);
  writeFileSync(
    path,
    `\uFEFF2026-01-05 09:00:01 \x1b[33mWARN\x1b[0m took 250\n  at main()\n${long}\n2026-01-05 09:00:02 INFO took 9\n`,
  );
  await until(() => dataOn('log').length).toBe(2);
  expect(events[0]).toMatchObject({
    time: Date.parse('2026-01-05T00:00:01Z'),
    source: 'file',
    data: { level: 'WARN', ms: '250' },
  });
  expect(
    dataOn('log/unparsed')
      .map(({ line }) => line)
      .join(''),
  ).toBe(`  at main()${long}`);
  expect(await counters()).toMatchObject({ unparsed_lines: 4 });
  expect((await api.call('subscriptions.matches', { id: 'slow' })).matches).toHaveLength(1);
});

test('presets, UTF-16 and a folder, side by side', async () => {
  const folder = temporaryFolder();
  const entry = (topic, content, more) => {
    if (content) writeFileSync(join(folder, topic), content);
    return { path: join(folder, topic), topic, from: 'start', ...more };
  };
  mkdirSync(join(folder, 'folder'));
  const files = [
    entry('folder'),
    entry('syslog', 'Dec 31 23:59:59 web-1 sshd[7]: Failed password\n', { preset: 'syslog' }),
    entry('json', '{"Time":1767571200,"topic":"$tocsin/incoming"}\n[1]\n', { preset: 'json' }),
    entry('windows', Buffer.from('\uFEFFੁĀ 상\r\n', 'utf16le'), { encoding: 'utf-16le' }),
  ];
  const { events, logs } = await startService('collector.file', { files });
  await expect
    .poll(() => events.toSorted((a, b) => a.topic.localeCompare(b.topic)))
    .toMatchObject([
      { topic: 'json', time: 1767571200_000 },
      { topic: 'json/unparsed', data: { line: '[1]' } },
      { topic: 'syslog', time: Date.parse('2025-12-31T23:59:59Z'), data: { app: 'sshd', pid: '7' } },
      { topic: 'windows', data: { line: 'ੁĀ 상' } },
    ]);
  expect(logs).toEqual([expect.stringContaining('not an ordinary file')]);
  await expect(follow({ path: folder, pattern: '(?<a>x' })).rejects.toThrow('missing closing )');
  await expect(follow({ path: folder, pattern: '(x)' })).rejects.toThrow('no named group');
  await expect(follow({ path: folder, topic: '$tocsin/incoming' })).rejects.toThrow('starts with $');
});

test('a kill in the middle of a long log loses no line, and repeats none', async () => {
  const [path, dataDir, count] = [logPath(), temporaryFolder(), 3000];
  const start = async () => {
    const broker = await startTocsin(dataDir, [
      '--set',
      `collector.file.files=${JSON.stringify([{ path, topic: 'log' }])}`,
    ]);
    onTestFinished(() => broker.stop('SIGKILL'));
    return broker;
  };
  writeFileSync(path, '');
  let broker = await start();
  await broker.call(
    'PUT',
    '/api/subscriptions/s',
    '<subscription><event topic="log"/><notify mode="persistent-pull"/></subscription>',
  );
  const pull = async (max) => (await broker.call('POST', `/api/subscriptions/s/pull?max=${max}&wait=10`)).matches;
  const numbers = Array.from({ length: count + 1 }, (_, n) => n);
  appendFileSync(
    path,
    numbers
      .slice(0, count)
      .map((n) => `${n} ${'x'.repeat(300)}\n`)
      .join(''),
  );
  await pull(1);
  await broker.stop('SIGKILL');
  renameSync(path, `${path}.1`);
  writeFileSync(path, `${count}\n`);

  broker = await start();
  const got = [];
  while (got.at(-1) !== count && got.length <= count)
    got.push(...(await pull(1000)).map(({ events }) => parseInt(events[0].data.line)));
  expect(got).toEqual(numbers);
});
