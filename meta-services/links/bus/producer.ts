import type { Client } from '@stomp/stompjs';
import {
  Forwarder,
  RecurringFault,
  tryUtf8,
  type Carrier,
  type Line,
  type LinkPeer,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { Endpoint } from './configuration.ts';
import { headersOf } from './mapping.ts';
import { describeLines, openLines, type BusContext } from './endpoints.ts';

/** Small, so that an urgent event never has many before it that are already on their way. */
const WINDOW = 50;
/** A destination that ends with the connection of the client that made it. */
const TEMPORARY = /^\/(?:remote-)?temp-(?:queue|topic)\//;
const FOR_GOOD = /not authorized|(?:illegal|invalid) destination/i;

/** Sends a topic's events, and the handlers' replies, to one queue. Each is kept until the server's receipt. */
export class Producer {
  private readonly outgoing: Forwarder;
  private readonly lines: Line[];
  private receipts = 0;

  constructor(
    private readonly bus: BusContext,
    readonly endpoint: Endpoint,
  ) {
    const { context, session } = bus;
    const counter = context.counter('refused_replies', 'Replies whose reply-to is gone, or cannot be written to');
    const refusals = new RecurringFault(context.log, counter, endpoint.name);
    this.outgoing = new Forwarder(context, { kind: 'bus', name: endpoint.name, rate: endpoint.rate, refusals });
    const receive = (event: TocsinEvent): void => {
      // Otherwise a filter that covers a consumer's topic could send the bus its own messages for ever.
      if (event.source !== 'bus') this.add(event);
    };
    session.subscribe({ topic: endpoint.topic, durable: true, receive });
    this.lines = openLines(bus, endpoint, (client) => this.outgoing.attach(this.carrierOf(client)));
  }

  /** `replyTo` is the destination that a request asked for, in place of this queue. */
  add(event: TocsinEvent, replyTo?: string): void {
    const priority = this.bus.priorityOf(event.topic) ?? event.priority;
    this.outgoing.add(event.with({ priority, native: replyTo === undefined ? undefined : { bus: replyTo } }));
  }

  describe(): LinkPeer {
    return {
      ...describeLines(this.endpoint, this.lines),
      ...this.outgoing.counts,
      received: 0,
      carries: [`out: ${this.endpoint.topic}`],
    };
  }

  /** If the connection ends first a send never settles, and the forwarder takes the event back. */
  private carrierOf(client: Client): Carrier {
    const underWay = new Map<string | undefined, { replyTo: string | undefined; settle: (refusal?: string) => void }>();
    const settle = (receipt: string | undefined, refusal?: string): void => {
      underWay.get(receipt)?.settle(refusal);
      underWay.delete(receipt);
    };
    const { onStompError: fail } = client;
    client.onUnhandledReceipt = ({ headers }) => settle(headers['receipt-id']);
    client.onStompError = (frame) => {
      const { 'receipt-id': receipt, message = '' } = frame.headers;
      const replyTo = underWay.get(receipt)?.replyTo;
      // Trying that again would end every new connection too, and repeat all that follows it each time.
      if (replyTo === undefined || !(TEMPORARY.test(replyTo) || FOR_GOOD.test(message))) return fail(frame);
      settle(
        receipt,
        TEMPORARY.test(replyTo) ? 'A requester has left before its reply.' : `A reply is refused: ${message}`,
      );
    };
    const send: Carrier['send'] = (event) =>
      new Promise((resolve) => {
        const receipt = String(++this.receipts);
        const replyTo = (event.native as { bus?: string } | undefined)?.bus;
        underWay.set(receipt, { replyTo, settle: resolve });
        this.write(client, event, replyTo ?? this.endpoint.destination, receipt);
      });
    return { window: WINDOW, send };
  }

  private write(client: Client, event: TocsinEvent, destination: string, receipt: string): void {
    // ActiveMQ makes a TextMessage of a frame that states no length, and a BytesMessage of any other.
    const text = event.body.includes(0) ? undefined : tryUtf8(event.body);
    const body = text === undefined ? { binaryBody: event.body } : { body: text, skipContentLengthHeader: true };
    client.publish({ destination, headers: { ...headersOf(event), receipt }, ...body });
  }
}
