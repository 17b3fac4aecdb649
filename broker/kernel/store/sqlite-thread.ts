import { parentPort, type MessagePort } from 'node:worker_threads';
import type { Batch, Reply } from './batch.ts';
import { Database } from './database.ts';
import type { Schema } from './format.ts';

/** In milliseconds. Shards mostly leave several at a time. */
const COLLECTION_DELAY = 500;
let collecting: NodeJS.Timeout | undefined;

function attempt<T>(work: () => T): { value?: T; error?: string } {
  try {
    return { value: work() };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

/** The library's versions for Node 20 keep a closed database's files open until all its statements have been collected. */
function collectGarbage(): void {
  collecting = undefined;
  const session = new (process.getBuiltinModule('node:inspector').Session)();
  session.connect();
  session.post('HeapProfiler.collectGarbage', () => setImmediate(() => session.disconnect()));
}

/** A thread ends with its own database. One that has none serves others, each on a port that it is sent. */
function serve([folder, schemas, port = parentPort!]: [string, Schema[], MessagePort?]): void {
  const { value: database, error } = attempt(() => new Database(folder, schemas));
  port.postMessage({ error, answers: [] } satisfies Reply);

  if (database) {
    port.on('message', ({ writes, bodies, queries, close }: Batch) => {
      const { error } = attempt(() => writes.length && database.write(writes, bodies));
      const { error: wipeError } = attempt(() => writes.length && error === undefined && database.wipe(writes));
      const answers = queries.map((query) => attempt(() => database.query(query)));
      if (close) attempt(() => database.wipeAll());
      if (close) attempt(() => database.close());
      port.postMessage({ error, wipeError, answers } satisfies Reply);
      if (close) port.close();
      if (close && port !== parentPort) collecting ??= setTimeout(collectGarbage, COLLECTION_DELAY);
    });
  } else port.close();
}

parentPort!.on('message', (message: Batch | Parameters<typeof serve>[0]) => Array.isArray(message) && serve(message));
