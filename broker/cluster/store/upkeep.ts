import { every, messageOf, systemClock, type Disposable } from '../../../sdk/internal.ts';
import type { Member } from '../member.ts';
import type { StewardDisk } from './disks.ts';

/** A new image is due when the stream has grown by this much, or by twice the last image if that is more. */
const MIN_GROWTH = 16 * 2 ** 20;
const MAX_IMAGE_AGE = 3_600_000;
/** In leases. What nobody needs stays this long still, for a node that is slow. */
const GRACE = 12;

/** The earliest entry, and the earliest blob of each kind, that some record leads to. */
type Need = Record<'position' | 'image' | 'snapshot' | 'definitions', number>;

/** The steward's chores: it saves an image of the store now and then, and trims what no node would read again. */
export class Upkeep implements Disposable {
  private readonly ending = new AbortController();
  private readonly timer: Disposable;
  /** What was needed at each of the last rounds, oldest first. */
  private readonly needs: Need[] = [];
  private trimmed: Need | undefined;
  /** Where the two streams ended at each round. A large entry's pieces are written just before the entry. */
  private readonly ends: { position: number; blobs: number }[] = [];
  private bytesAtImage = 0;
  private isBusy = false;

  constructor(
    private readonly member: Member,
    private readonly disk: StewardDisk,
  ) {
    this.timer = every(systemClock, member.lease, () => void this.round());
  }

  dispose(): void {
    this.timer.dispose();
    this.ending.abort();
  }

  private async round(): Promise<void> {
    if (this.isBusy || this.disk.failure || !this.member.roster.isCurrent) return;
    this.isBusy = true;
    try {
      await this.saveImage();
      await this.trim();
    } catch (error) {
      if (!this.ending.signal.aborted) this.member.log.warn(`The stream could not be trimmed: ${messageOf(error)}`);
    }
    this.isBusy = false;
  }

  private async saveImage(): Promise<void> {
    const { tail, replica, blobs } = this.member;
    const { image } = this.disk.lease.record;
    const hasGrown = tail.bytes - this.bytesAtImage > Math.max(MIN_GROWTH, 2 * (image?.bytes ?? 0));
    if (image && !hasGrown && tail.time - image.time < MAX_IMAGE_AGE) return;
    this.bytesAtImage = tail.bytes;
    await this.disk.write({ image: { ...(await replica.saveImage(blobs, this.ending.signal)), time: tail.time } });
  }

  private async trim(): Promise<void> {
    const { roster, charter, stream, blobs, tail } = this.member;
    const { needs, ends } = this;
    const image = this.disk.lease.record.image!;
    const snapshots = Array.from(
      { length: charter.partitions },
      (_, number) => roster.partition(number)?.record.snapshot,
    );
    const least = (of: (snapshot: NonNullable<(typeof snapshots)[number]>) => number): number =>
      Math.min(...snapshots.map((snapshot) => (snapshot ? of(snapshot) : 0)));
    needs.push({
      position: Math.min(
        image.position,
        image.delivered.position,
        least(({ position }) => position),
      ),
      image: image.blob.first,
      snapshot: least(({ state }) => state.first),
      definitions: least(({ definitions }) => definitions.first),
    });
    ends.push({ position: tail.position, blobs: await blobs.end() });
    if (needs.length <= GRACE) return;
    const need = needs.shift()!;
    if (need.position !== this.trimmed?.position) await stream.removeThrough(need.position);
    for (const kind of ['image', 'snapshot', 'definitions'] as const)
      if (need[kind] !== this.trimmed?.[kind]) await blobs.removeBefore(kind, need[kind]);
    this.trimmed = need;
    const passed = ends.findLastIndex(({ position }) => position <= need.position) - GRACE;
    if (passed >= 0) await blobs.removeBefore('entry', ends.splice(0, passed + 1).at(-1)!.blobs);
  }
}
