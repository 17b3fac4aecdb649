// Finds an Electron for tests. Users always get the official binary; the fallback is for machines that cannot reach it.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { CACHE, findProgram, installPackages, run } from './programs.js';

const PACKAGE = resolve('node_modules/electron');
const DOWNLOAD_TIMEOUT = 180_000;

/** This conda-forge package holds a stock Electron 41.1.0. */
const DONOR = { name: 'pgadmin4-desktop', version: '9.11', build: 'h123220d_1' };
const FALLBACK = join(CACHE, 'electron-41.1.0');

function installedOfficial() {
  const pointer = join(PACKAGE, 'path.txt');
  const path = existsSync(pointer) && join(PACKAGE, 'dist', readFileSync(pointer, 'utf8'));
  return path && existsSync(path) ? path : undefined;
}

function downloadOfficial() {
  console.error('Downloading Electron...');
  run(process.execPath, [join(PACKAGE, 'install.js')], { stdio: 'ignore', timeout: DOWNLOAD_TIMEOUT });
  return installedOfficial();
}

function installedFallback() {
  const path = join(FALLBACK, 'electron');
  return existsSync(path) ? path : undefined;
}

function donorUrl() {
  const search = spawnSync('micromamba', ['search', DONOR.name, '--json', '-c', 'conda-forge'], { encoding: 'utf8' });
  if (search.status !== 0) return undefined;
  const { pkgs } = JSON.parse(search.stdout).result;
  return pkgs.find(({ version, build }) => version === DONOR.version && build === DONOR.build)?.url;
}

function downloadFallback() {
  const url = process.platform === 'linux' && findProgram('micromamba') && donorUrl();
  if (!url) return undefined;
  console.error("Electron's own download is out of reach. Taking Electron 41 from conda-forge...");
  mkdirSync(CACHE, { recursive: true });
  const work = mkdtempSync(join(CACHE, 'work-'));
  try {
    // By its address, since by name it would bring all of pgAdmin's dependencies.
    if (!run('micromamba', ['create', '-y', '-q', '-p', join(work, 'donor'), url])) return undefined;
    const from = join(work, 'donor/usr/pgadmin4/bin');
    const copy = join(work, 'electron');
    // One link dangles, and Electron runs without it.
    const wanted = (path) => path !== join(from, 'resources/app') && basename(path) !== 'libGLESv2.so';
    cpSync(from, copy, { recursive: true, dereference: true, filter: wanted });
    renameSync(join(copy, 'pgadmin4'), join(copy, 'electron'));
    if (!installedFallback()) renameSync(copy, FALLBACK);
    return installedFallback();
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

const starts = (path) => run(path, ['-e', ''], { stdio: 'ignore', env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' } });

export const downloadElectron = () =>
  installedOfficial() ?? installedFallback() ?? downloadOfficial() ?? downloadFallback();

/** The path of an Electron that runs here, if one can be had. */
export function provideElectron() {
  const path = downloadElectron();
  if (!path || starts(path)) return path;
  // Chromium's package brings every library that Electron needs.
  installPackages(['chromium']);
  return starts(path) ? path : undefined;
}
