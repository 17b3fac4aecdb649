// Finds the programs that tests need, and installs them where this process may: as root, with apt.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'tocsin');
export const isRoot = process.getuid?.() === 0;

/** Runs a program with its output on stderr, and tells whether it succeeded. */
export function run(program, args, options = {}) {
  return spawnSync(program, args, { stdio: ['ignore', 2, 2], ...options }).status === 0;
}

export function findProgram(name) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

let listsUpdated = false;

export function installPackages(packages) {
  if (!isRoot || !findProgram('apt-get')) return;
  console.error(`Installing ${packages.join(', ')}...`);
  const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }, stdio: ['ignore', 'ignore', 2] };
  listsUpdated ||= run('apt-get', ['update', '-qq'], options);
  run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...packages], options);
}

/** The program's path, once its Debian packages are installed if it was missing. */
export function provideProgram(name, packages) {
  if (!findProgram(name)) installPackages(packages);
  return findProgram(name);
}

/** The same for several, each named with its packages. One run of apt is much quicker than one for each. */
export function providePrograms(programs) {
  const missing = Object.entries(programs).filter(([name]) => !findProgram(name));
  if (missing.length > 1) installPackages(missing.flatMap(([, packages]) => packages));
  // apt installs nothing if it lacks one of the packages.
  for (const [name, packages] of missing) provideProgram(name, packages);
}
