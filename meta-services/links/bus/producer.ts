import type { Client } from '@stomp/stompjs';
import { Forwarder, tryUtf8, type Line, type LinkPeer, type TocsinEvent } from '../../../broker/sdk/index.ts';
import type { Endpoint } from './configuration.ts';
import { headersOf } from './mapping.ts';
import { describeLines, openLines, type Surroundings } from './surroundings.ts';

/** Small, so that an urgent event never has many before it that are already on their way. */
const WINDOW = 50;

/** Sends a topic's events, and the handlers' replies, to one queue. Each is kept until the server's receipt. */
export class Producer {
  private readonly outgoing: Forwarder;
  private readonly lines: Line[];
  private receipts = 0;

  constructor(
    private readonly around: Surroundings,
    readonly endpoint: Endpoint,
  ) {
    const { context, session } = around;
    this.outgoing = new Forwarder(context, { kind: 'bus', name: endpoint.name, rate: endpoint.rate });
    const receive = (event: TocsinEvent): void => {
      // Otherwise a filter that covers a consumer's topic could send the bus its own messages for ever.
      if (event.source !== 'bus') this.add(event);
    };
    session.subscribe({ topic: endpoint.topic, durable: true, receive });
    this.lines = openLines(around, endpoint, (client) =>
      this.outgoing.attach({ window: WINDOW, send: (event) => this.send(client, event) }),
    );
  }

  /** `replyTo` is the destination that a request asked for, in place of this queue. */
  add(event: TocsinEvent, replyTo?: string): void {
    const priority = this.around.priorityOf(event.topic) ?? event.priority;
    this.outgoing.add(event.with({ priority, native: replyTo === undefined ? undefined : { bus: replyTo } }));
  }

  describe(): LinkPeer {
    const { sent, waiting } = this.outgoing;
    return {
      ...describeLines(this.endpoint, this.lines),
      sent,
      received: 0,
      waiting,
      carries: [`out: ${this.endpoint.topic}`],
    };
  }

  /** If the connection ends first this never settles, and the forwarder takes the event back. */
  private send(client: Client, event: TocsinEvent): Promise<void> {
    const receipt = String(++this.receipts);
    const destination = (event.native as { bus?: string } | undefined)?.bus ?? this.endpoint.destination;
    // ActiveMQ makes a TextMessage of a frame that states no length, and a BytesMessage of any other.
    const text = event.body.includes(0) ? undefined : tryUtf8(event.body);
    const body = text === undefined ? { binaryBody: event.body } : { body: text, skipContentLengthHeader: true };
    return new Promise((resolve) => {
      client.watchForReceipt(receipt, () => resolve());
      client.publish({ destination, headers: { ...headersOf(event), receipt }, ...body });
    });
  }
}
