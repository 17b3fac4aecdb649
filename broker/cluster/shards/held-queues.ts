import {
  disposable,
  systemClock,
  type Disposable,
  type QueueOptions,
  type TocsinEvent,
  type Trunk,
} from '../../../sdk/internal.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { POINT_TO_POINT } from '../../kernel/notify/point-to-point.ts';
import { keyOf, type EventQueue } from '../../kernel/notify/queue.ts';
import { Collection } from '../../kernel/store/collection.ts';
import type { QueueLetter } from '../packing.ts';
import type { Ways } from '../stream-pipeline.ts';
import { Seat, seatsAt, type SeatNote } from './seats.ts';

/** In leases. A consumer that is cut off keeps what it has for so long, since its acknowledgements may still be in the stream. */
const SEAT_KEPT_FOR = 2;

/** A shard's queues that clients anywhere fill and drain. */
export class HeldQueues {
  private readonly shared: Collection<{ options: QueueOptions; members: string[] }>;
  /** By position: the queues of the events that were acknowledged while nobody had them. Each goes when its turn comes. */
  private readonly done: Collection<QueueLetter['queue']>;
  private readonly seats = new Map<string, Seat>();
  private readonly timers = new Map<string, Disposable>();
  /** Those that were full when they were last looked at. */
  private readonly full = new Set<EventQueue>();
  private told = '';
  private isServing = false;

  constructor(
    private readonly kernel: Pick<Kernel, 'pointToPoint' | 'queues' | 'store'>,
    private readonly ways: Pick<Ways, 'crowding' | 'member'>,
    private readonly shard: number,
  ) {
    this.shared = new Collection(kernel.store, { name: 'shared-queues', noun: 'queue', max: Infinity });
    this.done = new Collection(kernel.store, { name: 'late-acknowledgements', noun: 'event', max: Infinity });
  }

  /** After the kernel's queues. */
  async load(): Promise<void> {
    const { queues, pointToPoint } = this.kernel;
    await Promise.all([this.shared.load(), this.done.load()]);
    for (const { options } of this.shared.values()) queues.open(options);
    for (const { options } of queues.all())
      if (options.kind === POINT_TO_POINT) this.watch(pointToPoint.named(options.name));
  }

  /** Takes consumers until the result is disposed. */
  serve(): Disposable {
    const accepting = this.ways.member.switchboard.accept(seatsAt(this.shard), (trunk, note) =>
      this.seat(trunk, note as SeatNote),
    );
    this.isServing = true;
    this.tell();
    return disposable(() => {
      accepting.dispose();
      for (const id of this.seats.keys()) this.unseat(id);
    });
  }

  obey(letter: QueueLetter, event: TocsinEvent): void {
    const { shared } = this;
    const key = keyOf(...letter.queue);
    if (letter.does === 'add') {
      const queue = this.find(letter.queue);
      queue?.add(event, undefined, true);
      if (queue) this.watch(queue);
    } else if (letter.does === 'unseat') this.unseat(letter.seat);
    else if (letter.does === 'join') {
      const members = [...new Set([...(shared.find(key)?.members ?? []), letter.member])];
      if (!this.find(letter.queue)?.openWith(letter.options)) this.kernel.queues.open(letter.options);
      shared.put(key, { options: letter.options, members });
    } else if (letter.does === 'leave') this.leave(key, letter);
    else this.finish(letter);
  }

  /** Tells all nodes which queues have no room, if that has changed, or with `again` if there are any. */
  tell(again = false): void {
    const { pointToPoint, queues } = this.kernel;
    if (!this.isServing) return;
    for (const queue of this.full) if (!queue.isFull(1)) this.full.delete(queue);
    const isCrowded = again ? pointToPoint.isCrowded() : this.told.endsWith('true');
    const state = `${Array.from(this.full, ({ options }) => options.name).join('\0')} ${isCrowded}`;
    if (this.told === (this.told = state) && !(again && (this.full.size || isCrowded))) return;
    const names = (): string[] =>
      queues.all().flatMap(({ options }) => (options.kind === POINT_TO_POINT ? options.name : []));
    const full = Array.from(this.full, ({ options, size }): [string, number] => [options.name, size]);
    this.ways.crowding.tell({ shard: this.shard, full, names: isCrowded ? names() : undefined });
  }

  /** To be called once a second. */
  beat(): void {
    for (const [position, queue] of this.done.entries())
      if (!this.kernel.queues.find(...queue)?.size) this.done.delete(position);
    this.tell(true);
  }

  private watch(queue: EventQueue): void {
    if (queue.options.whenFull === 'refuse' && queue.isFull(1)) this.full.add(queue);
  }

  private find([kind, name]: QueueLetter['queue']): EventQueue | undefined {
    const { pointToPoint, queues } = this.kernel;
    if (kind === POINT_TO_POINT) return pointToPoint.named(name);
    return this.shared.find(keyOf(kind, name)) && queues.find(kind, name);
  }

  private leave(key: string, { queue, member }: Extract<QueueLetter, { does: 'leave' }>): void {
    const old = this.shared.find(key);
    const members = old?.members.filter((each) => each !== member) ?? [];
    if (members.length) return this.shared.put(key, { ...old!, members });
    const gone = this.find(queue);
    if (gone) gone.counts.dropped += gone.size;
    gone?.destroy();
    this.shared.delete(key);
  }

  private finish({ queue, does, seat: id, position }: Extract<QueueLetter, { position: number }>): void {
    // After a takeover another consumer may have been given it meanwhile.
    const seat = [
      this.seats.get(id),
      ...(does === 'acknowledge' && !this.seats.get(id)?.held.has(position) ? this.seats.values() : []),
    ].find((each) => each?.held.has(position));
    const handout = seat?.held.get(position);
    seat?.held.delete(position);
    if (does !== 'acknowledge') handout?.release(does === 'release');
    else if (handout) handout.acknowledge();
    else this.done.put(String(position), queue);
  }

  private seat(trunk: Trunk, { queue: named, seat: id }: SeatNote): void {
    const queue = this.find(named);
    // The letter that opens it is still on its way, and the consumer will try again.
    if (!queue) return trunk.close();
    const isDone = (position: number): boolean => {
      if (!this.done.size || !this.done.find(String(position))) return false;
      this.done.delete(String(position));
      return true;
    };
    const seat = this.seats.get(id) ?? new Seat(queue, isDone);
    this.seats.set(id, seat);
    this.timers.get(id)?.dispose();
    seat.connect(trunk, () =>
      this.timers.set(
        id,
        systemClock.after(SEAT_KEPT_FOR * this.ways.member.lease, () => this.unseat(id)),
      ),
    );
  }

  private unseat(id: string): void {
    this.seats.get(id)?.dispose();
    this.timers.get(id)?.dispose();
    for (const known of [this.seats, this.timers]) known.delete(id);
  }
}
