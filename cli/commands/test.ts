import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { jsonSchemaOfTests } from '../../broker/features/analysis/tests/format.ts';
import { Reach } from '../../broker/features/analysis/tests/reach.ts';
import { runSuite, type Surroundings } from '../../broker/features/analysis/tests/suite.ts';
import { startEngineServices } from '../../broker/kernel/backtest.ts';
import { plural } from '../../engine/language/index.ts';
import { formatRemark, readDocumentFile, systemReason } from '../../formats/files/index.ts';
import { builtIn } from '../../meta-services/index.ts';
import { InputError, TocsinError } from '../../sdk/api/index.ts';
import { filesUnder } from '../files-under.ts';
import { EXIT, print, say } from '../output.ts';
import { TEST_FILE, besides } from '../testing/files.ts';
import { countsOf, junitOf, linesOf, type FileResult } from '../testing/report.ts';
import { watchFiles } from '../testing/watch.ts';

type Flags = { junit?: string; watch?: boolean; schema?: boolean };

function writeReport(path: string, files: FileResult[]): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, junitOf(files));
  } catch (error) {
    throw new InputError(`${path} cannot be written: ${systemReason(error)}.`);
  }
}

async function runAll(
  paths: string[],
  { junit }: Flags,
  services: Surroundings['services'],
  used: Set<string>,
): Promise<void> {
  const [reach, done] = [new Reach(), [] as FileResult[]];
  const files = filesUnder(paths, TEST_FILE);
  if (!files.length) throw new InputError(`There is no file named *.test.yaml in ${paths.join(' or ')}.`);
  for (const file of files) {
    const began = performance.now();
    const result: FileResult = { file, seconds: 0, results: [] };
    used.add(file);
    try {
      const text = await readDocumentFile(file, { onRemark: (remark) => say(formatRemark(remark)) });
      result.results = await runSuite(text, file, besides(file, services, used), reach);
    } catch (error) {
      if (!(error instanceof TocsinError)) throw error;
      result.error = error.message;
    }
    done.push({ ...result, seconds: (performance.now() - began) / 1000 });
    await print(linesOf(result).map(stripVTControlCharacters));
  }
  const { tests, failures, errors } = countsOf(done);
  const unreached = reach.unreached.map(
    ({ file, line, column, label, node }) => `  ${file}:${line}:${column}: ${label} (${node})`,
  );
  const unread = errors ? `, ${plural(errors, 'file')} could not be run` : '';
  await print([
    ...(unreached.length ? ['', 'No test reaches:', ...unreached] : []),
    '',
    `${tests - failures - errors} passed, ${failures} failed${unread}.`,
  ]);
  if (junit) writeReport(junit, done);
  process.exitCode = failures || errors ? EXIT.badInput : EXIT.done;
}

export async function run(given: string[], flags: Flags): Promise<void> {
  if (flags.schema) return print([JSON.stringify(jsonSchemaOfTests(), null, 2)]);
  const paths = given.length ? given : ['.'];
  const services = await startEngineServices({ loaders: [builtIn] });
  if (!flags.watch) return runAll(paths, flags, services, new Set());
  await watchFiles(paths, async (used) => {
    await runAll(paths, flags, services, used).catch((error: unknown) => {
      if (!(error instanceof TocsinError)) throw error;
      say(error.message);
    });
  });
}
