// Bundles the command line as one script, in which the large packages load only when they are used. That keeps an idle broker small.
import { build } from 'esbuild';
import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

const FOLDER = 'dist/cli';

/** Each of these, or a path inside it, becomes a file of its own, which is loaded when one of its exports is first read. */
const ON_FIRST_USE = [
  ...['@msgpack/msgpack', '@stomp/stompjs', '@exodus/bytes', 'chardetng-wasm', 'croner', 'csv-parse', 'csv-stringify'],
  ...['ical-generator', 'iconv-lite', 'pako', 'saxes', 'libphonenumber-js', 'liquidjs', 'luxon', 'mqtt'],
  ...['mqtt-packet', 'nodemailer', 're2js', 'smpp', 'systeminformation', 'tar', 'undici', 'ws', 'xpath'],
  ...['@nats-io/jetstream', '@nats-io/transport-node', 'protobufjs'],
];
/** So does this module, which mends a package from inside and so must share one copy of it. */
const KAFKA = 'meta-services/links/kafka/library.ts';

/** The text of a module with these exports, which runs `file` when one of them is first read. */
function standIn(file, names) {
  const getters = names.map((name) => JSON.stringify(name)).map((key) => `get ${key}() { return load()[${key}]; }`);
  return `let loaded; const load = () => (loaded ??= require('${file}')); module.exports = { ${getters.join(', ')} };`;
}

function onFirstUse(common) {
  async function setApart(name) {
    const file = `./packages/${name.replace(/^\.\//, '').replaceAll('/', '+')}.cjs`;
    const outfile = resolve(FOLDER, file);
    await build({ ...common, entryPoints: { [file.slice(0, -4)]: name } });
    return standIn(file, Object.keys(createRequire(outfile)(outfile)));
  }
  return {
    name: 'on-first-use',
    setup({ onResolve, onLoad }) {
      const namespace = 'on-first-use';
      onResolve({ filter: /^\.\/packages\//, namespace }, () => ({ external: true }));
      onResolve({ filter: new RegExp(`^(${ON_FIRST_USE.join('|')})(/|$)`) }, ({ path }) => ({ path, namespace }));
      onResolve({ filter: /^\.\/library\.ts$/ }, ({ path, resolveDir }) =>
        resolve(resolveDir, path) === resolve(KAFKA) ? { path: `./${KAFKA}`, namespace } : undefined,
      );
      onLoad({ filter: /./, namespace }, async ({ path }) => ({ contents: await setApart(path) }));
    },
  };
}

/** Zod's messages in sixty other languages would be a fifth of the script. */
const englishOnly = {
  name: 'english-only',
  setup({ onLoad }) {
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "export { default as en } from './en.js';" }));
  },
};

/** Every other `import()` becomes a `require`, so the one that loads plug-ins is left outside. */
const importOutside = {
  name: 'import-outside',
  setup({ onResolve }) {
    onResolve({ filter: /\/import-file\.ts$/ }, () => ({ path: './import-file.cjs', external: true }));
  },
};

/** What a script has in place of `import.meta`. It resolves only names in `#dist/`. */
const IMPORT_META = `'use strict';
const importMeta = {
  url: require('node:url').pathToFileURL(__filename).href,
  resolve: (name) => new URL(name.replace('#dist/', '../'), importMeta.url).href,
};`;

export async function bundleCli(options) {
  const common = { ...options, format: 'cjs', outdir: FOLDER, outExtension: { '.js': '.cjs' } };
  rmSync(FOLDER, { recursive: true, force: true });
  await build({ ...common, entryPoints: ['broker/kernel/services/import-file.ts'] });
  await build({
    ...common,
    entryPoints: ['cli/main.ts'],
    // The source stays in memory. Names are kept, for stack traces.
    minifyWhitespace: true,
    lineLimit: 500,
    supported: { 'dynamic-import': false },
    define: { 'import.meta': 'importMeta' },
    banner: { js: IMPORT_META },
    plugins: [onFirstUse(common), englishOnly, importOutside],
  });
  writeFileSync('dist/cli.cjs', "#!/usr/bin/env node\nrequire('./cli/main.cjs');\n", { mode: 0o755 });
}
