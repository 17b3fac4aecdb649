/** A plug-in's files. The broker runs a copy of its own, so that it outlives the original and each version is a new module. */
import { readFileSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { isAbsolute, join, relative, sep } from 'node:path';
import { InputError, messageOf, z, type Factory } from '../../../sdk/internal.ts';
import { CULPRIT_FILE } from './culprit.ts';
import { importFile } from './import-file.ts';
import { readFactories } from './manifests.ts';

const PackageShape = z.object({
  name: z.string().min(1),
  version: z.string().min(1),
  tocsin: z.object({ main: z.string() }, 'Add "tocsin": {"main": "index.js"}'),
});
export type PackageFile = z.infer<typeof PackageShape>;

/** Of a package that goes to the other nodes of a cluster, packed. Each holds it in memory whole. */
const MAX_PACKED = 32 * 2 ** 20;

const SDK_PARTS = [
  { name: './sdk', file: 'sdk.js', load: () => import('../../../sdk/index.ts') },
  { name: './sdk/node', file: 'sdk-node.js', load: () => import('../../../sdk/node/index.ts') },
  { name: './sdk/internal', file: 'sdk-internal.js', load: () => import('../../../sdk/internal.ts') },
  { name: './sdk/internal/node', file: 'sdk-internal-node.js', load: () => import('../../../sdk/node/internal.ts') },
];

async function readPackageFile(folder: string): Promise<PackageFile> {
  let json: unknown;
  try {
    json = JSON.parse((await readFile(join(folder, 'package.json'), 'utf8')).replace(/^\uFEFF/, ''));
  } catch (error) {
    throw new InputError(
      error instanceof SyntaxError ? `Its package.json is not JSON: ${error.message}.` : 'It has no package.json.',
    );
  }
  const { data, error } = PackageShape.safeParse(json);
  if (error)
    throw new InputError(
      `Its package.json is wrong at ${error.issues[0]!.path.join('.')}: ${error.issues[0]!.message}.`,
    );
  return data;
}

/** Copies a folder, or unpacks a tarball, into `target`. */
export async function copyPackage(path: string, target: string): Promise<PackageFile> {
  if (!isAbsolute(path)) throw new InputError("Give its whole path on the broker's computer.");
  const stats = await stat(path).catch(() => undefined);
  if (!stats) throw new InputError('There is no such file or folder.');
  await mkdir(target, { recursive: true });
  if (stats.isDirectory()) {
    // First, so that a wrong path does not copy some large folder.
    await readPackageFile(path);
    const wanted = (file: string): boolean => !['.git', join('node_modules', 'tocsin')].includes(relative(path, file));
    await cp(path, target, { recursive: true, dereference: true, filter: wanted });
  } else {
    const { extract } = await import('tar');
    await extract({ file: path, cwd: target, strip: 1, strict: true, preserveOwner: false }).catch((error: unknown) => {
      throw new InputError(`It is neither a folder nor a tarball from npm pack: ${messageOf(error)}.`);
    });
  }
  return readPackageFile(target);
}

/** A copy that `copyPackage` made, as a tarball in base64. */
export async function packCopy(folder: string): Promise<string> {
  const { create } = await import('tar');
  const filter = (path: string): boolean => ![`./${CULPRIT_FILE}`, './node_modules/tocsin'].includes(path);
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of create({ cwd: folder, gzip: true, portable: true, filter }, ['.'])) {
    if ((size += piece.length) > MAX_PACKED)
      throw new InputError(
        `A cluster takes a package of up to ${MAX_PACKED / 2 ** 20} MiB, packed. Leave out what it does not need.`,
      );
    pieces.push(piece);
  }
  return Buffer.concat(pieces).toString('base64');
}

async function inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'tocsin-plug-in-'));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

/** The same, of a folder or a tarball. */
export function packPackage(path: string): Promise<string> {
  return inScratch((folder) => copyPackage(path, folder).then(() => packCopy(folder))).catch((error: unknown) => {
    throw new InputError(`${path} was not loaded. ${messageOf(error)}`);
  });
}

export function unpackPackage(packed: string, target: string): Promise<PackageFile> {
  return inScratch(async (folder) => {
    await writeFile(join(folder, 'package.tgz'), packed, 'base64');
    return copyPackage(join(folder, 'package.tgz'), target);
  });
}

/** Makes `tocsin/sdk` mean this very broker's SDK, wherever the broker is installed by now. */
async function provideSdk(folder: string): Promise<void> {
  const shim = join(folder, 'node_modules', 'tocsin');
  await rm(shim, { recursive: true, force: true });
  await mkdir(shim, { recursive: true });
  for (const { file, load } of SDK_PARTS) {
    // The broker may run from a bundle that nothing can import, so its own classes are handed over in a global. A thread
    // that a plug-in starts has no such global, and loads a copy.
    const [key, sdk] = [`tocsin:${file}`, await load()];
    Object.assign(globalThis, { [Symbol.for(key)]: sdk });
    const copy = createRequire(import.meta.url).resolve(`#dist/${file}`);
    const from = `globalThis[Symbol.for('${key}')] ?? createRequire(import.meta.url)(${JSON.stringify(copy)})`;
    const text = `import { createRequire } from 'node:module';\nexport const { ${Object.keys(sdk).join(', ')} } = ${from};\n`;
    await writeFile(join(shim, file), text);
  }
  const exports = Object.fromEntries(SDK_PARTS.map(({ name, file }) => [name, `./${file}`]));
  await writeFile(join(shim, 'package.json'), JSON.stringify({ name: 'tocsin', type: 'module', exports }));
}

/** The text of a loaded package's main module, unless its files have gone. */
export function readMainModule(folder: string): string | undefined {
  const read = (file: string): string => new TextDecoder().decode(readFileSync(join(folder, file)));
  try {
    return read((JSON.parse(read('package.json')) as PackageFile).tocsin.main);
  } catch {
    return undefined;
  }
}

/** Runs the package's code. */
export async function importPackage(folder: string): Promise<Factory[]> {
  const { main } = (await readPackageFile(folder)).tocsin;
  if (!(await stat(join(folder, main)).catch(() => undefined)))
    throw new InputError(`It has no ${main}, which its package.json names. Build it first, if it needs a build.`);
  await provideSdk(folder);
  let exported: unknown;
  try {
    ({ default: exported } = (await importFile(join(folder, main))) as { default: unknown });
  } catch (error) {
    throw new InputError(`Its ${main} cannot be run: ${messageOf(error).replaceAll(folder + sep, '')}.`);
  }
  return readFactories(exported);
}
