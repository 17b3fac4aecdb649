import { parentPort } from 'node:worker_threads';
import type { Batch, Reply } from './batch.ts';
import { Database } from './database.ts';
import type { Schema } from './format.ts';

const port = parentPort!;

function attempt<T>(work: () => T): { value?: T; error?: string } {
  try {
    return { value: work() };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

port.once('message', ([folder, schemas]: [string, Schema[]]) => {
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
    });
  }
});
