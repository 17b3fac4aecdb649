import { HeldLease } from '../lease.ts';
import type { Member } from '../member.ts';
import { subjectOf, type PartitionRecord } from '../records.ts';
import type { StewardDisk } from '../store/disks.ts';
import type { Placer } from './placement.ts';
import { writeShares } from './states.ts';

/**
 * Makes as many partitions as any node asks for, and at least one for each node. A new one begins empty, where the first was last
 * saved, and is handed its keys when it comes to the new placements.
 */
export async function addPartitions(
  member: Member,
  disk: StewardDisk,
  placer: Placer,
  signal: AbortSignal,
): Promise<void> {
  const { roster, stream, blobs } = member;
  const before = disk.lease.record.partitions ?? roster.partitions;
  let partitions = Math.max(before, ...roster.live.map((node) => node.partitions ?? 0));
  while (partitions < roster.live.filter(({ state }) => state === 'ready').length) partitions *= 2;
  const start = roster.partition(0)?.record.snapshot;
  if (partitions === before || !start) return;
  const snapshot = { ...start, state: await writeShares(blobs, 'blobs', [], signal) };
  for (let number = before; number < partitions; number++) {
    const record: PartitionRecord = { holder: null, lease: 0, through: 0, snapshot };
    // An earlier steward may have got this far.
    const after = (await stream.last(subjectOf(number), signal))?.position ?? 0;
    if (!(await HeldLease.claim(stream, subjectOf(number), after, record, signal))) return;
  }
  await disk.write({ partitions });
  placer.spreadOver(partitions);
  member.log.info(`The cluster now has ${partitions} partitions.`);
}
