/** Runs the tests of one file. The command line and the broker differ only in where they find what it names. */
import { Tables } from '../../../../engine/detection/tables.ts';
import { TocsinError, describeSkipped, plural } from '../../../../sdk/internal.ts';
import type { EventInit, Subscription, Table } from '../../../../sdk/internal.ts';
import type { FileChoices, TestResult } from '../api/index.ts';
import { differencesOf } from './compare.ts';
import { doubtsAbout, inputsOf } from './doubts.ts';
import { explain } from './failure.ts';
import type { Test } from './format.ts';
import { play, type Source, type Stage } from './play.ts';
import type { Reach } from './reach.ts';
import { TestText } from './text.ts';
import { Timeline, type Refuse } from './timeline.ts';

const MOST_DIFFERENCES = 10;

export interface Surroundings extends Pick<Stage, 'services' | 'caps'> {
  /** With no name, the one that the file is for. */
  subject(name: string | undefined): Source | Promise<Source>;
  upstream(name: string): Source | Promise<Source>;
  table(path: string): Table | Promise<Table>;
  /** Those that a test has unless it gives its own. */
  tables?: Tables;
  /** In order of time. */
  records(path: string, choices: FileChoices, subscription: Subscription): Promise<(EventInit & { time: number })[]>;
  run<Result>(work: Generator<void, Result>): Result | Promise<Result>;
}

/** Throws an `InputError`, with its place, if the file or what it names cannot be read. */
export async function runSuite(
  text: string,
  file: string | undefined,
  around: Surroundings,
  reach: Reach,
): Promise<TestResult[]> {
  const yaml = new TestText(text, file);
  const { suite } = yaml;

  /** An error that has no place of its own gets that of the words which led to it. */
  async function at<Result>(path: PropertyKey[], work: () => Result | Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      throw error instanceof TocsinError && !error.extras.line ? yaml.refusal(path, error.message) : error;
    }
  }

  function tableOf(rows: Record<string, unknown>[], path: PropertyKey[]): Table {
    const columns = [...new Set(rows.flatMap(Object.keys))];
    const cellOf = (at: number, name: string): string =>
      (rows[at]![name] ?? null) === null ? '' : yaml.spellingAt([...path, at, name])!;
    return { columns, rows: rows.map((_, at) => columns.map((name) => cellOf(at, name))) };
  }

  async function tablesOf(given: Test['tables'] = {}, path: PropertyKey[]): Promise<[string, Table][]> {
    const found: [string, Table][] = [];
    for (const [name, table] of Object.entries(given))
      await at([...path, 'tables', name], async () => {
        found.push([
          name,
          typeof table === 'string' ? await around.table(table) : tableOf(table, [...path, 'tables', name]),
        ]);
        new Tables().set(...found.at(-1)!);
      });
    return found;
  }

  const sources = [await at(['subscription'], () => around.subject(suite.subscription))];
  for (const [index, name] of suite.with?.entries() ?? [])
    sources.push(await at(['with', index], () => around.upstream(name)));
  const shared = await tablesOf(suite.tables, []);

  async function runTest(test: Test, path: PropertyKey[]): Promise<TestResult> {
    const refuse: Refuse = (inner, message) =>
      yaml.refusal(inner[0] === 'start' && test.start === undefined ? inner : [...path, ...inner], message);
    const tables = new Tables(around.tables);
    for (const [name, table] of [...shared, ...(await tablesOf(test.tables, path))]) tables.set(name, table);
    const stage = { services: around.services, caps: around.caps, sources, tables, isLive: test.file === undefined };
    // So that it is known to be sound, and what it says of times, before a file is read.
    const { backtest } = await at(['subscription'], () => around.run(play(stage, { start: 0, arrivals: [], end: 0 })));
    const [input, ...others] = inputsOf(backtest.subscriptions);
    // Under the file's name, as in a backtest, records with no topic would reach nothing.
    const read = { ...(input && !others.length && !/[+#]/.test(input) && { topic: input }), ...test.read };
    const records =
      test.file === undefined
        ? undefined
        : await at([...path, 'file'], () => around.records(test.file!, read, backtest.subscriptions[0]!));
    const timeline = new Timeline({ start: suite.start, ...test }, records, refuse);
    const wanted = test.matches.map((each, index) => ({
      ...each,
      ...(typeof each.key === 'number' && { key: yaml.spellingAt([...path, 'matches', index, 'key']) ?? each.key }),
      time: each.at === undefined ? undefined : timeline.timeOf(each.at, ['matches', index, 'at']),
    }));
    const played = await at(path, () => around.run(play(stage, timeline)));
    reach.note(
      sources[0]!,
      played.backtest,
      file && !sources[0]!.file ? { file, ...yaml.placeOf(['subscription'], 'value') } : undefined,
    );
    const all = differencesOf(wanted, played.matches);
    const differences = all.slice(0, MOST_DIFFERENCES);
    const told = differences.length
      ? await around.run(explain(differences, wanted, played.matches, stage, timeline))
      : [];
    const placeOf = (index: number | undefined): PropertyKey[] => [
      ...path,
      'matches',
      ...(index === undefined ? [] : [index]),
    ];
    const isTooLate = differences.some((each) => (wanted[each.wanted ?? -1]?.time ?? -Infinity) > timeline.end);
    return {
      name: test.name,
      ...yaml.placeOf(path),
      failures: told.map((failure, index) => ({ ...failure, ...yaml.placeOf(placeOf(differences[index]!.wanted)) })),
      notes: differences.length
        ? [
            ...(all.length > differences.length
              ? [`It has ${plural(all.length - differences.length, 'more difference')}.`]
              : []),
            ...(isTooLate ? [`The clock stops at ${timeline.say(timeline.end)}. Let it run on with until.`] : []),
            ...played.skipped.map(describeSkipped),
            ...played.warnings,
          ]
        : [
            ...played.skipped.map(describeSkipped),
            ...(await at(path, () => around.run(doubtsAbout(played, stage, timeline, test.until !== undefined)))),
          ],
    };
  }

  const results: TestResult[] = [];
  for (const [index, test] of suite.tests.entries()) results.push(await runTest(test, ['tests', index]));
  return results;
}
