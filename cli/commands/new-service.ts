import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError, SERVICE_KINDS } from '../../sdk/api/index.ts';
import { quote, suggest } from '../../engine/language/index.ts';
import manifest from '../../package.json' with { type: 'json' };
import { UsageError, print, say } from '../output.ts';

/** Where this copy of Tocsin is installed. */
const HOME = dirname(dirname(fileURLToPath(import.meta.resolve('#dist/cli.cjs'))));

const TEST = `import { test } from 'node:test';
import { conform } from 'tocsin/conformance';
import services from './index.js';

for (const service of services) test(\`\${service.manifest.name} keeps its kind's contract\`, () => conform(service));
`;

const json = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;

function filesOf(kind: string, name: string): Record<string, string> {
  const { typescript, '@types/node': nodeTypes } = manifest.devDependencies;
  // A detector must run every pattern, so there is no small one to start from.
  const source =
    kind === 'detector'
      ? copyOfTree(name)
      : { 'src/index.ts': readFileSync(join(HOME, 'templates', `${kind}.ts`), 'utf8').replaceAll('example', name) };
  return {
    ...source,
    'src/index.test.ts': TEST,
    '.gitignore': 'node_modules\nlib\n',
    'package.json': json({
      name: `tocsin-${kind}-${name}`,
      version: '1.0.0',
      type: 'module',
      tocsin: { main: 'lib/index.js' },
      files: ['lib', '!lib/*.test.js'],
      scripts: { build: 'tsc', test: 'tsc && node --test lib/index.test.js', prepack: 'tsc' },
      devDependencies: { tocsin: `file:${HOME}`, typescript, '@types/node': nodeTypes },
    }),
    'tsconfig.json': json({
      compilerOptions: {
        strict: true,
        target: 'ES2023',
        module: 'NodeNext',
        types: ['node'],
        skipLibCheck: true,
        rootDir: 'src',
        outDir: 'lib',
      },
    }),
  };
}

function copyOfTree(name: string): Record<string, string> {
  const folder = join(HOME, 'meta-services', 'detectors', 'tree');
  const adapt = (source: string): string =>
    source
      .replaceAll(/'[./]+sdk\/index\.ts'/g, "'tocsin/sdk'")
      .replaceAll(".ts';", ".js';")
      .replace("name: 'tree'", `name: '${name}'`)
      .replace(
        /export const (\w+) = defineService[^]*/,
        (service, own: string) => `${service.slice('export '.length)}\nexport default [${own}];\n`,
      );
  const files = readdirSync(folder).filter((file) => !file.endsWith('.test.ts'));
  return Object.fromEntries(files.map((file) => [`src/${file}`, adapt(readFileSync(join(folder, file), 'utf8'))]));
}

export async function run(kind: string, name = `my-${kind}`, { dir = name }: { dir?: string }): Promise<void> {
  if (!SERVICE_KINDS.some((each) => each === kind))
    throw new UsageError(`There is no kind ${quote(kind)}. ${suggest(kind, SERVICE_KINDS)}`);
  if (!/^[a-z][a-z\d-]*$/.test(name))
    throw new UsageError(
      `${quote(name)} is not a name. Use lower-case letters, digits and "-", and start with a letter.`,
    );
  const folder = resolve(dir);
  if (existsSync(folder)) throw new InputError(`${folder} is there already. Choose another with --dir.`);
  mkdirSync(join(folder, 'src'), { recursive: true });
  for (const [file, text] of Object.entries(filesOf(kind, name))) writeFileSync(join(folder, file), text);
  say(
    `In that folder, run npm install and npm test. Then load it with POST /api/services and ${JSON.stringify({ path: folder })}.`,
  );
  await print([folder]);
}
