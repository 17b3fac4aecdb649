// Remakes the pictures that the docs show, from the product as it is now. Given a folder, it pictures every scene there
// instead, at three sizes, and checks each with axe. Further arguments go to Playwright, as in `-g operator`.
import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { run } from './setup/programs.js';
import { providePlaywright } from './setup/windows.js';

function shownInDocs() {
  const pages = [
    'README.md',
    ...readdirSync('docs', { recursive: true }).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
  ];
  const text = pages.map((page) => readFileSync(page, 'utf8')).join('\n');
  return [...text.matchAll(/images\/([\w-]+?)(?:-dark)?\.png/g)].map(([, name]) => name);
}

const [folder, ...rest] = process.argv.slice(2);
const job = folder ? { folder: resolve(folder) } : { folder: resolve('docs/images'), wanted: shownInDocs() };
for (const name of job.wanted ? readdirSync(job.folder) : []) {
  if (name.endsWith('.png') && !job.wanted.includes(name.replace(/(?:-dark)?\.png$/, '')))
    rmSync(`docs/images/${name}`);
}
if (!run(process.execPath, ['scripts/build.js', '--if-stale'])) process.exit(1);
const { program, args, env } = providePlaywright(rest);
const options = { stdio: 'inherit', env: { ...env, TOCSIN_SCREENSHOTS: JSON.stringify(job) } };
process.exitCode = run(program, args, options) ? 0 : 1;
