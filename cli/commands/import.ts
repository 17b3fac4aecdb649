import { existsSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { InputError } from '../../sdk/api/index.ts';
import { Backtest } from '../../broker/kernel/backtest.ts';
import { formatProblem, plural, quote, topicFilterFault } from '../../engine/language/index.ts';
import { systemReason } from '../../formats/files/index.ts';
import { Refusal, convertSigma, type Conversion, type SigmaFile } from '../../formats/sigma/index.ts';
import { builtIn } from '../../meta-services/index.ts';
import { EXIT, UsageError, print, say } from '../output.ts';

const MOST_NAMED = 5;

interface Flags {
  out: string;
  topic?: string;
  mapping?: string[];
  license?: string;
  replace?: boolean;
}

function onDisk<T>(path: string, verb: 'read' | 'written', work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new InputError(`${path}: It cannot be ${verb}: ${systemReason(error)}.`);
  }
}

/** In the order of their names, without what is hidden, such as .github. */
function filesUnder(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.ya?ml$/i.test(name) && !name.split(sep).some((level) => level.startsWith('.')))
    .sort()
    .map((name) => join(path, name));
}

const readFile = (name: string): SigmaFile => ({ name, bytes: onDisk(name, 'read', () => readFileSync(name)) });

async function convert(paths: string[], { topic, mapping = [], license }: Flags): Promise<Conversion> {
  const names = paths.flatMap((path) => onDisk(path, 'read', () => filesUnder(path)));
  // A file may be named twice, and a mapping may lie among the rules.
  const distinct = new Map(names.map((name) => [resolve(name), name]));
  for (const name of mapping) distinct.delete(resolve(name));
  const [files, mappings] = [[...distinct.values()].map(readFile), mapping.map(readFile)];
  const backtest = await Backtest.open({ loaders: [builtIn] });
  try {
    return convertSigma(files, { topic, license, mappings, check: (xml) => backtest.check(xml) });
  } catch (error) {
    throw error instanceof Refusal ? new InputError(formatProblem(error.problem, error.file)) : error;
  } finally {
    await backtest.finish();
  }
}

export async function run(_format: 'sigma', paths: string[], flags: Flags): Promise<void> {
  const { out, topic, replace } = flags;
  const fault = topic !== undefined && topicFilterFault(topic);
  if (fault) throw new UsageError(`The topic ${quote(topic)} ${fault}.`);
  const { subscriptions, refusals, mixedSources } = await convert(paths, flags);
  if (!subscriptions.length && !refusals.length)
    throw new InputError(`${paths.join(', ')}: There is no rule here. A rule is in a .yml or .yaml file.`);
  const failures = refusals.map(({ problem, file }) => formatProblem(problem, file));
  const written: string[] = [];
  if (subscriptions.length) onDisk(out, 'written', () => mkdirSync(out, { recursive: true }));
  for (const { id, xml } of subscriptions) {
    const path = join(out, `${id}.xml`);
    onDisk(path, 'written', () => {
      // Someone may have added whom to tell. Git on Windows changes only the ends of lines.
      if (!replace && existsSync(path) && readFileSync(path, 'utf8').replaceAll('\r\n', '\n') !== xml)
        return void failures.push(
          `${path}: This file differs from what its rule gives. To overwrite it, add --replace.`,
        );
      writeFileSync(path, xml);
      written.push(path);
    });
  }
  await print(written);
  for (const failure of failures) say(failure);
  if (mixedSources.length) {
    const named =
      mixedSources.slice(0, MOST_NAMED).join(', ') + (mixedSources.length > MOST_NAMED ? ' and others' : '');
    say(
      `warning: The rules for ${named} will test all events on ${topic}, whatever their source. ` +
        'Leave out --topic, or give each source a topic or a test in a mapping.',
    );
  }
  say(`${plural(written.length, 'subscription')} written to ${out}, ${failures.length} refused.`);
  if (failures.length) process.exitCode = EXIT.badInput;
}
