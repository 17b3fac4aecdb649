/** What can be learnt of, and kept back from, JetStream's storage. Its account counts every copy of a message, and so does this. */
import { randomBytes } from 'node:crypto';
import { JetStreamApiCodes, JetStreamApiError } from '@nats-io/jetstream';
import { PATIENCE, isCode, persist, type Nats } from './nats.ts';

const [RESERVE, PROBE] = ['reserve', 'probe'];
const PIECE = 2 ** 17;
const [LARGEST_PROBE, SMALLEST_PROBE, PROBE_STEP] = [2 ** 44, 2 ** 20, 0.9];

function remove(nats: Nats, part: string): Promise<unknown> {
  const attempt = (): Promise<unknown> =>
    nats.manager.streams.delete(nats.streamName(part)).catch((error: unknown) => {
      if (!isCode(error, JetStreamApiCodes.StreamNotFound)) throw error;
    });
  return persist(attempt, AbortSignal.timeout(PATIENCE));
}

/**
 * How much the account can hold, or a little less. NATS tells a client no server's limit, but refuses a stream whose `max_bytes`
 * do not fit. Gives nothing while it can make no stream at all.
 */
export async function measureCapacity(nats: Nats): Promise<number | undefined> {
  const { storage, limits } = await nats.manager.getAccountInfo();
  const stream = { name: nats.streamName(PROBE), subjects: [nats.subject(PROBE)], num_replicas: nats.copies };
  await remove(nats, PROBE);
  try {
    for (let bytes = LARGEST_PROBE; bytes > SMALLEST_PROBE; bytes = Math.floor(bytes * PROBE_STEP)) {
      // From above, since a refusal comes at once, and a stream that fits takes its time to choose a leader.
      const isRefused = await nats.manager.streams.add({ ...stream, max_bytes: bytes }).then(
        () => false,
        (error: unknown) => {
          if (error instanceof JetStreamApiError) return true;
          throw error;
        },
      );
      // A lone server leaves out of its reckoning what is stored.
      const capacity = nats.copies > 1 ? storage + bytes * nats.copies : bytes;
      if (!isRefused) return limits.max_storage > 0 ? Math.min(capacity, limits.max_storage) : capacity;
    }
    return undefined;
  } finally {
    await remove(nats, PROBE);
  }
}

/** Makes the reserve at least this large. */
export async function fillReserve(nats: Nats, bytes: number): Promise<void> {
  await nats.provideStream(RESERVE, 'Room that Tocsin gives back when the store is full', AbortSignal.timeout(1000));
  // Random, in case NATS compresses.
  for (let { messages } = await nats.stateOf(RESERVE); messages * PIECE < bytes; messages++)
    await nats.store(nats.subject(`${RESERVE}.piece`), randomBytes(PIECE));
}

/** The servers of a full NATS cluster take no more from each other, and so cannot purge a stream. But they can delete one. */
export const releaseReserve = (nats: Nats): Promise<unknown> => remove(nats, RESERVE);
