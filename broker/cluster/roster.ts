import { Signal } from '../../sdk/internal.ts';
import type { Entry } from './nats/stream.ts';
import {
  BEAT,
  STEWARD,
  SHARDS,
  isPartition,
  isShard,
  subjectOf,
  subjectOfShard,
  type Beat,
  type LeaseRecord,
  type PartitionRecord,
  type ShardRecord,
  type StewardRecord,
  type StoreRecord,
} from './records.ts';
import { until } from './until.ts';

/** Five to a lease, so that one or two may be lost; and at least one a second, since they are the clock's ticks. */
export const beatInterval = (lease: number): number => Math.min(1000, lease / 5);

const MOST_LOST = 20;

export interface Lease<Record extends LeaseRecord = LeaseRecord> {
  readonly position: number;
  readonly record: Record;
  readonly time: number;
  readonly heard: number;
}

export interface Present extends Beat {
  readonly heard: number;
}

/**
 * Who is in the cluster and who holds what, as read from the stream. It only says when to try for a lease: the
 * compare-and-set decides, so a wrong view costs time and nothing else.
 */
export class Roster {
  readonly changed = new Signal();
  /** The nodes that fell silent without leaving, until one of the same name joins. `time` is the stream's. */
  lost: (Beat & { time: number })[] = [];
  private readonly members = new Map<string, Present>();
  private readonly leases = new Map<string, Lease>();
  /** Time that has passed while the stream moved. An outage of NATS does not count against anybody's lease. */
  private elapsed = 0;
  private lastTime = Infinity;
  private lastOwn = performance.now();

  /** @param atFounding How many partitions there were. */
  constructor(
    private readonly self: Pick<Beat, 'node' | 'lease'>,
    private readonly atFounding: () => number,
  ) {}

  get partitions(): number {
    return this.steward?.record.partitions ?? this.atFounding();
  }

  /** In the order of their ids. */
  get live(): Present[] {
    return [...this.members.values()].sort((a, b) => (a.node < b.node ? -1 : 1));
  }

  /** How long ago this node sent the last of its beats that it has read. */
  get age(): number {
    return performance.now() - this.lastOwn;
  }

  /** False while this node is reading the past, in which the others may seem to be dead. */
  get isCurrent(): boolean {
    return performance.now() - (this.members.get(this.self.node)?.sent ?? -Infinity) < this.self.lease / 2;
  }

  /** By the number of the partition. */
  get holders(): (string | undefined)[] {
    return Array.from({ length: this.partitions }, (_, number) => this.holderOf(subjectOf(number)));
  }

  /** By the number of the shard. */
  get shardHolders(): (string | undefined)[] {
    return SHARDS.map((number) => this.holderOf(subjectOfShard(number)));
  }

  /** Those that may be given partitions and shards. Empty while this node's view is not good enough to act on. */
  get candidates(): string[] {
    const ready = this.live.flatMap(({ node, state }) => (state === 'ready' && !this.isSilent(node) ? node : []));
    return this.isCurrent && ready.includes(this.self.node) ? ready : [];
  }

  /** It has read the stream for long enough to have heard each node beat. */
  get knowsAll(): boolean {
    return this.elapsed >= 1.5 * beatInterval(this.self.lease);
  }

  get steward(): Lease<StewardRecord> | undefined {
    return this.leases.get(STEWARD) as Lease<StewardRecord> | undefined;
  }

  /** Not by its lease alone, which after an outage of the whole cluster is still that of a steward that died with it. */
  get isServed(): boolean {
    const { steward } = this;
    return (
      !!this.holderOf(STEWARD) && !!steward?.record.serves && this.lastTime - steward.time < steward.record.lease / 2
    );
  }

  /** The node that has been there longest stands for steward. A steward that let its lease end does so only if it is alone. */
  get successor(): string | undefined {
    const candidates = this.live.filter(({ state }) => state !== 'leaving');
    const others = candidates.filter(({ node }) => node !== this.steward?.record.holder);
    return (others.length ? others : candidates).sort((a, b) => a.joined - b.joined)[0]?.node;
  }

