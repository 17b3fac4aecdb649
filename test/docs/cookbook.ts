import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { expectationOf } from '../../broker/features/analysis/tests/failure.ts';
import { printTests } from '../../broker/features/analysis/tests/text.ts';
import { timeFlagsOf } from '../../cli/input.ts';
import { readEvents, readLookupTable } from '../../formats/files/index.ts';
import { UntypedText, checkSubscription, formatDuration, formatTime, toData } from '../../sdk/internal.ts';
import { vocabulary } from '../support/vocabulary.ts';
import { folderWith, jsonLines, tocsinHere } from '../cli/tocsin.ts';
import { blocksOf } from './pages.ts';
import { example } from './rig.ts';

const lineOf = ({ time, key, fields, cleared }) =>
  [
    time.slice(11, 16),
    key,
    ...Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`),
    cleared && '(cleared)',
  ]
    .filter(Boolean)
    .join(' ');

const typed = (record) =>
  Object.fromEntries(
    Object.entries(record).flatMap(([name, value]) =>
      value === '' ? [] : [[name, toData(typeof value === 'string' ? new UntypedText(value) : value)]],
    ),
  );

/** The recipe as a test, which ships with it. After a change, run the tests of this page with --update. */
async function testsOf(title, subscription, cwd, file, tableFiles, matches) {
  const [records, tables] = [[], {}];
  for await (const batch of readEvents(
    [join(cwd, file)],
    timeFlagsOf(checkSubscription(subscription, vocabulary).subscription),
  ))
    records.push(...batch);
  for (const name of tableFiles) {
    const { columns, rows } = await readLookupTable(join(cwd, name), 100, () => undefined);
    tables[name.split('.')[0]] = rows.map((row) =>
      typed(Object.fromEntries(columns.map((column, at) => [column, row[at]]))),
    );
  }
  const say = (time) => formatDuration(time - records[0].time);
  const events = records.map(({ time, topic, data: { time: _time, topic: _topic, ...data } }) => ({
    ...{ at: say(time), topic },
    ...(Object.keys(typed(data)).length && { data: typed(data) }),
  }));
  const test = {
    name: title,
    start: formatTime(records[0].time),
    events,
    matches: matches.map((match) => expectationOf(match, { say })),
  };
  const head = '# yaml-language-server: $schema=../../docs/reference/tests.schema.json\n# The events are made up.\n';
  return head + printTests({ ...(tableFiles.length && { tables }), tests: [test] });
}

const blocks = blocksOf('cookbook');

/** A recipe is a subscription, its events, any lookup tables, and its matches. */
export default [...new Set(blocks.map(({ section }) => section))].map((title) => {
  const recipe = blocks.filter(({ section }) => section === title);
  return example(title, recipe, async ([subscription, events, ...rest]) => {
    const tables = Object.fromEntries(recipe.slice(2, -1).map(({ name, body }) => [name, body]));
    const file = events.startsWith('{') ? 'events.jsonl' : 'events.csv';
    const cwd = folderWith({ 'recipe.xml': subscription, [file]: events, ...tables });
    const flags = Object.keys(tables).flatMap((name) => ['--table', name]);
    const { stdout, stderr } = await tocsinHere(['backtest', 'recipe.xml', file, ...flags], { cwd });
    expect(`${jsonLines(stdout).map(lineOf).join('\n')}\n`).toBe(rest.at(-1));
    expect(stderr).toMatch(/^\d+ records read.*\n(limited.*\n)?$/);

    const name = resolve('examples/cookbook', /id="(.*?)"/.exec(subscription)[1]);
    await expect(subscription).toMatchFileSnapshot(`${name}.xml`);
    await expect(
      await testsOf(title, subscription, cwd, file, Object.keys(tables), jsonLines(stdout)),
    ).toMatchFileSnapshot(`${name}.test.yaml`);
  });
});
