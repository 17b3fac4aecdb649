import type { Configuration, ProcessEnvironment } from './read.ts';
import { readSource, type Source } from './source.ts';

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

export function filesOnDisk(file: string, around: ProcessEnvironment): Files {
  return { file, around, exists: true, isSettled: false, read: (text) => readSource(file, around, text) };
}

export interface Target {
  configuration: Configuration;
  source: Source;
}
