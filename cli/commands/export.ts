import { mkdir, readFile, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import type { ConfigurationExport } from '../../broker/features/config/api.ts';
import { listWords, plural, quote } from '../../engine/language/index.ts';
import { systemReason } from '../../formats/files/index.ts';
import { InputError, TocsinError } from '../../sdk/api/index.ts';
import { Connection } from '../connection.ts';
import type { ConnectionFlags } from '../flags.ts';
import { print, say } from '../output.ts';

const MOST_NAMED = 5;
/** What an earlier export may have written, and would be loaded with this one or be taken for a part of it. */
const OWN_FILES =
  /^(?:subscriptions|suspended)\/(?:[^.][^/]*\/)*[^./][^/]*\.(?:xml|test\.yaml)$|^tables\/.*\.csv$|^plugins\//i;

async function leftOver(dir: string, written: Map<string, Buffer>): Promise<string[]> {
  const main = await readFile(join(dir, 'tocsin.xml'), 'utf8').catch(() => '');
  const found = [...main.matchAll(/<include file="([\w-]+\.xml)"/g)].map(([, name]) => name!);
  for (const folder of ['subscriptions', 'suspended', 'tables', 'plugins']) {
    const entries = await readdir(join(dir, folder), { recursive: true, withFileTypes: true }).catch(() => []);
    const paths = entries.flatMap((entry) =>
      entry.isFile()
        ? join(entry.parentPath, entry.name)
            .slice(dir.length + 1)
            .replaceAll(sep, '/')
        : [],
    );
    found.push(...paths.filter((path) => OWN_FILES.test(path)));
  }
  return found.filter((path) => !written.has(path)).sort();
}

async function write(dir: string, files: Map<string, Buffer>, force: boolean): Promise<void> {
  const stale = await leftOver(dir, files);
  const [differing, missing]: [string[], string[]] = [[], []];
  for (const [path, bytes] of files) {
    if (!resolve(dir, path).startsWith(join(dir, sep)))
      throw new InputError(`The broker names a file outside the folder: ${quote(path)}.`);
    const old = await readFile(join(dir, path)).catch(() => undefined);
    if (!old?.equals(bytes)) (old ? differing : missing).push(path);
  }
  const lost = [...differing, ...stale];
  if (lost.length && !force) {
    const named = lost.length > MOST_NAMED ? [...lost.slice(0, MOST_NAMED), `${lost.length - MOST_NAMED} more`] : lost;
    throw new InputError(
      `In ${dir}, this would replace or remove ${listWords(named, 'and')}. Give another folder, or --force.`,
    );
  }
  // First, since a name that has changed only its case is the same file on some systems.
  for (const path of stale) await rm(join(dir, path), { force: true });
  for (const path of stale.length ? files.keys() : [...missing, ...differing]) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), files.get(path)!);
  }
}

export async function run(given: string, flags: ConnectionFlags & { force?: boolean }): Promise<void> {
  const { files, variables, remarks } = await new Connection(flags).call<ConfigurationExport>(
    '/api/configuration/export',
  );
  const dir = resolve(given);
  const contents = new Map(files.map(({ path, text, encoding }) => [path, Buffer.from(text, encoding)]));
  await write(dir, contents, flags.force === true).catch((error: unknown) => {
    throw error instanceof TocsinError ? error : new InputError(`${dir} cannot be written: ${systemReason(error)}.`);
  });
  say(`Wrote ${plural(files.length, 'file')}. Load them with: tocsin serve --config ${join(given, 'tocsin.xml')}`);
  for (const remark of remarks) say(remark);
  if (!variables.length) return;
  say('No secret is in them. Set these environment variables first:');
  await print(variables.flatMap(({ name, meaning }) => [`# ${meaning.replace(/\s/g, ' ')}`, `${name}=`]));
}
