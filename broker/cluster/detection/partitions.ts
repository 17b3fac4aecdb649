import { systemClock, type Disposable } from '../../sdk/index.ts';
import { HeldLease } from '../lease.ts';
import type { Member } from '../member.ts';
import { readFrame, writeFrame } from '../nats/frame.ts';
import { startOf, subjectOf, type PartitionRecord } from '../records.ts';
import { sharedAbort } from '../until.ts';
import { Definitions } from './definitions.ts';
import { Group, type GroupSurroundings } from './group.ts';
import { Holding } from './holding.ts';
import { planPartitions } from './plan.ts';
import { reviveShares, storeShares, type LiveShares, type Shares } from './shares.ts';

/** Snapshots are this many leases apart, which bounds what a takeover replays. */
const LEASES_PER_SNAPSHOT = 2;
/** A large state is saved less often, so that saving takes no more than this part of the time. */
const SNAPSHOT_SHARE = 0.05;
/** In milliseconds. Deadlines that are closer together share a tick. */
const SHORTEST_TICK = 20;

/** The partitions that this node holds: it claims, saves and gives them up, as the roster changes. */
export class Partitions {
  readonly groups = new Set<Group>();
  private readonly ending = sharedAbort();
  private readonly listening: Disposable;
  /** Those that are being claimed or given up. */
  private readonly changing = new Set<number>();
  private readonly work = new Set<Promise<void>>();
  private nextSnapshot = 0;
  private isSaving = false;
  private isClosing = false;
  private tick: { at: number; timer: Disposable } | undefined;

  constructor(
    private readonly member: Member,
    private readonly around: GroupSurroundings,
  ) {
    this.listening = member.roster.changed.listen(() => this.review());
  }

