import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { jsonLines, tocsinHere } from './tocsin.ts';

const cwd = 'test/cases/files';
const { files } = JSON.parse(readFileSync(`${cwd}/answers.json`, 'utf8'));

test.for(files)('$file gives its times and values', async ({ file, flags, records }) => {
  const backtest = (pattern) => tocsinHere(['backtest', pattern, file, '--topic', 'a', ...flags], { cwd });
  const { status, stdout } = await backtest('a [when value > 0 OR value IS NULL]');
  const events = jsonLines(stdout).map(({ events: [event] }) => event);
  expect(events.map(({ time, data }) => ({ time, value: data.value ? Number(data.value) : null }))).toEqual(records);
  expect(status).toBe(0);
  const text = readFileSync(`${cwd}/${file}`, 'utf8');
  for (const { data } of events) expect(text).toContain(data.note ?? data.line ?? '');
});
