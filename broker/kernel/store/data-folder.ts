/** The small files beside the database: the admin token, and where the running broker listens. */
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { UnavailableError, messageOf, type Log } from '../../../sdk/internal.ts';

export const DATABASE = 'tocsin.db';
export const TOKEN_FILE = 'token';
export const PLUGIN_FOLDER = 'plugins';
/** Where a node of a cluster keeps its copy of the store. */
export const NODE_FOLDER = 'cluster';
/** Where a backup is unpacked before it moves in. */
export const RESTORING = '.restoring';
const ADDRESS_FILE = 'broker.json';

export function defaultDataDir(): string {
  const { TOCSIN_DATA, APPDATA, XDG_DATA_HOME } = process.env;
  if (TOCSIN_DATA) return TOCSIN_DATA;
  if (process.platform === 'win32') return join(APPDATA ?? join(homedir(), 'AppData', 'Roaming'), 'Tocsin', 'data');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'Tocsin', 'data');
  return join(XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'tocsin');
}

function readText(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim() || undefined;
  } catch {
    return undefined;
  }
}

export const isNodeFolder = (folder: string): boolean => existsSync(join(folder, NODE_FOLDER));

export const isHalfRestored = (folder: string): boolean =>
  existsSync(join(folder, RESTORING)) && !existsSync(join(folder, DATABASE));

export function createDataFolder(folder: string): void {
  if (isHalfRestored(folder))
    throw new UnavailableError(`A restore into ${folder} is not finished. Wait for it, or run tocsin restore again.`);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UnavailableError(
      `The data folder ${folder} cannot be made (${messageOf(error)}). Choose another with --data.`,
    );
  }
}

/** Makes one if there is none. To change the token, delete its file and restart. */
export function loadAdminToken(folder: string): string {
  const path = join(folder, TOKEN_FILE);
  const stored = readText(path);
  // Hexadecimal, so that it never starts with a dash and is taken for a flag.
  const token = stored ?? randomBytes(24).toString('hex');
  if (!stored) writeFileSync(path, `${token}\n`, { mode: 0o600 });
  chmodSync(path, 0o600);
  return token;
}

/** For a node of a cluster, where one token holds on all. */
export function saveAdminToken(folder: string, token: string): void {
  writeFileSync(join(folder, TOKEN_FILE), `${token}\n`, { mode: 0o600 });
}

export function writeAddress(folder: string, ports: Record<string, number>, log: Log): void {
  try {
    writeFileSync(join(folder, ADDRESS_FILE), `${JSON.stringify({ pid: process.pid, ports })}\n`);
  } catch (error) {
    log.warn(`The command line will need --url, since ${ADDRESS_FILE} cannot be written: ${messageOf(error)}`);
  }
}

export function removeAddress(folder: string): void {
  rmSync(join(folder, ADDRESS_FILE), { force: true });
}

/** What the broker that runs on this data folder has written, if one runs. */
export function readAddress(folder: string): { pid: number; ports: { http?: number } } | undefined {
  try {
    const address = JSON.parse(readText(join(folder, ADDRESS_FILE)) ?? '') as { pid: number; ports: { http?: number } };
    // After a crash the file is still there, and the token must not go to whoever has that port now.
    process.kill(address.pid, 0);
    return address;
  } catch {
    return undefined;
  }
}

/** The broker that runs on this data folder, if one does and it has an HTTP port. */
export function findRunningBroker(folder: string): { url: string; token: string } | undefined {
  const port = readAddress(folder)?.ports?.http;
  const token = readText(join(folder, TOKEN_FILE));
  return port && token ? { url: `http://127.0.0.1:${port}`, token } : undefined;
}