  /** Saves all, so that whoever comes next has nothing to replay. With `keep`, that is this node again. */
  async close(keep: boolean, signal: AbortSignal): Promise<void> {
    this.isClosing = true;
    this.listening.dispose();
    const giveUp = (): void => this.ending.abort();
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp);
    const changes = keep ? {} : { holder: null };
    for (const group of this.groups) {
      if (group.isWaiting || signal.aborted) for (const holding of group.holdings) this.start(holding.commit(changes));
      else this.start(this.snapshot(group, group.holdings, group.save(), changes));
      this.remove(group);
    }
    this.tick?.timer.dispose();
    while (this.work.size) await Promise.all(this.work);
    giveUp();
  }

  private review(): void {
    const { roster, id, charter } = this.member;
    const held = new Set<number>();
    for (const { number, lease } of [...this.groups].flatMap(({ holdings }) => holdings)) {
      const latest = roster.partition(number);
      if (latest && latest.position > lease.position && latest.record.holder !== id) lease.isOver = true;
      if (!lease.isOver) held.add(number);
    }
    const holders = Array.from({ length: charter.partitions }, (_, number) => roster.holderOf(subjectOf(number)));
    const ready = roster.live.flatMap(({ node, state }) => (state === 'ready' ? node : []));
    const plan = roster.isCurrent && ready.includes(id) ? planPartitions(holders, ready) : undefined;
    for (const group of [...this.groups]) {
      const leaving = group.holdings.filter(({ number, lease }) => lease.isOver || (plan && plan[number] !== id));
      if (leaving.length && !group.isWaiting) this.release(group, leaving);
    }
    const isFree = (number: number): boolean =>
      (holders[number] ?? id) === id && !held.has(number) && !this.changing.has(number);
    const wanted = plan?.flatMap((node, number) => (node === id && isFree(number) ? number : [])) ?? [];
    if (wanted.length) this.change(wanted, this.claim(wanted));
    if (!this.isSaving && performance.now() >= this.nextSnapshot) this.start(this.saveAll());
  }

  private async claim(numbers: number[]): Promise<void> {
    const { stream, roster, id, lease: length } = this.member;
    const claimed = await Promise.all(
      numbers.map(async (number) => {
        const last = roster.partition(number);
        const { through = 0, snapshot } = last?.record ?? {};
        const record: PartitionRecord = { holder: id, lease: length, through, snapshot };
        const lease = await HeldLease.claim(stream, subjectOf(number), last?.position ?? 0, record, this.ending.signal);
        return lease ? [new Holding(number, lease)] : [];
      }),
    );
    const placeOf = ({ lease }: Holding): number => lease.record.snapshot?.position ?? 0;
    const holdings = claimed.flat();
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
      ...snapshots.map(async ({ state }) =>
        reviveShares(readFrame<Shares>(await blobs.get(state, signal)).head, this.around.unpacker.origin),
      ),
    ]);
    const { position, time, sequence } = first ?? startOf(charter);
    if (!this.isClosing) this.add(holdings, { definitions, place: { position, time, sequence } }, shares);
  }

  private release(group: Group, leaving: Holding[]): void {
    const shares = group.save();
    const staying = group.holdings.filter((holding) => !leaving.includes(holding));
    const given = leaving.filter(({ lease }) => !lease.isOver);
    const numbers = given.map(({ number }) => number);
    if (given.length) this.change(numbers, this.snapshot(group, given, shares, { holder: null }));
    this.remove(group);
    const kept = staying.map(({ number }) => shares.get(number)!);
    if (staying.length) this.add(staying, group, kept);
  }

  /** A group that has caught up with another becomes one with it. */
  private merge(group: Group): void {
    const canMerge = (each: Group): boolean => !each.isWaiting && each.holdings.every(({ lease }) => !lease.isOver);
    const other = [...this.groups].find((each) => each !== group && each.place.position === group.place.position);
    if (!other || !canMerge(other) || !canMerge(group)) return;
    const shares = [...group.save().values(), ...other.save().values()];
    this.remove(group);
    this.remove(other);
    this.add([...group.holdings, ...other.holdings], other, shares);
  }

  private add(
    holdings: Holding[],
    { definitions, place }: Pick<Group, 'definitions' | 'place'>,
    shares: LiveShares[],
  ): void {
    const group = new Group(this.around, holdings, definitions, place, shares);
    this.groups.add(group);
    group
      .run(() => {
        this.arm(group);
        if (this.groups.size > 1) this.merge(group);
      })
      .catch((error: unknown) => this.groups.has(group) && this.member.fail(error));
  }

  private remove(group: Group): void {
    this.groups.delete(group);
    group.dispose();
  }

  private async saveAll(): Promise<void> {
    const began = performance.now();
    const groups = [...this.groups].filter(({ isWaiting }) => !isWaiting);
    const saving = groups.map((group) => this.snapshot(group, group.holdings, group.save(), {}));
    const pause = Math.max(LEASES_PER_SNAPSHOT * this.member.lease, (performance.now() - began) / SNAPSHOT_SHARE);
    this.isSaving = true;
    await Promise.all(saving).finally(() => (this.isSaving = false));
    this.nextSnapshot = performance.now() + pause;
  }

  /** It has read all that it needs of the group when it returns. */
  private async snapshot(
    { place, definitions }: Group,
    holdings: readonly Holding[],
    shares: Map<number, LiveShares>,
    changes: Partial<PartitionRecord>,
  ): Promise<void> {
    const { blobs } = this.member;
    const { signal } = this.ending;
    const saved = definitions.save(blobs, signal);
    const save = async (holding: Holding): Promise<void> => {
      const frame = writeFrame(storeShares(shares.get(holding.number)!));
      const [state, definitions] = await Promise.all([blobs.put('snapshot', [frame], signal), saved]);
      // One that was begun earlier may end later.
      const isNewer = place.position >= (holding.lease.record.snapshot?.position ?? 0);
      await holding.commit({ ...changes, ...(isNewer && { snapshot: { ...place, state, definitions } }) });
    };
    await Promise.all(holdings.map(save));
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
    for (const number of numbers) this.changing.add(number);
    this.start(work.finally(() => numbers.forEach((number) => this.changing.delete(number))));
  }

  private start(work: Promise<void>): void {
    const done = work
      .catch((error: unknown) => void (this.isClosing || this.member.fail(error)))
      .then(() => void this.work.delete(done));
    this.work.add(done);
  }
}
