import { randomBytes } from 'node:crypto';
import { ConflictError, UnavailableError, quote } from '../../sdk/internal.ts';
import type { BlobKind } from './nats/blobs.ts';
import type { Nats } from './nats/nats.ts';
import { PARCELS } from './nats/parcels.ts';
import { STREAM } from './nats/stream.ts';
import { CLUSTER_FORMAT, SHARDS, type Charter } from './records.ts';

/** It divides evenly among one, two, three, four or six nodes. */
const USUAL_PARTITIONS = 12;

export const BLOB_KINDS: BlobKind[] = [
  ...(['blobs', 'entries', 'images', 'definitions'] as const),
  ...SHARDS.map((number) => `shard-${number}` as const),
];

export const newCharter = (given: Partial<Charter>): Charter => ({
  format: CLUSTER_FORMAT,
  id: given.id ?? randomBytes(4).toString('hex'),
  stamp: randomBytes(4).toString('hex'),
  partitions: given.partitions ?? USUAL_PARTITIONS,
  firstSequence: given.firstSequence ?? 0,
  moved: given.moved,
});

/** True only if NATS answers, and has no stream for the cluster, or one of another founding. */
export function isGone(nats: Nats, { stamp }: Charter): Promise<boolean> {
  return nats.descriptionOf(STREAM).then(
    (description) => !description?.includes(stamp),
    () => false,
  );
}

/** Founds the cluster with this charter, unless it is there already. Gives the one that holds. */
export async function provideCharter(nats: Nats, offered: Charter, signal: AbortSignal): Promise<Charter> {
  const description = await nats.provideStream(STREAM, JSON.stringify(offered), signal, `${STREAM}.${offered.stamp}`);
  const charter = (/^\{.*\}$/.test(description) ? JSON.parse(description) : {}) as Partial<Charter>;
  if (charter.format === undefined) {
    throw new ConflictError(
      `The stream ${quote(nats.streamName(STREAM))} is not Tocsin's. Give the cluster another name, as in nats://HOST/NAME.`,
    );
  }
  if (charter.format > CLUSTER_FORMAT) {
    throw new UnavailableError(
      `The cluster has format version ${charter.format}, and this Tocsin reads up to ${CLUSTER_FORMAT}. Use a newer Tocsin.`,
    );
  }
  await Promise.all([
    ...BLOB_KINDS.map((kind) => nats.provideStream(kind, "Tocsin's state, in pieces", signal)),
    nats.provideStream(PARCELS, "Tocsin's events", signal),
  ]);
  return charter as Charter;
}
