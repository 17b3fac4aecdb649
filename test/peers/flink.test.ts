import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { provideFlink } from '../../scripts/setup/flink.js';
import { backtest } from '../support/backtest.ts';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';

const [RISES, FALLS] = ['v > prev(v)', 'v < prev(v)'];
const DIP = [[], [FALLS, '2+'], [RISES, '1+'], ['v <= prev(v)']];

/**
 * The attributes and the places of each pattern in FlinkRuns.java. No row fits both a place that repeats and the next, since
 * there Flink departs from SQL's MATCH_RECOGNIZE: it never gives back a row that it has taken.
 */
const PATTERNS = {
  dip: ['', DIP],
  'dips-overlapping': ['[skip next]', DIP],
  'dip-in-time': ['[within 25s]', DIP],
  'double-dip': ['', [[FALLS, '1+'], [RISES, '1+'], [FALLS, '1+'], [RISES]]],
  'three-high': ['', [['v >= 3', '3']]],
  'three-high-overlapping': ['[skip next]', [['v >= 3', '3']]],
  bounded: ['', [['v > 1', '2-4'], ['v = 0']]],
  optional: ['', [['v = 0'], ['v = 1', '0-1'], ['v >= 3']]],
  'any-number': ['', [['v = 0'], ['v BETWEEN 1 AND 4', '0+'], ['v = 5']]],
  'above-the-first': ['', [[], ['v > a.v', '2+'], ['v <= a.v']]],
  'running-sum': ['', [['v = 0'], ['v > 0 AND sum(b.v) <= 8', '1+'], ['v = 0']]],
  'same-again': ['[within 10s]', [[], ['v <> a.v'], ['v = a.v']]],
};

function subscriptionOf([id, [attributes, places]]) {
  const events = places.map(([when = 'TRUE', times = 1], at) => `T [as ${'abcd'[at]}] [when ${when}] [times ${times}]`);
  const fields = places.map((_, at) => `field [name ${'abcd'[at]}] [value list(${'abcd'[at]}.$id)]`);
  return `[id ${id}] [by key] run(${events.join(', ')}) ${attributes} ==> Notify { ${fields.join(', ')} }`;
}

test('<run> gives the matches of Flink CEP, with the same rows in each place', async (context) => {
  const jars = findProgram('javac') && (await provideFlink());
  context.skip(!jars && !!process.env.GITHUB_ACTIONS, 'Flink comes from conda-forge');
  needs(context, jars, 'a JDK, and micromamba to fetch Flink');

  let time = 0;
  const steps = fc.tuple(
    fc.constantFrom('w', 'x', 'y', 'z'),
    fc.constantFrom(1000, 2000, 1),
    fc.constantFrom(0, 1, 2, 3, 4, 5),
  );
  const rows = fc
    .sample(fc.noBias(steps), 4000)
    .map(([key, gap, v], n) => ({ id: `e${n}`, topic: 'T', key, time: (time += gap), v }));
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, 'rows'), rows.map(({ id, key, time, v }) => `${id} ${key} ${time} ${v}\n`).join(''));
  const path = ['-cp', [join(jars, '*'), '.'].join(delimiter)];
  const run = (program, ...args) => promisify(execFile)(program, args, { cwd });
  // The quick compiler alone suits programs that run for seconds.
  await run(
    'javac',
    '-J-XX:TieredStopAtLevel=1',
    '-proc:none',
    ...path,
    '-d',
    '.',
    join(import.meta.dirname, 'FlinkRuns.java'),
  );
  const { stdout } = await run(
    'java',
    '-XX:TieredStopAtLevel=1',
    '-XX:+UseSerialGC',
    `-Djava.io.tmpdir=${cwd}`,
    ...path,
    'FlinkRuns',
    'rows',
  );

  const { matches } = await backtest(Object.entries(PATTERNS).map(subscriptionOf), rows);
  const ours = matches.map(({ subscription, fields }) =>
    [subscription, ...Object.entries(fields).flatMap(([place, ids]) => (ids?.length ? `${place}=${ids}` : []))].join(
      ' ',
    ),
  );
  for (const name of Object.keys(PATTERNS)) {
    const [flink, tocsin] = [stdout.split('\n'), ours].map((lines) =>
      lines.filter((line) => line.startsWith(`${name} `)).sort(),
    );
    expect(flink.length, name).toBeGreaterThan(30);
    expect.soft(tocsin, name).toEqual(flink);
  }
});
