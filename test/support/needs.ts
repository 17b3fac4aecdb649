import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import type { TestContext } from 'vitest';

/** Skips a test that lacks something, saying what. In CI nothing may be lacking, so there it fails. */
export function needs({ skip }: TestContext, present: unknown, what: string) {
  if (present) return;
  if (process.env.CI) throw new Error(`CI must provide ${what}`);
  skip(`needs ${what}`);
}

export function findProgram(name: string) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** Public data sets, which are others' work and so are kept beside the project, not in it. */
export const SHARED_DATA = resolve(import.meta.dirname, '../../../shared/data');
