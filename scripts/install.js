// Installs the packages unless they already match the lock file. It runs first, so it imports none of them.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

const STAMP = 'node_modules/.lock-hash';

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Tocsin needs Node.js 20.19 or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

const wanted = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== wanted) {
  console.error('Installing packages...');
  // An install that breaks off matches no lock file.
  rmSync(STAMP, { force: true });
  // Every native part comes prebuilt inside its package, so no install script needs to run.
  const command = 'npm install --include=dev --no-save --ignore-scripts --no-audit --no-fund --loglevel=error';
  // An npm that runs this hands its own flags down.
  const env = {
    ...process.env,
    npm_config_global: 'false',
    npm_config_location: 'project',
    npm_config_dry_run: 'false',
  };
  const { status } = spawnSync(command, { stdio: ['ignore', 2, 2], shell: true, env });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(STAMP, wanted);
}
