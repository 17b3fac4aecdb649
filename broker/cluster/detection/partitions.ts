import { systemClock, type Disposable } from '../../../sdk/internal.ts';
import type { Detecting } from '../../kernel/services/cluster-node.ts';
import { HeldLease } from '../lease.ts';
import type { Member } from '../member.ts';
import type { Blob } from '../nats/blobs.ts';
import { CLUSTER_FORMAT, startOf, subjectOf, type PartitionRecord, type Place } from '../records.ts';
import type { Shipping } from '../packing.ts';
import { sum } from '../sum.ts';
import { sharedAbort } from '../until.ts';
import { Definitions } from './definitions.ts';
import { Group, type GroupDependencies } from './group.ts';
import { Holding } from './holding.ts';
import { planPartitions } from './plan.ts';
import { addCounters, withoutRepeatedCounts, type LiveShares } from './shares.ts';
import { readShares, writeShares } from './states.ts';

/** Snapshots are this many leases apart, which bounds what a takeover replays. */
const LEASES_PER_SNAPSHOT = 3;
/** A large state is saved less often, so that saving takes no more than this part of one node's time in the whole cluster. */
const SNAPSHOT_SHARE = 0.1;
const MAX_KEYS_AT_ONCE = 20_000;
/** In milliseconds. Deadlines that are closer together share a tick. */
const SHORTEST_TICK = 100;

/** Where a snapshot is taken, and the definitions that held there. */
type Where = Place & { definitions: Blob };

const numbersOf = (holdings: readonly Holding[]): number[] => holdings.map(({ number }) => number);
const isClaimed = ({ holdings }: Group): boolean => holdings.some(({ lease }) => lease.isClaimed);

/** The partitions that this node holds: it claims, saves and gives them up, as the roster changes. */
export class Partitions {
  private readonly groups = new Set<Group>();
  /** What the groups that are gone have counted here, so that a count does not fall when partitions move. */
  private readonly counted = new Map<string, Detecting>();
  private readonly ending = sharedAbort();
  private readonly listening: Disposable;
  /** The partitions of each change that is under way. One may begin before the last has ended, as a merge does after a claim. */
  private readonly changing = new Set<number[]>();
  private readonly work = new Set<Promise<void>>();
  private nextSnapshot = 0;
  private isSaving = false;
  private isClosing = false;
  private tick: { at: number; timer: Disposable } | undefined;

  constructor(
    private readonly member: Member,
    private readonly dependencies: GroupDependencies,
    private readonly shipper: Shipping,
  ) {
    this.listening = member.roster.changed.listen(() => this.review());
  }

  /** Without those that are only loaded, in case their silent holder does not come back. */
  get held(): Group[] {
    return [...this.groups].filter(isClaimed);
  }

  detecting(): Detecting[] {
    return [...this.counted.values(), ...this.held.flatMap((group) => group.detecting())];
  }

