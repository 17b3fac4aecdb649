/** What can be learnt of, and kept back from, JetStream's storage. Its account counts every copy of a message, and so does this. */
import { randomBytes } from 'node:crypto';
import { JetStreamApiCodes, JetStreamApiError } from '@nats-io/jetstream';
import { PATIENCE, isCode, persist, type Nats } from './nats.ts';

const [RESERVE, PROBE] = ['reserve', 'probe'];
const PIECE = 2 ** 17;
const [LARGEST_PROBE, SMALLEST_PROBE] = [2 ** 42, 2 ** 20];
const [COARSE_STEP, FINE_STEP] = [1 / 4, 0.9];

function remove(nats: Nats, part: string): Promise<unknown> {
  const attempt = (): Promise<unknown> =>
    nats.manager.streams.delete(nats.streamName(part)).catch((error: unknown) => {
      if (!isCode(error, JetStreamApiCodes.StreamNotFound)) throw error;
    });
  return persist(attempt, AbortSignal.timeout(PATIENCE));
}

/** From above, since a refusal comes at once, while a stream that fits takes its time to choose a leader. */
async function firstThatFits(nats: Nats, from: number, step: number): Promise<number | undefined> {
  const stream = { name: nats.streamName(PROBE), subjects: [nats.subject(PROBE)], num_replicas: nats.copies };
  try {
    for (let bytes = from; bytes >= SMALLEST_PROBE; bytes *= step) {
      try {
        await nats.manager.streams.add({ ...stream, max_bytes: Math.floor(bytes) });
        return bytes;
      } catch (error) {
        if (!(error instanceof JetStreamApiError)) throw error;
      }
    }
    return undefined;
  } finally {
    await remove(nats, PROBE);
  }
}

/**
 * How much the account can hold, or a little less. NATS tells a client no server's limit, but refuses a stream whose `max_bytes`
 * do not fit. Gives nothing while it can make no stream at all.
 */
export async function measureCapacity(nats: Nats): Promise<number | undefined> {
  const { storage, limits } = await nats.manager.getAccountInfo();
  await remove(nats, PROBE);
  const coarse = await firstThatFits(nats, LARGEST_PROBE, COARSE_STEP);
  const bytes = coarse && (await firstThatFits(nats, (coarse / COARSE_STEP) * FINE_STEP, FINE_STEP));
  if (!bytes) return undefined;
  // A lone server leaves out of its reckoning what is stored.
  const capacity = nats.copies > 1 ? storage + bytes * nats.copies : bytes;
  return limits.max_storage > 0 ? Math.min(capacity, limits.max_storage) : capacity;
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
