// Bundles the command line as one CommonJS script, since Node 20 can keep compiled code for a script and not for a module.
// cli/launch.ts runs it.
import { build } from 'esbuild';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const FOLDER = 'dist/cli';

/** Each of these, or a path inside it, becomes a file of its own, which is loaded when one of its exports is first read. */
const ON_FIRST_USE = [
  ...['@msgpack/msgpack', '@stomp/stompjs', '@exodus/bytes', 'chardetng-wasm', 'croner', 'csv-parse', 'csv-stringify'],
  ...['iconv-lite', 'pako', 'saxes', 'libphonenumber-js', 'liquidjs', 'luxon', 'mqtt'],
  ...['mqtt-packet', 'nodemailer', 're2js', 'smpp', 'systeminformation', 'tar', 'undici', 'ws', 'xpath'],
  ...['@nats-io/jetstream', '@nats-io/transport-node'],
];

/** The text of a module with these exports, which runs `file` when one of them is first read. */
function standIn(file, names) {
  const getters = names.map((name) => JSON.stringify(name)).map((key) => `get ${key}() { return load()[${key}]; }`);
  return `let loaded; const load = () => (loaded ??= require('${file}')); module.exports = { ${getters.join(', ')} };`;
}

function onFirstUse(common) {
  async function setApart(name) {
    const file = `./packages/${name.replaceAll('/', '+')}.cjs`;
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
      onLoad({ filter: /./, namespace }, async ({ path }) => ({ contents: await setApart(path) }));
    },
  };
}

/** The map of control calls is hundreds of schemas, which are built when the first call comes. */
const callsOnFirstUse = {
  name: 'calls-on-first-use',
  setup({ onResolve, onLoad }) {
    const [namespace, resolveDir] = ['calls', resolve('broker/api')];
    onResolve({ filter: /^\.\/calls\.ts$/, namespace: 'file' }, ({ path, importer }) =>
      importer === resolve(resolveDir, 'index.ts') ? { path, namespace } : undefined,
    );
    onLoad({ filter: /./, namespace }, ({ path }) => ({ contents: standIn(path, ['CALLS', 'STREAMS']), resolveDir }));
  },
};

/** Zod's messages in sixty other languages would be a fifth of the script. */
const englishOnly = {
  name: 'english-only',
  setup({ onLoad }) {
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "export { default as en } from './en.js';" }));
  },
};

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
    // The source stays in memory. Names are kept, for stack traces.
    minifyWhitespace: true,
    lineLimit: 500,
    supported: { 'dynamic-import': false },
    define: { 'import.meta': 'importMeta' },
    plugins: [onFirstUse(common), callsOnFirstUse, englishOnly, importOutside],
  });
  // esbuild leaves regular expressions and tagged templates as they are. All in ASCII, the script needs no decoding and half the memory.
  const code = outputFiles[0].text.replace(
    /[\x80-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const hash = createHash('sha256').update(code).digest('hex').slice(0, 16);
  writeFileSync(`${FOLDER}/main.js`, `/*${hash}*/(function (require, importMeta) {'use strict';${code}})`);
}

/** Starts a broker once, on free ports, so that the first real start finds compiled code, even in a read-only folder. */
export async function warmUp() {
  const data = mkdtempSync(join(tmpdir(), 'tocsin-build-'));
  const ports = ['http', 'mqtt', 'stomp', 'tcp', 'udp', 'native'].map((name) => `--${name}=0`);
  const broker = spawn(process.execPath, ['dist/cli.cjs', 'serve', '--json', `--data=${data}`, ...ports], {
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: 30_000,
  });
  broker.stdout.once('data', () => broker.kill());
  await once(broker, 'exit');
  rmSync(data, { recursive: true, force: true });
}
