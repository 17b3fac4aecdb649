import { every, messageOf, systemClock, type Disposable } from '../../sdk/internal.ts';
import { addPartitions } from './detection/growth.ts';
import type { Placer } from './detection/placement.ts';
import type { Member } from './member.ts';
import { kindOf, type BlobKind } from './nats/blobs.ts';
import { PARCELS } from './nats/parcels.ts';
import { STREAM } from './nats/stream.ts';
import { SHARDS, type PartitionRecord, type StewardRecord } from './records.ts';
import { sum } from './sum.ts';
import { sharedAbort, until } from './until.ts';
import type { StewardDisk } from './store/disks.ts';
import { maxAgeOfImage } from './store/erased.ts';

/** A backup announces this each second. */
export const BACKING_UP = 'backing-up';

/** A new image is due when the stream has grown by this much, or by twice the last image if that is more. */
const MIN_GROWTH = 16 * 2 ** 20;
/** In rounds. What nobody needs stays this long still, for a node that is slow, unless room is short. */
const GRACE = 12;
/** Beside room for an image and the snapshots, for heartbeats and for the matches of events that are stored already. */
const MIN_RESERVE = 2 * 2 ** 20;
const BACKUP_SILENCE = 10_000;

/** What some record led to at one round: the earliest entry, parcel, and blob of each kind. */
interface Need {
  position: number;
  parcel: number;
  /** No events are read again from up to this position. */
  read: number;
  blobs: Partial<Record<BlobKind, number>>;
}

/** A node that starts from this image reads all entries after here. Delivery may have lagged behind the store. */
const covered = ({ position, delivered }: NonNullable<StewardRecord['image']>): number =>
  Math.min(position, delivered.position);

/** The steward's chores: it saves an image of the store now and then, trims what no node would read again, and adds partitions. */
export class Upkeep implements Disposable {
  private readonly ending = sharedAbort();
  private readonly resources: Disposable[];
  /** Oldest first. */
  private readonly needs: Need[] = [];
  private trimmed: Need | undefined;
  /** Where the streams ended at each round. Parcels, and a large entry's pieces, are written just before their entry. */
  private readonly ends: { position: number; blobs: number; parcels: number }[] = [];
  private bytesAtImage = 0;
  private backupHeard = -Infinity;

  constructor(
    private readonly member: Member,
    private readonly disk: StewardDisk,
    placer: Placer,
  ) {
    this.resources = [
      this.repeat('Measuring the room in NATS', () => this.reviewSpace()),
      this.repeat('Saving an image of the store', () => this.saveImage()),
      this.repeat('Trimming the streams', () => this.trim()),
      this.repeat('Adding partitions', () => addPartitions(member, disk, placer, this.ending.signal)),
      member.switchboard.onAnnounced(BACKING_UP, () => (this.backupHeard = performance.now())),
    ];
  }

  dispose(): void {
    for (const each of this.resources) each.dispose();
    this.ending.abort();
  }

  /** Each chore keeps its own pace, so that one that waits for room or for a large image holds up no other. */
  private repeat(what: string, chore: () => Promise<void>): Disposable {
    const { member, ending } = this;
    let isBusy = false;
    return every(systemClock, member.lease, () => {
      if (isBusy || member.nats.failure || !member.roster.isCurrent) return;
      isBusy = true;
      void chore()
        .catch((error: unknown) => ending.signal.aborted || member.log.warn(`${what} failed: ${messageOf(error)}`))
        .finally(() => (isBusy = false));
    });
  }

  private reviewSpace(): Promise<void> {
    const images = SHARDS.map((number) => this.member.roster.shard(number)?.record.image);
    const saved = sum(
      [...images, ...this.snapshots.map((snapshot) => snapshot?.state)].map((blob) => blob?.bytes ?? 0),
    );
    return this.member.space.review(MIN_RESERVE + (this.disk.lease.record.image?.bytes ?? 0) + saved);
  }

  private get snapshots(): PartitionRecord['snapshot'][] {
    const { roster } = this.member;
    return Array.from({ length: roster.partitions }, (_, number) => roster.partition(number)?.record.snapshot);
  }

