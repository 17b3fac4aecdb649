/**
 * From the first format. Its entries and snapshots are read as they are. But its store's writes do not fit a store that has been
 * migrated, so a node whose copy has them all migrates that, and makes it the images that the steward and the shards start from.
 */
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { ConflictError, UnavailableError, type Log } from '../../sdk/internal.ts';
import { thenRemove } from '../kernel/backup/backup.ts';
import { DATABASE } from '../kernel/store/data-folder.ts';
import type { Schema } from '../kernel/store/format.ts';
import { HeldLease } from './lease.ts';
import type { Blobs } from './nats/blobs.ts';
import type { Nats } from './nats/nats.ts';
import { STREAM, type Stream } from './nats/stream.ts';
import { CLUSTER_FORMAT, STEWARD, type Charter, type StewardRecord } from './records.ts';
import type { Lease, Roster } from './roster.ts';
import { copyDatabase, foundShards } from './shards/split.ts';
import type { Mark } from './store/mark.ts';

interface Parts {
  nats: Nats;
  stream: Stream;
  blobs: Blobs;
  roster: Roster;
  charter: Charter;
  log: Log;
  signal: AbortSignal;
}

function refuseUnlessUpgradable(steward: Lease<StewardRecord> | undefined, mark: Mark | undefined): void {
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

/** @param folder That of the node's copy of the store. */
export async function upgrade(
  parts: Parts,
  folder: string,
  mark: Mark | undefined,
  schemas: readonly Schema[],
): Promise<void> {
  const { nats, stream, roster, charter, log, signal } = parts;
  const { steward } = roster;
  refuseUnlessUpgradable(steward, mark);
  if (steward && !steward.record.image?.isUpgrade) {
    const [{ delivered }, scratch] = [mark!.closed!, mkdtempSync(join(folder, 'upgrade-'))];
    const blob = await thenRemove(scratch, async () => {
      copyDatabase(folder, schemas, join(scratch, DATABASE));
      return foundShards(parts, { scratch, schemas, delivered });
    });
    // Past this node's own copy too, which still has what is now in the shards.
    const image = {
      blob,
      position: steward.position + 1,
      delivered,
      bytes: blob.bytes!,
      time: steward.time,
      isUpgrade: true,
    } as const;
    const record: StewardRecord = { holder: null, lease: 0, delivered, image };
    if (!(await HeldLease.claim(stream, STEWARD, steward.position, record, signal)))
      throw new UnavailableError('Another node has started while this one upgraded the cluster. Try again.');
    roster.note((await stream.last(STEWARD, signal))!);
  }
  // From here on an older node refuses to join.
  const description = JSON.stringify({ ...charter, format: CLUSTER_FORMAT });
  await nats.manager.streams.update(nats.streamName(STREAM), { description });
  log.info('The cluster has been upgraded. Start its other nodes.');
}
