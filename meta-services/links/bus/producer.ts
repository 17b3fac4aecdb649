import {
  Forwarder,
  RecurringFault,
  tryUtf8,
  type Line,
  type LinkPeer,
  type Refusal,
  type Sending,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { Endpoint } from './configuration.ts';
import { wordsOf, type Connected } from './connection.ts';
import { headersOf } from './mapping.ts';
import { describeLines, openLines, priorityOf, type BusContext } from './endpoints.ts';

/** Small, so that an urgent event never has many before it that are already on their way. */
const WINDOW = 50;
/** A destination that ends with the connection of the client that made it. */
const TEMPORARY = /^\/(?:remote-)?temp-(?:queue|topic)\//;
/** Errors, by whose fault they are. STOMP has no codes for them. */
const DESTINATION =
  /not authorized|permission|access.refused|may not|not.found|not exist|(?:illegal|invalid) destination|semantics|inequivalent arg|resource.locked/i;
/** Not a shutdown, which ends too few connections to cost an event its place. RabbitMQ calls each crash over one that. */
const SERVER = /\b(?:full|disk)\b/i;
const MESSAGE = /too (?:big|large|long)|larger than|maximum .* was exceeded/i;

/** What is wrong with the producer's own destination is wrong for every event, so those stay where they are. */
function blameFor(words: string, isReply: boolean): 'server' | 'message' | 'unknown' {
  if (MESSAGE.test(words)) return 'message';
  if (DESTINATION.test(words)) return isReply ? 'message' : 'server';
  return SERVER.test(words) ? 'server' : 'unknown';
}

/** Sends a topic's events, and the handlers' replies, to one queue. Each is kept until the server's receipt. */
export class Producer {
  private readonly outgoing: Forwarder;
  private readonly lines: Line[];
  private receipts = 0;

  constructor(
    private readonly bus: BusContext,
    readonly endpoint: Endpoint,
  ) {
    const { context } = bus;
    const counter = context.counter('refused_replies', 'Events and replies that the server would not take');
    const refusals = new RecurringFault(context.log, counter, endpoint.name);
    this.outgoing = new Forwarder(context, { kind: 'bus', name: endpoint.name, rate: endpoint.rate, refusals });
    const receive = (event: TocsinEvent): void => {
      // Otherwise a filter that covers a consumer's topic could send the bus its own messages for ever.
      if (event.source !== 'bus') this.add(event);
    };
    context.broker.openSession({ source: 'bus' }).subscribe({ topic: endpoint.topic, durable: true, receive });
    this.lines = openLines(bus, endpoint, (connected) => this.carry(connected));
  }

  /** `replyTo` is the destination that a request asked for, in place of this queue. */
  add(event: TocsinEvent, replyTo?: string): void {
    const priority = priorityOf(this.bus, event.topic) ?? event.priority;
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
  private carry({ client, dialect, up, down }: Connected): Sending {
    const own = dialect.send(this.endpoint.destination);
    const underWay = new Map<
      string | undefined,
      { replyTo: string | undefined; settle: (refusal?: Refusal) => void }
    >();
    const settle = (receipt: string | undefined, refusal?: Refusal): void => {
      underWay.get(receipt)?.settle(refusal);
      underWay.delete(receipt);
    };
    client.onUnhandledReceipt = ({ headers }) => settle(headers['receipt-id']);
    client.onStompError = (frame) => {
      const [words, receipt] = [wordsOf(frame), frame.headers['receipt-id']];
      // An error over a frame that could not be read has no receipt, nor has any of RabbitMQ's.
      const sent = underWay.get(receipt);
      const isReply = (sent ? [sent] : [...underWay.values()]).some(({ replyTo }) => replyTo !== undefined);
      const blame = blameFor(words, isReply);
      if (sent && TEMPORARY.test(sent.replyTo ?? '')) settle(receipt, 'A requester has left before its reply.');
      else if (sent && blame !== 'server') settle(receipt, blame === 'message' ? words : { passing: words });
      // After the receipts that came with it have been heard.
      else queueMicrotask(() => (blame !== 'server' && sending.hungUp(words), down(words)));
    };
    const send = (event: TocsinEvent): Promise<Refusal | void> =>
      new Promise((resolve) => {
        const receipt = String(++this.receipts);
        const replyTo = (event.native as { bus?: string } | undefined)?.bus;
        underWay.set(receipt, { replyTo, settle: resolve });
        const { destination, ...routing } = replyTo === undefined ? own : { destination: replyTo };
        const headers = { ...headersOf(event, dialect, this.bus.context.clock.now()), ...routing, receipt };
        // ActiveMQ makes a TextMessage of a frame that states no length, and a BytesMessage of any other.
        const text = event.body.includes(0) ? undefined : tryUtf8(event.body);
        const body = text === undefined ? { binaryBody: event.body } : { body: text, skipContentLengthHeader: true };
        client.publish({ destination, headers, ...body });
      });
    const sending = this.outgoing.attach({ window: WINDOW, send });
    up();
    return sending;
  }
}