  /** Saves all, so that whoever comes next has nothing to replay. */
  async close(signal: AbortSignal): Promise<void> {
    this.isClosing = true;
    this.listening.dispose();
    const giveUp = (): void => this.ending.abort();
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp);
    const changes = { holder: null };
    const handOver = async (group: Group): Promise<void> => {
      const canSave = !group.isWaiting && !signal.aborted;
      const shares = canSave ? await this.dissolve(group) : this.remove(group);
      if (shares) await this.snapshot(this.whereIs(group), group.holdings, shares, changes);
      else await Promise.all(group.holdings.map((holding) => holding.commit(changes)));
    };
    await this.settled();
    for (const group of [...this.groups]) this.start(handOver(group));
    this.tick?.timer.dispose();
    await this.settled();
    giveUp();
  }

  private async settled(): Promise<void> {
    while (this.work.size) await Promise.all(this.work);
  }

  private review(): void {
    const { roster, id } = this.member;
    const held = new Set<number>();
    for (const { number, lease } of [...this.groups].flatMap(({ holdings }) => holdings)) {
      const latest = roster.partition(number);
      if (latest && latest.position > lease.position && latest.record.holder !== id) lease.isOver = true;
      if (!lease.isOver) held.add(number);
    }
    const { holders, candidates } = roster;
    const plan = candidates.length ? planPartitions(holders, candidates) : undefined;
    for (const group of [...this.groups]) {
      const leaving = group.holdings.filter(({ number, lease }) => lease.isOver || (plan && plan[number] !== id));
      if (leaving.length && !group.isBusy) this.change(numbersOf(group.holdings), this.release(group, leaving));
    }
    const isFree = (number: number): boolean =>
      roster.isOpen(subjectOf(number)) && !held.has(number) && ![...this.changing].flat().includes(number);
    const wanted = plan?.flatMap((node, number) => (node === id && isFree(number) ? number : [])) ?? [];
    if (wanted.length) this.change(wanted, this.claim(wanted));
    if (!this.isSaving && performance.now() >= this.nextSnapshot) this.start(this.saveAll());
  }

  private async claim(numbers: number[]): Promise<void> {
    const { stream, roster, id, lease: length } = this.member;
    const { signal } = this.ending;
    const holdings = numbers.map((number) => {
      const [subject, last] = [subjectOf(number), roster.partition(number)];
      const { through = 0, snapshot } = last?.record ?? {};
      const record: PartitionRecord = { holder: id, lease: length, through, snapshot };
      const lease = new HeldLease(stream, subject, last?.position ?? 0, record, signal, roster.free(subject, signal));
      lease.claimed.catch((error: unknown) => this.isClosing || this.member.fail(error));
      return new Holding(number, lease, this.shipper);
    });
    const placeOf = ({ lease }: Holding): number => lease.record.snapshot?.position ?? 0;
    for (const position of new Set(holdings.map(placeOf)))
      await this.load(holdings.filter((holding) => placeOf(holding) === position));
  }

  /** Their snapshots are all from one place. */
  private async load(holdings: Holding[]): Promise<void> {
    const { blobs, charter } = this.member;
    const { signal } = this.ending;
    const snapshots = holdings.flatMap(({ lease }) => lease.record.snapshot ?? []);
    const [first] = snapshots;
    const [definitions, ...shares] = await Promise.all([
      first ? Definitions.load(blobs, first.definitions, signal) : new Definitions(),
      ...snapshots.map(({ state }) => readShares(blobs, state, this.dependencies.unpacker.origin, signal)),
    ]);
    const { position, time, sequence, floor } = first ?? startOf(charter);
    const counted = shares.map((own, index): LiveShares => {
      const repeats = (id: string): boolean =>
        !snapshots[index]!.format && holdings[index]!.number !== (definitions.placements.get(id)?.home ?? 0);
      return own.map(([id, share]) => [id, repeats(id) ? withoutRepeatedCounts(share) : share]);
    });
    await this.add(holdings, { definitions, place: { position, time, sequence, floor } }, counted);
  }

  private async release(group: Group, leaving: Holding[]): Promise<void> {
    const shares = await this.dissolve(group);
    const staying = group.holdings.filter((holding) => !leaving.includes(holding));
    const given = leaving.filter(({ lease }) => !lease.isOver);
    const kept = staying.map(({ number }) => shares.get(number)!);
    await Promise.all([
      given.length && this.snapshot(this.whereIs(group), given, shares, { holder: null }),
      staying.length && this.add(staying, group, kept),
    ]);
  }

  /** A group that has caught up with another becomes one with it. */
  private merge(group: Group): void {
    const canMerge = (each: Group): boolean =>
      !each.isBusy && each.holdings.every(({ lease }) => lease.isClaimed && !lease.isOver);
    const other = this.held.find((each) => each !== group && each.place.position === group.place.position);
    if (!other || !canMerge(other) || !canMerge(group) || this.isClosing) return;
    const holdings = [...group.holdings, ...other.holdings];
    const merging = Promise.all([this.dissolve(group), this.dissolve(other)]).then((both) =>
      this.add(
        holdings,
        other,
        both.flatMap((shares) => [...shares.values()]),
      ),
    );
    this.change(numbersOf(holdings), merging);
  }

  private async add(
    holdings: Holding[],
    { definitions, place }: Pick<Group, 'definitions' | 'place'>,
    shares: LiveShares[],
  ): Promise<void> {
    const group = new Group(this.dependencies, holdings, definitions, place);
    this.groups.add(group);
    await group.hold(() => group.load(shares));
    group
      .run(() => {
        this.arm(group);
        if (this.groups.size > 1) this.merge(group);
      })
      .catch((error: unknown) => this.groups.has(group) && this.member.fail(error));
  }

  /** Ends a group that is not busy, and gives its state. */
  private dissolve(group: Group): Promise<Map<number, LiveShares>> {
    return group.hold(() => group.save().finally(() => this.remove(group)));
  }

  private remove(group: Group): undefined {
    this.groups.delete(group);
    for (const id of this.counted.keys()) if (!group.definitions.placements.has(id)) this.counted.delete(id);
    for (const { stored, counters } of isClaimed(group) ? group.detecting() : []) {
      const both = [counters ?? [], this.counted.get(stored.id)?.counters ?? []].flat();
      if (both.length) this.counted.set(stored.id, { stored, counters: addCounters(both) });
    }
    group.dispose();
  }

  private async saveAll(): Promise<void> {
    const began = performance.now();
    const save = async (group: Group): Promise<void> => {
      const [where, shares] = await Promise.all([this.whereIs(group), group.hold(() => group.save())]);
      await this.snapshot(where, group.holdings, shares, {});
    };
    this.isSaving = true;
    await Promise.all(this.held.filter(({ isBusy }) => !isBusy).map(save)).finally(() => (this.isSaving = false));
    const now = performance.now();
    const { lease, roster } = this.member;
    const share = SNAPSHOT_SHARE / Math.max(1, roster.live.length);
    this.nextSnapshot = now + Math.max(LEASES_PER_SNAPSHOT * lease, (now - began) / share);
  }

  private async whereIs({ place, definitions }: Group): Promise<Where> {
    return { ...place, definitions: await definitions.save(this.member.blobs, this.ending.signal) };
  }

  private async snapshot(
    where: Where | Promise<Where>,
    holdings: readonly Holding[],
    shares: Map<number, LiveShares>,
    changes: Partial<PartitionRecord>,
  ): Promise<void> {
    const { blobs } = this.member;
    const { signal } = this.ending;
    const place = await where;
    const write = async (holding: Holding): Promise<void> => {
      const state = await writeShares(blobs, 'blobs', shares.get(holding.number)!, signal);
      // One that was begun earlier may end later.
      const isNewer = place.position >= (holding.lease.record.snapshot?.position ?? 0);
      await holding.commit({ ...changes, ...(isNewer && { snapshot: { ...place, state, format: CLUSTER_FORMAT } }) });
    };
    const keys = sum([...shares.values()].flat().map(([, share]) => share.keys.length));
    // Large ones go one at a time, so that only one is in memory as text.
    if (keys > MAX_KEYS_AT_ONCE) for (const holding of holdings) await write(holding);
    else await Promise.all(holdings.map(write));
  }

  /** Only the stream moves the clock, so a deadline that falls between two entries asks for another. */
  private arm({ engine, place }: Group): void {
    if (place.position < this.member.tail.position || engine.nextWake >= (this.tick?.at ?? Infinity)) return;
    this.tick?.timer.dispose();
    const timer = systemClock.after(Math.max(SHORTEST_TICK, engine.nextWake - engine.now), () => {
      const { at } = this.tick!;
      this.tick = undefined;
      if (this.member.tail.time < at) this.member.beat();
    });
    this.tick = { at: engine.nextWake, timer };
  }

  private change(numbers: number[], work: Promise<void>): void {
    this.changing.add(numbers);
    this.start(work.finally(() => this.changing.delete(numbers)));
  }

  private start(work: Promise<void>): void {
    const done = work
      .catch((error: unknown) => void (this.isClosing || this.member.fail(error)))
      .then(() => void this.work.delete(done));
    this.work.add(done);
  }
}
