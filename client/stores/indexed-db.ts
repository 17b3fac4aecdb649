import { openDB } from 'idb';
import type { OfflineStore } from '../publisher/state-store.ts';
import { deferred } from '../waiting.ts';

/** Long enough for a page that is being reloaded to let go. */
const LOCK_TIMEOUT = 2000;

/** Gives what releases it. Two tabs with one store would give different events the same numbers. */
async function lock(name: string): Promise<() => void> {
  if (!navigator.locks) throw new Error('only a page from https:// or from this computer can lock it');
  const [taken, released] = [deferred(), deferred()];
  const hold = (): Promise<void> => {
    taken.resolve();
    return released.promise;
  };
  navigator.locks
    .request(`tocsin ${name}`, { signal: AbortSignal.timeout(LOCK_TIMEOUT) }, hold)
    .catch(() => taken.reject(new Error('another client has it open')));
  await taken.promise;
  return released.resolve;
}

export async function openIndexedDbStore(name: string): Promise<OfflineStore> {
  const database = await openDB<{ ledger: { key: string; value: string } }>(name, 1, {
    upgrade: (fresh) => void fresh.createObjectStore('ledger'),
  });
  const release = await lock(name).catch((error: unknown) => {
    database.close();
    throw error;
  });
  return {
    async load() {
      const { store } = database.transaction('ledger');
      const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()]);
      return new Map(keys.map((key, index) => [key, values[index]!]));
    },
    async write(changes) {
      const { store, done } = database.transaction('ledger', 'readwrite', { durability: 'strict' });
      const writes = [...changes].map(([key, value]) =>
        value === undefined ? store.delete(key) : store.put(value, key),
      );
      await Promise.all([...writes, done]);
    },
    close() {
      database.close();
      release();
    },
  };
}
