import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cases, inAnyOrder } from '../support/cases.ts';
import { SHARED_DATA, needs } from '../support/needs.ts';
import { folderWith, jsonLines, tocsin, tocsinHere } from './tocsin.ts';

const JOBS = join(SHARED_DATA, 'jobs.json');
const jobs = existsSync(JOBS) ? JSON.parse(readFileSync(JOBS, 'utf8')) : [{ name: 'real data' }];

async function backtest(run, files, args, describeEvents) {
  const { status, stdout, stderr } = await run(['backtest', 'pattern.xml', ...args], { cwd: folderWith(files) });
  expect(status, stderr).toBe(0);
  return inAnyOrder(jsonLines(stdout).map((match) => ({ ...match, events: describeEvents(match.events) })));
}

test.for(cases)('the case $name', async ({ subscription, events, until, matches }) => {
  const files = {
    'pattern.xml': subscription,
    'events.jsonl': events.map((event) => JSON.stringify(event)).join('\n'),
  };
  const args = ['events.jsonl', ...(until ? ['--until', until] : [])];
  expect(await backtest(tocsinHere, files, args, (found) => found.map(({ id }) => id))).toEqual(inAnyOrder(matches));
});

test.for(jobs)('the job $name', async ({ subscription, file, matches }, context) => {
  context.skip(!file && !!process.env.GITHUB_ACTIONS, 'the public data sets are not in the repository');
  needs(context, file, 'the public data sets');
  const found = await backtest(
    tocsin,
    { 'pattern.xml': subscription },
    [join(SHARED_DATA, file)],
    ({ length }) => length,
  );
  expect(found).toEqual(inAnyOrder(matches));
});
