// Builds dist/. With --if-stale it skips a part whose sources have not changed; with --node it builds only what Node runs.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inlineWasm } from './inline-wasm.js';
import { writeNotices } from './notices.js';

const SHARED = ['engine', 'formats', 'sdk', 'broker'];
const flags = process.argv.slice(2);

function fingerprint(paths) {
  const hash = createHash('sha256');
  for (const path of [
    'package-lock.json',
    'scripts/build.js',
    'scripts/bundle-cli.js',
    'scripts/inline-wasm.js',
    ...paths,
  ]) {
    const inside = statSync(path).isDirectory() ? readdirSync(path, { recursive: true }).sort() : [''];
    for (const file of inside.map((name) => join(path, name))) {
      if (!/\.test\.tsx?$/.test(file) && statSync(file).isFile()) hash.update(file).update(readFileSync(file));
    }
  }
  return hash.digest('hex');
}

async function part(name, sources, build) {
  const stamp = `dist/.${name}-hash`;
  const wanted = fingerprint(sources);
  if (flags.includes('--if-stale') && existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  console.error(`Building the ${name}...`);
  await build();
  writeFileSync(stamp, wanted);
}

await part(
  'broker',
  [...SHARED, 'meta-services', 'client', 'conformance', 'cli', 'main', 'renderer/navigation/view-names.ts'],
  async () => {
    const { build } = await import('esbuild');
    const common = {
      bundle: true,
      platform: 'node',
      target: 'node20.19',
      outdir: 'dist',
      external: ['electron', '@photostructure/sqlite'],
      plugins: [inlineWasm],
      logLevel: 'warning',
    };
    rmSync('dist/chunks', { recursive: true, force: true });
    // Bundled, because a start that opens hundreds of small files takes several times as long.
    const { metafile } = await build({
      ...common,
      metafile: true,
      format: 'esm',
      splitting: true,
      chunkNames: 'chunks/[name]-[hash]',
      entryPoints: {
        // In one build, so that they share one copy of each class.
        broker: 'meta-services/broker.ts',
        sdk: 'sdk/index.ts',
        'sdk-internal': 'sdk/internal.ts',
        'sdk-node': 'sdk/node/index.ts',
        'sdk-internal-node': 'sdk/node/internal.ts',
        client: 'client/node.ts',
        conformance: 'conformance/index.ts',
        main: 'main/main.ts',
        'broker-thread': 'main/broker-thread.ts',
        'watchdog-thread': 'broker/kernel/services/watchdog-thread.ts',
        'trial-thread': 'cli/trial-thread.ts',
        'workbook-thread': 'formats/files/workbook-thread.ts',
      },
      // The CommonJS packages in the bundle call `require` for Node's own modules.
      banner: {
        js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
      },
    });
    writeNotices(metafile, 'dist/licenses.md');
    // A sandboxed preload script must be CommonJS, and a process or a thread starts sooner as that.
    await build({
      ...common,
      format: 'cjs',
      outExtension: { '.js': '.cjs' },
      entryPoints: {
        preload: 'main/preload.ts',
        'sqlite-thread': 'broker/kernel/store/sqlite-thread.ts',
      },
    });
    const { bundleCli } = await import('./bundle-cli.js');
    await bundleCli(common);
  },
);

if (!flags.includes('--node')) {
  await part('types', [...SHARED, 'meta-services/broker.ts', 'client', 'conformance/index.ts'], () => {
    rmSync('dist/types', { recursive: true, force: true });
    execFileSync(process.execPath, ['node_modules/@typescript/native/bin/tsc', '-p', 'tsconfig.types.json'], {
      stdio: 'inherit',
    });
    // Each feature adds its calls to the API's types, which a program sees only if something imports that.
    const apis = readdirSync('dist/types/broker/features', { recursive: true }).filter((path) =>
      /\bapi(\Windex)?\.d\.ts$/.test(path),
    );
    const lines = apis.map(
      (path) => `import '../../broker/features/${path.replaceAll('\\', '/').replace('.d.ts', '.ts')}';\n`,
    );
    appendFileSync('dist/types/sdk/api/index.d.ts', lines.join(''));
  });

  await part('browser-client', [...SHARED, 'meta-services', 'client'], async () => {
    const { build } = await import('esbuild');
    rmSync('dist/browser', { recursive: true, force: true });
    await build({
      ...{ bundle: true, platform: 'browser', target: 'es2022', format: 'esm', splitting: true, minify: true },
      entryPoints: { client: 'client/browser.ts' },
      outdir: 'dist/browser',
      inject: ['client/no-buffer.ts'],
      logLevel: 'warning',
    });
  });

  await part('console', [...SHARED, 'renderer', 'docs/cookbook.md'], async () => {
    const { build } = await import('vite');
    await build({
      configFile: 'renderer/vite.config.ts',
      logLevel: 'warn',
      build: { license: { fileName: 'licenses.md' } },
    });
  });
}
