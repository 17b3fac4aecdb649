import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { test } from '@playwright/test';

async function pack(folder: string) {
  mkdirSync(folder, { recursive: true });
  // The tests have built dist/ already.
  const args = ['pack', '--offline', '--silent', '--ignore-scripts', '--pack-destination', folder];
  const options = { cwd: resolve(import.meta.dirname, '../..'), shell: process.platform === 'win32' };
  return join(folder, (await promisify(execFile)('npm', args, options)).stdout.trim());
}

let packed: Promise<string> | undefined;

/** The path of the package as npm packs it. That takes seconds, so the tests share one. */
export const tarball = () => (packed ??= pack(test.info().project.outputDir));
