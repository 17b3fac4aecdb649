// Builds dist/. With --if-stale it skips a part whose sources have not changed; with --node it builds only what Node runs.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inlineWasm } from './inline-wasm.js';
import { writeNotices } from './notices.js';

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
  ['broker', 'meta-services', 'client', 'conformance', 'cli', 'main', 'renderer/app/view-names.ts'],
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
        sdk: 'broker/sdk/index.ts',
        'sdk-node': 'broker/sdk/node/index.ts',
        client: 'client/node.ts',
        conformance: 'conformance/index.ts',
        main: 'main/main.ts',
        'broker-thread': 'main/broker-thread.ts',
        'watchdog-thread': 'broker/services/watchdog-thread.ts',
        'trial-thread': 'cli/trial-thread.ts',
        'workbook-thread': 'broker/files/workbook-thread.ts',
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
        cli: 'cli/launch.ts',
        preload: 'main/preload.ts',
        'sqlite-thread': 'broker/store/sqlite-thread.ts',
      },
    });
    const { bundleCli, warmUp } = await import('./bundle-cli.js');
    await bundleCli(common);
    chmodSync('dist/cli.cjs', 0o755);
    await warmUp();
  },
);

if (!flags.includes('--node')) {
  await part('types', ['broker', 'meta-services/broker.ts', 'client', 'conformance/index.ts'], () => {
    rmSync('dist/types', { recursive: true, force: true });
    execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
      stdio: 'inherit',
    });
  });

  await part('browser-client', ['broker', 'meta-services', 'client'], async () => {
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

  await part('console', ['renderer', 'broker/api', 'broker/language', 'docs/cookbook.md'], async () => {
    const { build } = await import('vite');
    await build({
      configFile: 'renderer/vite.config.ts',
      logLevel: 'warn',
      build: { license: { fileName: 'licenses.md' } },
    });
  });
}
