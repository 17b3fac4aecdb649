/** Starts the SQLite thread. It imports nothing of ours, so that a program can call it before it loads the broker. */
import { Worker } from 'node:worker_threads';
import type { Schema } from './format.ts';

let spare: Worker | undefined;

export const startThread = (): Worker =>
  new Worker(new URL(import.meta.resolve('#dist/sqlite-thread.cjs')), { execArgv: [] });

/** A thread takes as long to start as Node itself, which can pass while the broker loads. */
export function startThreadEarly(): void {
  // If it fails, so will the next, and that one has somebody to tell.
  spare = startThread().on('error', () => (spare = undefined));
  spare.unref();
}

/** Its first message says whether the database in `folder` could be opened. */
export function threadFor(folder: string, schemas: readonly Schema[]): Worker {
  const worker = spare ?? startThread();
  spare = undefined;
  worker.ref();
  worker.postMessage([folder, schemas]);
  return worker;
}
