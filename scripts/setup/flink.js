// Finds Flink's jars, which tests and benchmarks compare with. They come from conda-forge, and stay outside the project.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CACHE, findProgram } from './programs.js';

const VERSION = '2.2.0';
const JARS = join(CACHE, `flink-${VERSION}`);

/** The folder of the jars, if they can be had. */
export async function provideFlink() {
  if (existsSync(JARS)) return JARS;
  if (!findProgram('micromamba')) return undefined;
  mkdirSync(CACHE, { recursive: true });
  const work = mkdtempSync(join(CACHE, 'work-'));
  try {
    const args = ['create', '-y', '-q', '-p', join(work, 'flink'), '-c', 'conda-forge', '--no-deps'];
    await promisify(execFile)('micromamba', [...args, `apache-flink-libraries=${VERSION}`]);
    renameSync(join(work, 'flink/pyflink/lib'), JARS);
    return JARS;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
