import type { Consumer, Consumption, Delivery, Disposable, TocsinEvent } from '../../../sdk/internal.ts';
import type { Connection } from '../../../sdk/node/internal.ts';
import { headerLine, type Version } from './frame.ts';
import type { InFlightWindow, Owed, Receiver } from './in-flight.ts';
import type { MessageWriter } from './message.ts';
import type { Request } from './request.ts';

export const LAST_VALUE_LINE = 'last-value:true\n';

/** What the subscriptions of one connection share. */
export interface ConnectionState {
  readonly connection: Connection;
  readonly version: Version;
  readonly inFlight: InFlightWindow;
  isClosing: boolean;
}

/** One subscription's end of the connection: it writes the MESSAGE frames, and holds what is not yet acknowledged. */
export class Outlet implements Consumer, Receiver {
  owed = new Set<Owed>();
  isEnded = false;
  /** Absent for one that takes a topic's events as they come. */
  consumption: Consumption | undefined;
  readonly resources: Disposable[] = [];
  /** For events that have waited while its account may have changed. */
  mayRead: ((event: TocsinEvent) => boolean) | undefined;
  /** These two spare a delivery from reading the request, which among thousands is seldom in the processor's cache. */
  readonly opening: string;
  private readonly hasWildcards: boolean;

  constructor(
    readonly request: Request,
    private readonly shared: ConnectionState,
    readonly writer: MessageWriter,
  ) {
    const { id, destination, written } = request;
    // A client finds its own spelling of the destination again, wherever there is only one.
    const fixed = destination.hasWildcards ? '' : headerLine('destination', written.destination, shared.version);
    // Joined, which gives one flat string where + gives a tree of pieces.
    this.opening = ['MESSAGE\n', headerLine('subscription', id, shared.version), fixed].join('');
    this.hasWildcards = destination.hasWildcards;
  }

  get isDurable(): boolean {
    return this.request.destination.queue !== undefined || this.request.durableName !== undefined;
  }

  write(event: TocsinEvent, lines: string): void {
    const { writer } = this;
    const own = this.hasWildcards ? writer.destinationLine(event.topic) + lines : lines;
    writer.write(this.shared.connection, this.opening, own, event);
  }

  isReady(): boolean {
    const { connection, isClosing } = this.shared;
    return (
      this.owed.size < this.request.prefetch && !this.isEnded && !isClosing && connection.isOpen && !connection.isBusy
    );
  }

  wants(event: TocsinEvent): boolean {
    const { destination, selector } = this.request;
    // A topic's events have met the selector already.
    return destination.queue === undefined || !selector || selector.test(event);
  }

  /** A delivery's note is true for a last value. */
  deliver(delivery: Delivery): void {
    const { event, attempt, note } = delivery;
    if (this.mayRead?.(event) === false) return delivery.acknowledge();
    const isAuto = this.request.ack === 'auto';
    const ack = isAuto ? '' : this.shared.inFlight.enter(this, delivery);
    this.write(event, ack + (attempt > 1 ? 'redelivered:true\n' : '') + (note === true ? LAST_VALUE_LINE : ''));
    if (isAuto) delivery.acknowledge();
  }

  /**
   * Gives back what is not acknowledged. If the client vanished, the oldest is what it was working on, and may be what
   * killed it; the rest had only been prefetched.
   */
  end(vanished: boolean): void {
    this.isEnded = true;
    const owed = [...this.owed];
    this.shared.inFlight.take(owed);
    if (vanished) owed[0]?.delivery.release();
    this.consumption?.dispose();
    for (const resource of this.resources) resource.dispose();
  }
}
