/**
 * From the first format. Its entries and snapshots are read as they are. But its store's writes do not fit a store that has been
 * migrated, so a node whose copy has them all migrates that, and makes it the image that the others start from.
 */
import { ConflictError, UnavailableError, type Log } from '../../sdk/internal.ts';
import { HeldLease } from './lease.ts';
import type { Blobs } from './nats/blobs.ts';
import type { Nats } from './nats/nats.ts';
import { STREAM, type Stream } from './nats/stream.ts';
import { CLUSTER_FORMAT, STEWARD, type Charter, type StewardRecord } from './records.ts';
import type { Lease, Roster } from './roster.ts';
import type { Mark } from './store/mark.ts';
import type { Replica } from './store/replica.ts';

interface Parts {
  nats: Nats;
  stream: Stream;
  blobs: Blobs;
  roster: Roster;
  replica: Replica;
  charter: Charter;
  log: Log;
  signal: AbortSignal;
}

export function refuseUnlessUpgradable(steward: Lease<StewardRecord> | undefined, mark: Mark | undefined): void {
  if (!steward || steward.record.image?.isUpgrade) return;
  if (steward.record.holder)
    throw new ConflictError(
      'The cluster is of an older Tocsin, and runs or did not stop cleanly. Stop all its nodes with that version, and try again.',
    );
  if (mark?.closed?.position !== steward.position)
    throw new ConflictError(
      'The cluster is of an older Tocsin. Start the node that was stopped last before this one, and it upgrades the cluster.',
    );
}

export async function upgrade({ nats, stream, blobs, roster, replica, charter, log, signal }: Parts): Promise<void> {
  const { steward } = roster;
  if (steward && !steward.record.image?.isUpgrade) {
    const image = { ...(await replica.saveImage(blobs, signal)), time: steward.time, isUpgrade: true } as const;
    const record: StewardRecord = { holder: null, lease: 0, delivered: replica.delivered, image };
    if (!(await HeldLease.claim(stream, STEWARD, steward.position, record, signal)))
      throw new UnavailableError('Another node has started while this one upgraded the cluster. Try again.');
    roster.note((await stream.last(STEWARD, signal))!);
  }
  // From here on an older node refuses to join.
  const description = JSON.stringify({ ...charter, format: CLUSTER_FORMAT });
  await nats.manager.streams.update(nats.streamName(STREAM), { description });
  log.info('The cluster has been upgraded. Start its other nodes.');
}