  partition(number: number): Lease<PartitionRecord> | undefined {
    return this.leases.get(subjectOf(number)) as Lease<PartitionRecord> | undefined;
  }

  shard(number: number): Lease<ShardRecord> | undefined {
    return this.leases.get(subjectOfShard(number)) as Lease<ShardRecord> | undefined;
  }

  /** The holder of the steward's lease or a shard's, once it takes calls. */
  serverOf(subject: string): string | undefined {
    return (this.leases.get(subject)?.record as StoreRecord | undefined)?.serves ? this.holderOf(subject) : undefined;
  }

  has(node: string): boolean {
    return this.members.has(node);
  }

  /** The node whose lease it is, unless that has ended. The steward renews its own; any other lasts while its node beats. */
  holderOf(subject: string): string | undefined {
    const lease = this.leases.get(subject);
    if (!lease?.record.holder) return undefined;
    const { holder } = lease.record;
    const lasts = this.elapsed - lease.heard <= lease.record.lease || (subject !== STEWARD && this.has(holder));
    return lasts ? holder : undefined;
  }

  /** Whether this node may load a partition or a shard. Its holder may still have half a lease, which is a head start. */
  isOpen(subject: string): boolean {
    const holder = this.holderOf(subject) ?? this.self.node;
    return holder === this.self.node || this.isSilent(holder);
  }

  /** Resolves when no other node holds it. False if its holder is heard again first, or the signal aborts. */
  async free(subject: string, signal: AbortSignal): Promise<boolean> {
    const isFree = (): boolean => (this.holderOf(subject) ?? this.self.node) === this.self.node;
    return (await until(this.changed, () => isFree() || !this.isOpen(subject), signal)) && isFree();
  }

  /** Also for an entry that was read out of turn. Its lease then counts from when its turn comes. */
  note({ subject, position, time, head }: Entry): void {
    if (position >= (this.leases.get(subject)?.position ?? 0))
      this.leases.set(subject, { position, time, record: head as LeaseRecord, heard: this.elapsed });
  }

  take(entry: Entry): void {
    const { subject, time } = entry;
    const steward = this.holderOf(STEWARD);
    let hasChanged = subject === BEAT;
    this.elapsed += Math.min(Math.max(0, time - this.lastTime), 2 * beatInterval(this.self.lease));
    this.lastTime = time;
    if (subject === BEAT) {
      const beat = entry.head as Beat;
      if (beat.node === this.self.node) this.lastOwn = beat.sent;
      if (!this.has(beat.node)) this.lost = this.lost.filter(({ name }) => name !== beat.name);
      this.members.set(beat.node, { ...beat, heard: this.elapsed });
    } else if (subject === STEWARD || isPartition(subject) || isShard(subject)) {
      const before = this.leases.get(subject)?.record as StewardRecord | undefined;
      this.note(entry);
      const { holder, serves } = entry.head as StewardRecord;
      hasChanged = holder !== before?.holder || serves !== before.serves;
    }
    for (const present of this.members.values()) {
      if (present.state !== 'gone' && this.elapsed - present.heard <= present.lease) continue;
      this.drop(present, time);
      hasChanged = true;
    }
    if (hasChanged || steward !== this.holderOf(STEWARD)) this.changed.emit();
  }

  private isSilent(node: string): boolean {
    const present = this.members.get(node);
    return present !== undefined && this.elapsed - present.heard > present.lease / 2;
  }

  private drop(present: Present, time: number): void {
    this.members.delete(present.node);
    // All at once, whenever each was last written, so that they are shared out by one plan.
    for (const [subject, lease] of this.leases)
      if (subject !== STEWARD && lease.record.holder === present.node)
        this.leases.set(subject, { ...lease, heard: -Infinity });
    const isBack = this.live.some(
      ({ name, joined }) => name === present.name && joined > present.joined + present.lease,
    );
    if (present.state !== 'gone' && !isBack) this.lost = [...this.lost, { ...present, time }].slice(-MOST_LOST);
  }
}
