/** Tells a log's earlier files from the other logs beside it. */
import { readdir } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { find, type Found } from './log-file.ts';

/** What rotation adds to a name: `.1`, `-20260105`, `.2026-01-05_10`. */
const SUFFIX = /^[._-]\d[\d._T-]*$/;
const DATE = /(?<!\d)(?:19|20)\d\d[._-]?[01]\d[._-]?[0-3]\d/;

export interface Rotated extends Found {
  /** Its name without the numbers, which all the files of one scheme of rotation share. */
  scheme: string;
  /** A name such as `worker-2.log` may as well be another worker's own log. */
  isDoubtful: boolean;
}

function readName(path: string, other: string): Omit<Rotated, keyof Found> | undefined {
  const { base, name, ext } = parse(path);
  const isAtEnd = ext !== '' && other.startsWith(base);
  const suffix = isAtEnd ? other.slice(base.length) : other.slice(name.length, other.length - ext.length);
  if (!other.startsWith(name) || !(isAtEnd || other.endsWith(ext)) || !SUFFIX.test(suffix)) return undefined;
  const shape = suffix.replace(DATE, 'D').replace(/\d+/g, 'N');
  // A name with no extension, such as `messages`, is rotated to `messages.1`.
  const isPlain = isAtEnd || shape.startsWith('D', 1) || (!ext && shape === '.N');
  return { scheme: `${isAtEnd} ${shape.replace(/D.*/, 'D')}`, isDoubtful: !isPlain };
}

/** Those that may be the log's earlier files and are not compressed, oldest first. */
export async function findRotated(path: string): Promise<Rotated[]> {
  const { dir } = parse(path);
  const rotated: Rotated[] = [];
  for (const other of await readdir(dir || '.').catch(() => [])) {
    const named = readName(path, other);
    const found = named && (await find(join(dir, other)).catch(() => undefined));
    if (found) rotated.push({ ...found, ...named });
  }
  return rotated.sort((a, b) => Number(a.modified - b.modified));
}
