import type {
  Consumer,
  Delivery,
  Disposable,
  Expression,
  Interest,
  Queue,
  TocsinEvent,
} from '../../../sdk/internal.ts';
import type { Connection } from '../../../sdk/node/internal.ts';
import type { MessageWriter } from './message.ts';
import type { Outlet } from './outlet.ts';
import { ownTestOf } from './request.ts';

/** Where the events of all a connection's direct feeds wait together while it is busy. Most never need the queue. */
export class Overflow implements Consumer, Disposable {
  /** By a number that is never used again. */
  private readonly outlets = new Map<number, Outlet>();
  private lastNumber = 0;
  private queue: Queue | undefined;

  constructor(
    readonly connection: Connection,
    private readonly openQueue: (consumer: Consumer) => Queue,
  ) {}

  /** Whether an event has to wait. */
  get isNeeded(): boolean {
    return Boolean(this.queue?.size) || this.connection.isBusy;
  }

  join(outlet: Outlet): number {
    this.outlets.set(++this.lastNumber, outlet);
    return this.lastNumber;
  }

  leave(number: number): void {
    this.outlets.delete(number);
  }

  add(number: number, event: TocsinEvent, lines: string): void {
    (this.queue ??= this.openQueue(this)).add(event, [number, lines]);
  }

  isReady(): boolean {
    return !this.connection.isBusy;
  }

  deliver(delivery: Delivery): void {
    const [number, lines] = delivery.note as [number, string];
    this.outlets.get(number)?.write(delivery.event, lines);
    delivery.acknowledge();
  }

  dispose(): void {
    this.queue?.dispose();
  }
}

/**
 * Gives an outlet a topic's events as they come. It is one object and no chain of closures because, among thousands of
 * selectors, each further object on an event's way is a miss in the processor's cache.
 */
export class DirectFeed implements Interest, Disposable {
  readonly topic: string;
  readonly condition: Expression | undefined;
  private readonly test: ((event: TocsinEvent) => boolean) | undefined;
  private readonly number: number;
  /** The outlet's, if that is all that it would add to an event. */
  private readonly opening: string | undefined;
  private readonly writer: MessageWriter;

  constructor(
    private readonly outlet: Outlet,
    private readonly overflow: Overflow,
  ) {
    const { destination, selector } = outlet.request;
    this.topic = destination.topic;
    this.condition = selector?.condition;
    this.test = ownTestOf(selector);
    this.number = overflow.join(outlet);
    this.opening = destination.hasWildcards ? undefined : outlet.opening;
    this.writer = outlet.writer;
  }

  receive(event: TocsinEvent): void {
    if (this.test?.(event) ?? true) this.offer(event, '');
  }

  offer(event: TocsinEvent, lines: string): void {
    if (this.overflow.isNeeded) this.overflow.add(this.number, event, lines);
    else if (this.opening === undefined) this.outlet.write(event, lines);
    else this.writer.write(this.overflow.connection, this.opening, lines, event);
  }

  dispose(): void {
    this.overflow.leave(this.number);
  }
}
