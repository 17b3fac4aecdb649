// Bundles the command line as one CommonJS script, since Node 20 can keep compiled code for a script and not for a module.
// cli/launch.ts runs it.
import { build } from 'esbuild';
import { createHash } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

const FOLDER = 'dist/cli';

/** Each of these, or a path inside it, becomes a file of its own, which is loaded when one of its exports is first read. */
const ON_FIRST_USE = [
  ...['@msgpack/msgpack', '@stomp/stompjs', '@xmldom/xmldom', 'cborg', 'chardet', 'croner', 'csv-parse', 'csv-stringify'],
  ...['fast-xml-parser', 'fast-xml-validator', 'fflate', 'iconv-lite', 'libphonenumber-js', 'liquidjs', 'luxon', 'mqtt'],
  ...['mqtt-packet', 'nodemailer', 're2js', 'smpp', 'systeminformation', 'tar', 'undici', 'ws', 'xpath'],
  ...['@nats-io/jetstream', '@nats-io/kv', '@nats-io/transport-node'],
];

function onFirstUse(common) {
  async function standIn(name) {
    const file = `./packages/${name.replaceAll('/', '+')}.cjs`;
    const outfile = resolve(FOLDER, file);
    await build({ ...common, entryPoints: { [file.slice(0, -4)]: name } });
    const getters = Object.keys(createRequire(outfile)(outfile)).map(
      (key) => `get ${JSON.stringify(key)}() { return load()[${JSON.stringify(key)}]; }`,
    );
    return `let loaded; const load = () => (loaded ??= require('${file}')); module.exports = { ${getters.join(', ')} };`;
  }
  return {
    name: 'on-first-use',
    setup({ onResolve, onLoad }) {
      const namespace = 'on-first-use';
      onResolve({ filter: /^\.\/packages\//, namespace }, () => ({ external: true }));
      onResolve({ filter: new RegExp(`^(${ON_FIRST_USE.join('|')})(/|$)`) }, ({ path }) => ({ path, namespace }));
      onLoad({ filter: /./, namespace }, async ({ path }) => ({ contents: await standIn(path) }));
    },
  };
}

/** A script whose compiled code came from a file cannot `import()`, so the one place that must is left outside it. */
const importOutside = {
  name: 'import-outside',
  setup({ onResolve }) {
    onResolve({ filter: /\/import-file\.ts$/ }, () => ({ path: './import-file.cjs', external: true }));
  },
};

export async function bundleCli(options) {
  const common = { ...options, format: 'cjs', outdir: FOLDER, outExtension: { '.js': '.cjs' } };
  rmSync(FOLDER, { recursive: true, force: true });
  await build({ ...common, entryPoints: ['broker/services/import-file.ts'] });
  const { outputFiles } = await build({
    ...common,
    entryPoints: ['cli/main.ts'],
    write: false,
    supported: { 'dynamic-import': false },
    define: { 'import.meta': 'importMeta' },
    plugins: [onFirstUse(common), importOutside],
  });
  const code = outputFiles[0].text;
  const hash = createHash('sha256').update(code).digest('hex').slice(0, 16);
  writeFileSync(`${FOLDER}/main.js`, `/*${hash}*/(function (require, importMeta) {'use strict';${code}})`);
}
