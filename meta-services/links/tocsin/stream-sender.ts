import {
  DeadLetters,
  InputError,
  TooLargeError,
  RecurringFault,
  bodyAsText,
  messageOf,
  openStore,
  type BrokerContext,
  type Consumption,
  type Counter,
  type Delivery,
  type Disposable,
  type Queue,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { MAX_PARCELS, SOURCE, type Batch, type Parcel, type Trail } from './shapes.ts';

const BATCH_BYTES = 512 * 1024;
const RETRY = 1000;
const MAX_CROSSINGS = 16;

export interface StreamOptions {
  /** Of its queue. */
  kind: string;
  name: string;
  stream: string;
  /** The names of this broker, and of the one that it stores for. */
  sender: string;
  receiver: string;
  isReachable(): boolean;
  send(batch: Batch): Promise<unknown>;
}

/**
 * Stores events for one broker, however far, until that broker has them on disk. The brokers between keep nothing, and
 * one batch is under way at a time. So when a way fails the batch simply goes again by another, and the order holds.
 */
export class StreamSender implements Disposable {
  readonly queue: Queue;
  readonly dead: DeadLetters;
  delivered = 0;
  private readonly trouble: RecurringFault;
  private readonly looped: Counter;
  private consumption: Consumption | undefined;
  private pause: Disposable | undefined;
  private held: Delivery[] = [];
  private heldBytes = 0;
  /** So many of the next go alone, since one of them had their batch refused. */
  private singles = 0;
  private isSending = false;
  private isEnded = false;

  constructor(
    private readonly context: BrokerContext,
    private readonly options: StreamOptions,
  ) {
    this.dead = new DeadLetters(context, options);
    this.queue = openStore(context, options, () => this.dead.count('Too many were waiting.'));
    const failures = context.counter('failed_batches', 'Batches of events that did not arrive at the first try');
    this.trouble = new RecurringFault(context.log, failures, `Sending to ${options.receiver}`);
    this.looped = context.counter('looped', 'Events dropped because subscriptions at two brokers feed each other');
  }

  add(event: TocsinEvent, trail: Trail | undefined): void {
    if ((trail?.crossings ?? 0) >= MAX_CROSSINGS) this.looped.add();
    else this.queue.add(event, trail);
  }

  /** Call it when the ways between brokers have changed. */
  wake(): void {
    if (this.isEnded) return;
    this.pause?.dispose();
    if (!this.options.isReachable()) return this.isSending ? undefined : this.giveBack();
    this.consumption ??= this.queue.consume({
      isReady: () => this.held.length < MAX_PARCELS && this.heldBytes < BATCH_BYTES,
      deliver: (delivery) => {
        this.heldBytes += delivery.event.size;
        if (this.held.push(delivery) === 1) queueMicrotask(() => void this.send());
      },
    });
    this.consumption.wake();
  }

  dispose(): void {
    this.isEnded = true;
    this.pause?.dispose();
    this.giveBack();
  }

  private giveBack(): void {
    const { consumption } = this;
    [this.consumption, this.held, this.heldBytes] = [undefined, [], 0];
    consumption?.dispose();
  }

  private async send(): Promise<void> {
    const { options, held } = this;
    if (this.isSending || !held.length) return;
    // Only the last can be a large one. It goes alone, so that it takes no other with it if it is refused.
    const most = held.length - Number(held.at(-1)!.event.size > BATCH_BYTES);
    const batch = held.splice(0, this.singles ? 1 : Math.max(1, most));
    for (const { event } of batch) this.heldBytes -= event.size;
    this.isSending = true;
    this.consumption?.wake();
    try {
      await options.send({ stream: options.stream, parcels: batch.map((delivery) => this.parcelOf(delivery)) });
      this.delivered += batch.length;
      this.trouble.end();
      for (const delivery of batch) delivery.acknowledge();
    } catch (error) {
      if (this.isEnded) return;
      this.trouble.report(error);
      const isRefusal = error instanceof TooLargeError || error instanceof InputError;
      if (!isRefusal || batch.length > 1) {
        if (isRefusal) this.singles = batch.length;
        this.giveBack();
        this.pause = this.context.clock.after(RETRY, () => this.wake());
        return;
      }
      this.dead.take(batch[0]!, messageOf(error));
    } finally {
      this.isSending = false;
    }
    if (this.singles) this.singles--;
    void this.send();
  }

  private parcelOf({ event, position, note }: Delivery): Parcel {
    const { ownId: id, source, sequence, arrival, ownTime: time, priority, form, native } = event;
    const trail = (note ?? undefined) as Trail | undefined;
    const carried = {
      ...{ ...event.toInit(), ...bodyAsText(event.body), id, sequence, time, priority },
      arrival: Math.floor(arrival),
      source: trail?.via ? source : `${SOURCE}${this.options.sender}/${source}`,
      // A match's notes mean something only where it was made.
      native: form === 'match' ? undefined : native,
      // JMS programs write the largest long for never, which would not arrive as a number.
      expires: event.expires <= Number.MAX_SAFE_INTEGER ? event.expires : undefined,
    };
    return { position, trail, event: carried };
  }
}
