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
  /** New at each restore, since what the nodes have on their disks is then of another past. */
  restored?: string;
  /** How many it began with. The steward's record says if there are more. */
  partitions: number;
  /** Events are numbered from here, which is above those of the broker that the data came from. */
  firstSequence: number;
  /** It is founded on a single broker's data, so no node may start it empty. */
  moved?: true;
}

/** What a node keeps in its data folder is good only under the same one. */
export const eraOf = ({ stamp, restored }: Charter): string => restored ?? stamp;

export const [EVENTS, FINDING, BEAT, STEWARD] = ['events', 'finding', 'beat', 'steward'];
const [PARTITION, SHARD] = ['partition.', 'shard.'];

export const subjectOf = (partition: number): string => PARTITION + partition;
export const isPartition = (subject: string): boolean => subject.startsWith(PARTITION);

/** FNV-1a, with a last mixing so that keys that differ only at their end still spread. */
export function hash(text: string, seed = 0x811c9dc5): number {
  let value = seed;
  for (let i = 0; i < text.length; i++) value = Math.imul(value ^ text.charCodeAt(i), 0x01000193);
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  return (value ^ (value >>> 13)) >>> 0;
}

/** Their numbers. There are always so many, so a name never moves to another. */
export const SHARDS = Array.from({ length: 12 }, (_, number) => number);
export const shardOf = (name: string): number => hash(name) % SHARDS.length;
export const subjectOfShard = (number: number): string => SHARD + number;
export const isShard = (subject: string): boolean => subject.startsWith(SHARD);

/** Those events of one batch that one node wants. */
export interface Parcel {
  to: string;
  /** The places of its pieces in the stream of parcels. */
  at: number[];
  /** It has all the batch's events for these. */
  partitions: number[];
}

/**
 * Where the events of an entry are. Each is in at least one parcel, so a reader whose needs the writer did not know opens them all.
 * That is why a writer's stale view costs time and nothing else.
 */
export interface Shipment {
  /** Numbers the writer's batches. */
  number: number;
  /** The writer had the subscriptions as they were after this position. */
  seen: number;
  /** For each node, which statement of its clients' wants the writer had. */
  knew: Record<string, number>;
  parcels: Parcel[];
  /** The partitions that have events and no parcel of their own: the writer's, and those that nobody held. */
  unsent: number[];
  /** For each shard that has letters, whose parcel has them all. Empty if they may be in any. */
  shards: Record<number, string>;
}

/** What any entry's head says of its events and bytes. */
export interface Contents {
  /** How many events, matches and letters it stands for. */
  count?: number;
  /** The node at which its events were published. */
  from?: string;
  /** Absent if the events are in its own bytes, as they are while a node is alone. */
  shipment?: Shipment;
  /** Its bytes begin with a batch of the store's writes, of this length. */
  batchBytes?: number;
  /** Who takes turns at its events, under each name. The writer says, so that all readers agree whenever they read it. */
  turns?: Record<string, string[]> | undefined;
  handovers?: Handover[] | undefined;
  /** The steward may now remove the parcels before this one. */
  floor?: number | undefined;
}

/** A partition's share of the subscriptions that the entry at `position` has moved. */
export interface Handover {
  handover: Blob;
  position: number;
}

/** A place in the stream. Whoever reads on from one gives each event the same arrival and sequence number. */
export interface Place {
  position: number;
  /** Unlike an entry's own, it never goes backwards. */
  time: number;
  /** Of the last event or match. */
  sequence: number;
  floor?: number | undefined;
}

export function placeAfter(
  { time, sequence, floor }: Place,
  { position, time: stored, head }: { position: number; time: number; head: Contents },
): Place {
  return { position, time: Math.max(time, stored), sequence: sequence + (head.count ?? 0), floor: head.floor ?? floor };
}

/** Its writer took so long that its parcels may be gone. It then has no events, for any reader, and the writer refuses them. */
export const isVoid = ({ subject, head }: { subject: string; head: Contents }, { floor = 0 }: Place): boolean =>
  subject === EVENTS && !!head.shipment?.parcels.some(({ at }) => at.some((piece) => piece < floor));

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
  /** It asks for at least so many. */
  partitions?: number | undefined;
}

/** Each entry on a lease's subject is a compare-and-set on the one before, and says all that a successor needs. */
export interface LeaseRecord {
  holder: string | null;
  lease: number;
}

/** The lease on a store. */
export interface StoreRecord extends LeaseRecord {
  /** What is in the store has had all entries up to here. */
  delivered: Place;
  /** The holder has started, and takes calls. */
  serves?: boolean;
}

/** Its bytes, if it has any, are the events that were published with its last batch. */
export interface ShardRecord extends StoreRecord {
  /** A gzipped copy of the store. */
  image?: Blob | undefined;
  /** The writes since then. The last of them grows with each batch. */
  batches: Blob[];
}

/** Its bytes, if it has any, are a batch of the store's writes, and then the events that were published with those. */
export interface StewardRecord extends StoreRecord {
  /** A copy of the whole store, as it was after the entry at `position`. */
  image?: { blob: Blob; position: number; time: number; bytes: number; delivered: Place; isUpgrade?: true };
  /** Numbers the holder's batches. */
  batch?: number;
  floor?: number | undefined;
  /** Once there are more than the charter says. */
  partitions?: number | undefined;
}

/** Its bytes, if it has any, are what the partition has detected. */
export interface PartitionRecord extends LeaseRecord {
  /** What the entries up to here caused is in the stream already, and a replay must not repeat it. */
  through: number;
  /** `format` is absent in the first. */
  snapshot?: Place & { state: Blob; definitions: Blob; format?: number };
}
