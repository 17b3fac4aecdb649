import { stat } from 'node:fs/promises';
import type { ProcessEnvironment } from './read.ts';
import { readSource, type Target } from './source.ts';

/** In milliseconds. A file that is younger may yet change again within the same tick of its file system's clock. */
const SETTLED_AGE = 2500;

/** Where a configuration comes from: this computer's disk, or whichever node of a cluster offered it last. */
export interface Files {
  readonly file: string;
  readonly around: ProcessEnvironment;
  readonly exists: boolean;
  /** They are never seen half saved. */
  readonly isSettled: boolean;
  /** With `text` in the place of the file's own. */
  read(text?: string): Promise<Target>;
  /** A library whose path is on another computer. */
  packed?(path: string): Promise<string>;
}

/** Undefined for one that cannot vouch for its content. */
async function stampOf(path: string): Promise<string | undefined> {
  const found = await stat(path).catch(() => undefined);
  if (!found || Math.abs(Date.now() - found.ctimeMs) < SETTLED_AGE) return undefined;
  return [found.ino, found.size, found.mtimeMs, found.ctimeMs].join();
}

/** They are asked for every second, and so are read again only once one of them has been touched. */
export function filesOnDisk(file: string, around: ProcessEnvironment): Files {
  let last: { target: Target; stamps: Map<string, string | undefined> } | undefined;
  const isUntouched = async ([path, stamp]: [string, string | undefined]): Promise<boolean> =>
    stamp !== undefined && stamp === (await stampOf(path));

  async function read(text?: string): Promise<Target> {
    if (text !== undefined) return readSource(file, around, text);
    const known = last;
    if (known && !(await Promise.all([...known.stamps].map(isUntouched))).includes(false)) return known.target;
    const stamps = new Map<string, string | undefined>();
    const target = await readSource(file, around, undefined, async (path) => {
      if (!stamps.has(path)) stamps.set(path, await stampOf(path));
    });
    last = { target, stamps };
    return target;
  }

  return { file, around, exists: true, isSettled: false, read };
}
