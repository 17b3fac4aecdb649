// Runs one of bench/*.js, which may import the TypeScript source: npm run bench -- [NAME] [ARGUMENT...]
import { buildSync } from 'esbuild';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';

const names = readdirSync('bench').flatMap((file) => (file.endsWith('.js') ? file.slice(0, -3) : []));
const given = process.argv.slice(2);
const [name, ...args] = given.length === 0 || given[0].startsWith('-') ? ['compare', ...given] : given;
if (!names.includes(name)) {
  console.error(`Usage: npm run bench -- ${names.join('|')} [ARGUMENT...]`);
  process.exit(2);
}
const outfile = `dist/bench/${name}.js`;
buildSync({
  entryPoints: [`bench/${name}.js`],
  outfile,
  bundle: true,
  platform: 'node',
  format: 'esm',
  packages: 'external',
});
process.exitCode = spawnSync(process.execPath, ['--expose-gc', outfile, ...args], { stdio: 'inherit' }).status ?? 1;
