import { resolve } from 'node:path';
import type { TestContext } from 'vitest';

export { findProgram } from '../../scripts/setup/programs.js';

/** Skips a test that lacks something, saying what. In CI nothing may be lacking, so there it fails. */
export function needs({ skip }: TestContext, present: unknown, what: string) {
  if (present) return;
  if (process.env.CI) throw new Error(`CI must provide ${what}`);
  skip(`needs ${what}`);
}

/** Public data sets, which are others' work and so are kept beside the project, not in it. */
export const SHARED_DATA = resolve(import.meta.dirname, '../../../shared/data');
