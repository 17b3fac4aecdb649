import type { Publication } from '../events.ts';
import type { Parts } from '../parts.ts';

export interface SupplyOptions {
  /** How often the broker polls, in milliseconds. */
  every?: number;
  /** Ends the polling. */
  signal?: AbortSignal;
}

/** Gives the events that it has now, if any. */
export type Supply = () => Supplied | Promise<Supplied>;
type Supplied = Publication | readonly Publication[] | undefined;

export interface Supplier {
  close(): void;
}

/** A pull supplier. A poll that comes while the last is still being answered is passed over. */
export async function openSupplier(
  { connection, standings, onError }: Parts,
  supply: Supply,
  publish: (publication: Publication) => Promise<void>,
  { every = 1000, signal }: SupplyOptions,
): Promise<Supplier> {
  signal?.throwIfAborted();
  let isBusy = false;
  const answer = async (): Promise<void> => {
    if (isBusy) return;
    isBusy = true;
    try {
      await Promise.all([(await supply()) ?? []].flat().map((each) => publish(each).catch(onError)));
    } catch (error) {
      onError(error);
    }
    isBusy = false;
  };
  const standing = standings.open(
    {
      begin: (name) => connection.requestNow('supply', { name, every: every / 1000 }),
      end: 'supply-end',
      on: { 'supply-poll': () => void answer() },
      over: (error) => void (error && onError(error)),
    },
    signal,
  );
  const close = (): void => {
    signal?.removeEventListener('abort', close);
    standing.dispose();
  };
  signal?.addEventListener('abort', close);
  await standing.begun;
  return { close };
}