  private async saveImage(): Promise<void> {
    const { nats, tail, replica, blobs, space, lease, log } = this.member;
    const { image } = this.disk.lease.record;
    const [growth, size] = [tail.bytes - this.bytesAtImage, image?.bytes ?? 0];
    // While room is short, there is room for a new image only once the one before the last has gone.
    const isPressing = space.isTight && growth > size && this.trimmed?.blobs.images === image?.blob.first;
    const { first_seq: first } = await nats.stateOf(STREAM);
    const through = image ? covered(image) : 0;
    // No node could join from it.
    const isCutOff = image !== undefined && first > through + 1;
    if (isCutOff) log.warn(`NATS lacks the entries from ${through + 1} to ${first - 1}, so a new image is saved.`);
    const maxAge = maxAgeOfImage(replica.erasedAt > through, size, lease);
    const isDue = !image || growth >= Math.max(MIN_GROWTH, 2 * size) || tail.time - image.time >= maxAge;
    if (!isDue && !isPressing && !isCutOff) return;
    this.bytesAtImage = tail.bytes;
    await this.disk.write({ image: { ...(await replica.saveImage(blobs, this.ending.signal)), time: tail.time } });
  }

  private async noteNeed(): Promise<void> {
    const { nats, roster, parcelUse } = this.member;
    const { snapshots, ends } = this;
    const shards = SHARDS.map((number) => roster.shard(number)?.record);
    const { image, delivered } = this.disk.lease.record;
    const least = (of: (snapshot: NonNullable<(typeof snapshots)[number]>) => number): number =>
      Math.min(...snapshots.map((snapshot) => (snapshot ? of(snapshot) : 0)));
    const [parcels, blobs] = await Promise.all([nats.stateOf(PARCELS), nats.stateOf('entries')]);
    const read = Math.min(
      delivered.position,
      least(({ position }) => position),
      ...shards.map((shard) => shard?.delivered.position ?? 0),
    );
    // Every lease has had an entry since then, so what is shipped under one from now on is newer.
    const passed = ends.findLast(({ position }) => position < read);
    this.needs.push({
      ...{ read, position: Math.min(covered(image!), read) },
      parcel: Math.min((passed?.parcels ?? 0) + 1, parcelUse.leastAfter(read)),
      blobs: {
        images: image!.blob.first,
        // Until a partition has left the first format behind, all that it needs is with the snapshots.
        blobs: least(({ state, definitions }) => (kindOf(definitions) === 'blobs' ? 0 : state.first)),
        definitions: least(({ definitions }) => (kindOf(definitions) === 'blobs' ? 0 : definitions.first)),
        ...Object.fromEntries(
          shards.map((shard, number) => [
            `shard-${number}`,
            Math.min(shard?.image?.first ?? 0, shard?.batches[0]?.first ?? Infinity),
          ]),
        ),
      },
    });
    ends.push({ position: (await nats.stateOf(STREAM)).last_seq, blobs: blobs.last_seq, parcels: parcels.last_seq });
  }

  private async trim(): Promise<void> {
    const { nats, space } = this.member;
    const { needs, ends } = this;
    if (!this.disk.lease.record.image) return;
    await this.noteNeed();
    if (performance.now() - this.backupHeard < BACKUP_SILENCE) return;
    const need = needs.splice(0, needs.length - (space.isTight ? 1 : GRACE)).at(-1);
    if (!need) return;
    if (need.position !== this.trimmed?.position) await nats.trim(STREAM, need.position + 1);
    for (const [kind, first] of Object.entries(need.blobs) as [BlobKind, number][])
      if (first !== this.trimmed?.blobs[kind]) await nats.trim(kind, first);
    this.trimmed = need;
    await this.trimParcels(need);
    const passed = ends.findLastIndex(({ position }) => position <= need.position) - (space.isTight ? 1 : GRACE);
    if (passed >= 0) await nats.trim('entries', ends.splice(0, passed + 1).at(-1)!.blobs);
  }

  /** A slow writer's entry may still come and name an old parcel. So the floor is written first, and voids any that comes after. */
  private async trimParcels({ parcel, read }: Need): Promise<void> {
    const { disk } = this;
    const { nats, tail, parcelUse } = this.member;
    const floor = Math.min(parcel, parcelUse.leastAfter(read));
    if (floor <= (disk.lease.record.floor ?? 1)) return;
    await disk.write({ floor });
    const { position } = disk.lease;
    if (await until(tail.moved, () => tail.position >= position, this.ending.signal))
      await nats.trim(PARCELS, Math.min(floor, parcelUse.leastAfter(read)));
  }
}
