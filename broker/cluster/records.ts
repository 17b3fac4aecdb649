/** What the entries of the cluster's stream say. This is a stored format: see {@link Charter.format}. */
import type { Blob } from './nats/blobs.ts';

export const CLUSTER_FORMAT = 2;

/** What is settled when a cluster is founded. It is the description of its stream, so the two are made in one step. */
export interface Charter {
  format: number;
  /** Goes into the ids of events and matches. */
  id: string;
  /** New at each founding, and in the subject of every entry, so that a node of a stream that is gone cannot write to the next. */
  stamp: string;
  partitions: number;
  /** Events are numbered from here, which is above those of the broker that the data came from. */
  firstSequence: number;
  /** It is founded on a single broker's data, so no node may start it empty. */
  moved?: true;
}

export const [EVENTS, FINDING, BEAT, TURN, STEWARD] = ['events', 'finding', 'beat', 'turn', 'steward'];
const PARTITION = 'partition.';

export const subjectOf = (partition: number): string => PARTITION + partition;
export const isPartition = (subject: string): boolean => subject.startsWith(PARTITION);

/** What any entry's head says of its bytes. */
export interface Contents {
  /** How many events or matches they hold. */
  count?: number;
  /** They begin with a batch of the store's writes, of this length. */
  batchBytes?: number;
  hasHandover?: true | undefined;
}

/** A place in the stream. Whoever reads on from one gives each event the same arrival and sequence number. */
export interface Place {
  position: number;
  /** Unlike an entry's own, it never goes backwards. */
  time: number;
  /** Of the last event or match. */
  sequence: number;
}

export function placeAfter(
  { time, sequence }: Place,
  entry: { position: number; time: number; head: Contents },
): Place {
  const { count = 0 } = entry.head;
  return { position: entry.position, time: Math.max(time, entry.time), sequence: sequence + count };
}

export const startOf = ({ firstSequence }: Charter): Place => ({ position: 0, time: 0, sequence: firstSequence });

/** A node is alive. It is also a tick of the clock, as every entry is. */
export interface Beat {
  /** New at each start. */
  node: string;
  name: string;
  /** For how many milliseconds of silence its leases last. */
  lease: number;
  /** On the node's own clock, so that it can tell how old its view of the stream is. */
  sent: number;
  /** On the clock of its computer. It only decides which node stands for steward first. */
  joined: number;
  state: 'starting' | 'ready' | 'leaving' | 'gone';
}

/** Each entry on a lease's subject is a compare-and-set on the one before, and says all that a successor needs. */
export interface LeaseRecord {
  holder: string | null;
  lease: number;
}

/** Its bytes, if it has any, are a batch of the store's writes, and then the events that were published with those. */
export interface StewardRecord extends LeaseRecord {
  /** Queues, retained values and the outbox in the store have had all entries up to here. */
  delivered: Place;
  /** A copy of the whole store, as it was after the entry at `position`. */
  image?: { blob: Blob; position: number; time: number; bytes: number; delivered: Place };
  /** The holder has started, and takes calls. */
  serves?: boolean;
  /** Numbers the holder's batches. */
  batch?: number;
}

/** Its bytes, if it has any, are what the partition has detected. */
export interface PartitionRecord extends LeaseRecord {
  /** What the entries up to here caused is in the stream already, and a replay must not repeat it. */
  through: number;
  snapshot?: Place & { state: Blob; definitions: Blob };
}
