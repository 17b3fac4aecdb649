import {
  LimitError,
  plural,
  quote,
  type Clock,
  type Consumer,
  type Consumption,
  type Data,
  type Delivery,
  type Queue,
  type QueueOptions,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { Positions } from '../store/identity.ts';
import type { Store } from '../store/store.ts';
import { Backlog, PAGE, WHOLE } from './backlog.ts';
import type { Item, Lane } from './lane.ts';
import { SPILL_PREFIX, type Spill } from './spill.ts';

/** How many waiting events that no selector wants are passed over, at most, in search of one that is wanted. */
const MAX_PASSED_OVER = 1000;

interface Seat {
  readonly consumer: Consumer;
  readonly held: Set<Handout>;
}

export class Handout implements Delivery {
  readonly event: TocsinEvent;
  readonly note: Data | undefined;
  readonly position: number;
  readonly attempt: number;

  constructor(
    private readonly queue: EventQueue,
    readonly seat: Seat,
    readonly lane: Lane,
    readonly item: Item,
  ) {
    ({ event: this.event, note: this.note, position: this.position } = item);
    this.attempt = ++item.deliveries;
  }

  acknowledge(count: Finished = 'acknowledged'): void {
    this.queue.finish(this, count);
  }

  release(blameless = false): void {
    this.queue.takeBack(this, blameless);
    this.queue.dispatch();
  }

  /** Puts back one that never reached its consumer, as if it had not been handed out. It does not wake the queue. */
  withdraw(): void {
    if (!this.seat.held.has(this)) return;
    if (--this.item.deliveries) this.queue.counts.redelivered--;
    this.queue.takeBack(this, true);
  }
}

export interface QueueDependencies {
  store: Store;
  positions: Positions;
  clock: Clock;
  spill: Spill;
  /** Empty outside a cluster's shards. */
  shard: string;
  /** Told when it is destroyed, or closed with nothing in it that could outlive that. */
  gone(queue: EventQueue): void;
}

type Finished = NonNullable<Parameters<Delivery['acknowledge']>[0]>;

export const queueIsFull = (name: string, size: number): LimitError =>
  new LimitError(`The queue ${quote(name)} is full, with ${plural(size, 'event')}. Consume or purge some.`);

export const DURABLE_PREFIX = 'queue/';
export const keyOf = (kind: string, name: string): string => JSON.stringify([kind, name]);

/** The one queue behind point-to-point queues, clients' sessions and pull subscriptions. */
export class EventQueue implements Queue {
  readonly counts = { added: 0, acknowledged: 0, redelivered: 0, expired: 0, dropped: 0, deadLettered: 0 };
  readonly backlog: Backlog;
  /** False while no service has it open. */
  open = false;
  onClose: (() => void) | undefined;
  private seats: Seat[] = [];
  private turn = 0;
  private dispatching = false;
  private again = false;

  constructor(
    public options: QueueOptions,
    private readonly dependencies: QueueDependencies,
  ) {
    const { kind, name, durable } = options;
    this.backlog = new Backlog(
      `${durable ? DURABLE_PREFIX : SPILL_PREFIX + dependencies.shard}${keyOf(kind, name)}/`,
      durable ? dependencies.store : dependencies.spill.store,
      dependencies.positions,
      durable ? undefined : dependencies.spill,
      () => this.dispatch(),
    );
  }

  get size(): number {
    return this.backlog.count;
  }

  get consumers(): number {
    return this.seats.filter(({ consumer }) => !consumer.isAway?.()).length;
  }

  get held(): number {
    return this.seats.reduce((sum, { held }) => sum + held.size, 0);
  }

  /** The first of those that consumers hold. */
  heldEvents(limit: number): TocsinEvent[] {
    const all = this.seats.flatMap(({ held }) => [...held]).sort((a, b) => a.position - b.position);
    return all.slice(0, limit).map(({ event }) => event);
  }

  openWith(options: QueueOptions): this {
    this.options = options;
    this.open = true;
    // Its oldest must be at hand to be dropped.
    this.backlog.page = options.durable && options.whenFull === 'drop-oldest' ? WHOLE : PAGE;
    return this;
  }

  /** @param isOwed Its sender was acknowledged elsewhere, so a queue that refuses takes it even if it is full. */
  add(event: TocsinEvent, note?: Data, isOwed = false): boolean {
    const { options, backlog } = this;
    if (!this.open) return false;
    const lane = backlog.lane(options.ignorePriority ? 0 : event.priority);
    if (options.spills && (lane.spilled || this.isFull(event.size))) {
      if (lane.spilled || !this.dropExpendable(event.size)) return this.spill(lane, event, note);
    } else if (!(isOwed && options.whenFull === 'refuse') && !this.makeRoom(event)) return false;
    // With nobody to take it, an event that goes to the disk anyway need not stay in memory.
    // A shard changes hands with no restart, and so with no excuse to lose anything.
    const isKept = event.qos > 0 || this.dependencies.shard !== '';
    const spills = options.durable && (backlog.wouldSpill(lane) || (isKept && !this.seats.length));
    const stored = spills || (options.durable && isKept);
    if (stored && event.qos === 0 && this.dependencies.store.failure) return this.turnAway();
    this.counts.added++;
    backlog.add(lane, event, note, spills ? 'disk' : stored ? 'both' : 'memory');
    if (!stored) this.dispatch();
    if (lane.last?.event === event) event.keep();
    return stored;
  }

  refuseIfFull(length: number, count = 1): void {
    if (this.options.whenFull !== 'refuse' || !this.isFull(length, count)) return;
    this.turnAway();
    throw queueIsFull(this.options.name, this.size);
  }

  consume(consumer: Consumer): Consumption {
    const seat = { consumer, held: new Set<Handout>() };
    this.seats = [...this.seats, seat];
    return { wake: () => this.dispatch(), dispose: () => this.unseat(seat) };
  }

  async settled(): Promise<void> {
    const { backlog } = this;
    // While the disk is full, what is on it already can still be taken.
    if (this.options.durable || backlog.spilled.count) await backlog.store.saved().catch(() => undefined);
    for (const lane of backlog.lanes) {
      if (backlog.store.failure) return;
      await lane.work;
      backlog.refill(lane);
      await lane.work;
    }
  }

  dispatch(): void {
    if (this.dispatching) return void (this.again = true);
    this.dispatching = true;
    try {
      do {
        this.again = false;
        if (this.backlog.page === WHOLE) this.dropOldest(0, 0);
        for (const lane of this.backlog.lanes) if (!this.seats.length || !this.serve(lane)) break;
      } while (this.again);
    } finally {
      this.dispatching = false;
    }
  }

  finish(handout: Handout, count: Finished): void {
    if (!handout.seat.held.delete(handout)) return;
    this.counts[count]++;
    this.backlog.discard(handout.lane, handout.item);
  }

  takeBack(handout: Handout, blameless: boolean): void {
    const { seat, lane, item } = handout;
    if (!seat.held.delete(handout)) return;
    const { deadLetter } = this.options;
    if (blameless || !deadLetter || ++item.failures < deadLetter.after) return lane.insert(item);
    // In one turn, so that a crash finds it in exactly one of the two queues.
    this.backlog.discard(lane, item);
    this.counts.deadLettered++;
    deadLetter.take(item.event, `It was delivered ${plural(item.deliveries, 'time')} and never acknowledged.`);
  }

  /** Removes what has expired while it waited. */
  sweep(now: number): void {
    for (const lane of this.backlog.lanes) {
      for (const item of lane.items()) if (item.event.expires <= now) this.drop(lane, item, 'expired');
      this.backlog.expireSpilled(lane, now, (count) => (this.counts.expired += count));
    }
  }

  /** Removes all that it holds, and gives how many that was. What is out with a consumer will not come again. */
  purge(): number {
    const { size } = this;
    for (const { held } of this.seats) held.clear();
    this.backlog.clear();
    return size;
  }

  destroy(): void {
    this.purge();
    this.dispose();
  }

  dispose(): void {
    this.open = false;
    this.onClose?.();
    this.onClose = undefined;
    const { seats } = this;
    this.seats = [];
    for (const { held } of seats) for (const handout of [...held].reverse()) this.takeBack(handout, true);
    if (!this.options.durable) this.backlog.clear();
    if (!this.size) this.dependencies.gone(this);
  }

  private unseat(seat: Seat): void {
    this.seats = this.seats.filter((each) => each !== seat);
    // The newest first, so that each goes back at the very front.
    for (const handout of [...seat.held].reverse()) this.takeBack(handout, true);
    this.dispatch();
  }

  private drop(lane: Lane, item: Item, why: 'expired' | 'dropped'): void {
    lane.remove(item);
    this.backlog.discard(lane, item);
    this.counts[why]++;
    if (why === 'dropped') this.options.dropped?.();
  }

  /** What a queue that is not durable has on disk counts against the spill's bounds, and not its own. */
  isFull(length: number, count = 1): boolean {
    const { backlog, options } = this;
    if (!options.durable) {
      count -= backlog.spilled.count;
      length -= backlog.spilled.bytes;
    }
    return backlog.count + count > options.maxEvents || backlog.bytes + length > options.maxBytes;
  }

  private makeRoom({ size: length }: TocsinEvent): boolean {
    const { whenFull, maxBytes, durable } = this.options;
    if (!this.isFull(length)) return true;
    this.refuseIfFull(length);
    // While the disk refuses writes, each event that took another's place would add two to those that wait for it.
    const mayDrop = whenFull === 'drop-oldest' && length <= maxBytes && !(durable && this.dependencies.store.failure);
    return (mayDrop && this.dropOldest(length, 1)) || this.turnAway();
  }

  /** Makes room for so much more. False if consumers hold too much for that. */
  private dropOldest(length: number, count: number): boolean {
    while (this.isFull(length, count)) {
      const lane = this.backlog.lanes.findLast(({ first, spilled }) => first ?? spilled);
      if (!lane) return false;
      if (!lane.first) {
        // They are from before a restart, and are dropped as soon as they have been read.
        this.backlog.refill(lane);
        break;
      }
      this.drop(lane, lane.first, 'dropped');
    }
    return true;
  }

  /** Makes room in memory, for as long as the oldest of a priority is not worth the disk. False if that is not enough. */
  private dropExpendable(length: number): boolean {
    const { backlog, options } = this;
    while (this.isFull(length)) {
      const lane = backlog.lanes.findLast(({ first }) => first && !options.spills!(first.event, first.note));
      if (!lane || length > options.maxBytes) return false;
      this.drop(lane, lane.first!, 'dropped');
    }
    return true;
  }

  private spill(lane: Lane, event: TocsinEvent, note: Data | undefined): boolean {
    const { backlog, options, dependencies } = this;
    if (!options.spills!(event, note) || !dependencies.spill.hasRoom(backlog.spilled, event.size))
      return this.turnAway();
    this.counts.added++;
    backlog.add(lane, event, note, 'disk');
    return true;
  }

  private turnAway(): false {
    this.counts.dropped++;
    this.options.dropped?.();
    return false;
  }

  /** The next consumer in turn that has room and wants the event; null if none has room at all. */
  private seatFor(event: TocsinEvent): Seat | undefined | null {
    const { seats } = this;
    let anyReady = false;
    for (let i = 0; i < seats.length; i++) {
      const seat = seats[(this.turn + i) % seats.length]!;
      if (!seat.consumer.isReady()) continue;
      anyReady = true;
      if (seat.consumer.wants?.(event) === false) continue;
      this.turn = (this.turn + i + 1) % seats.length;
      return seat;
    }
    return anyReady ? undefined : null;
  }

  /** False if lower priorities must wait: for a consumer to have room, or for the disk. */
  private serve(lane: Lane): boolean {
    const { backlog } = this;
    let passed: Item | undefined;
    for (let passedOver = 0, item; (item = passed ? passed.next : lane.first) && passedOver < MAX_PASSED_OVER;) {
      if (item.stored && item.position > backlog.savedThrough) return false;
      if (item.event.expires !== Infinity && item.event.expires <= this.dependencies.clock.now()) {
        this.drop(lane, item, 'expired');
        continue;
      }
      const seat = this.seatFor(item.event);
      if (seat === null) return false;
      if (seat) this.handOut(seat, lane, item);
      else [passed, passedOver] = [item, passedOver + 1];
      // A consumer may have changed the queue under us.
      if (!backlog.lanes.includes(lane) || (passed && !passed.previous && lane.first !== passed))
        return !(this.again = true);
    }
    backlog.refill(lane);
    return !lane.work;
  }

  private handOut(seat: Seat, lane: Lane, item: Item): void {
    lane.remove(item);
    const handout = new Handout(this, seat, lane, item);
    if (handout.attempt > 1) this.counts.redelivered++;
    seat.held.add(handout);
    this.backlog.refill(lane);
    seat.consumer.deliver(handout);
  }
}
