import type { IMessage } from '@stomp/stompjs';
import {
  DEFAULT_PRIORITY,
  InputError,
  TocsinError,
  RecurringFault,
  UnavailableError,
  messageOf,
  parseDuration,
  toText,
  type Disposable,
  type EventInit,
  type Line,
  type LinkPeer,
  type Session,
} from '../../../sdk/internal.ts';
import { refuseUnlessRunning, route, type Routed } from './chain.ts';
import type { ConsumerQueue } from './configuration.ts';
import type { Connected } from './connection.ts';
import { durableNameOf } from './durables.ts';
import { eventOf } from './mapping.ts';
import { Pool } from './pool.ts';
import type { Producer } from './producer.ts';
import { describeLines, openLines, priorityOf, type BusContext } from './endpoints.ts';

/** RabbitMQ would otherwise send a refused message again at once, for ever. */
const FOR_GOOD = { requeue: 'false' };

/** One connection's subscription. Once it has ended, the server gives its messages to another. */
interface Visit {
  open: boolean;
  down(reason: unknown): void;
  /** The waits before a retry. */
  readonly timers: Set<Disposable>;
}

interface Taken {
  readonly message: IMessage;
  readonly init: EventInit;
  readonly visit: Visit;
  tries: number;
}

/** Takes one queue's messages through their handlers, and acknowledges each once all that it caused is on disk. */
export class Consumer {
  private readonly pool: Pool<Taken>;
  private readonly lines: Line[];
  private readonly failures: RecurringFault;
  private readonly session: Session;
  /** The name of its subscription, if the server keeps that. */
  private readonly durable: string | undefined;
  private received = 0;

  constructor(
    private readonly bus: BusContext,
    private readonly queue: ConsumerQueue,
    private readonly paired: () => Producer | undefined,
  ) {
    const { context } = bus;
    this.session = context.broker.openSession({ source: 'bus' });
    this.durable = queue.durable ? durableNameOf(context.broker.mesh.id, queue) : undefined;
    this.failures = new RecurringFault(
      context.log,
      context.counter('failed_messages', 'Times that a message could not be handled'),
      queue.name,
    );
    this.pool = context.own(new Pool(context.clock, queue, (batch: Taken[]) => this.work(batch)));
    const check = (): void => refuseUnlessRunning(context, queue.handlers);
    this.lines = openLines(bus, { ...queue, clientId: this.durable }, (connected) => this.subscribe(connected), check);
  }

  describe(): LinkPeer {
    const { queue, lines, received } = this;
    const carries = [`in: ${[...queue.handlers, queue.topic].join(' → ')}`];
    return { ...describeLines(queue, lines), sent: 0, received, waiting: this.pool.waiting, carries };
  }

  private subscribe({ client, dialect, up, down }: Connected): Disposable {
    const { destination, topic, batchSize, maximumPoolSize, maxQueueSize, connections } = this.queue;
    const visit: Visit = { open: true, down, timers: new Set() };
    // The server's window is what bounds the pool.
    const room = Math.ceil((batchSize * (maximumPoolSize + maxQueueSize)) / connections);
    const window = Math.min(room, 32_766, Number(destination.options.prefetchSize ?? Infinity));
    const headers = dialect.subscribe(destination, window, this.durable);
    const take = (message: IMessage): void => {
      const init = eventOf(message, topic, dialect);
      this.offer({
        message,
        visit,
        tries: 0,
        init: { ...init, priority: priorityOf(this.bus, topic) ?? init.priority },
      });
    };
    client.watchForReceipt('subscribed', up);
    client.subscribe(headers.destination, take, { ...headers, ack: 'client-individual', receipt: 'subscribed' });
    return {
      dispose() {
        visit.open = false;
        for (const timer of visit.timers) timer.dispose();
      },
    };
  }

  private offer(taken: Taken): void {
    this.pool.add(taken, taken.init.priority ?? DEFAULT_PRIORITY);
  }

  private async work(batch: Taken[]): Promise<void> {
    const { context } = this.bus;
    const handlerTimeout = parseDuration(context.settings.handlerTimeout);
    const done: Taken[] = [];
    for (const taken of batch) {
      try {
        if (!taken.visit.open) continue;
        const event = context.broker.createEvent({ ...taken.init, source: 'bus' });
        const routed = await route(context, this.queue.handlers, event, handlerTimeout);
        if (taken.visit.open) this.pass(taken, routed, done);
      } catch (error) {
        if (taken.visit.open) this.fail(taken, error);
      }
    }
    try {
      await context.broker.storage.saved();
      for (const { message, visit } of done) if (visit.open) message.ack();
    } catch (error) {
      for (const { visit } of done) visit.down(error);
    }
  }

  private pass(taken: Taken, { event, replies }: Routed, done: Taken[]): void {
    const [{ bus }, paired] = [this, replies.length ? this.paired() : undefined];
    const { 'correlation-id': correlation = null, 'reply-to': replyTo } = taken.init.headers!;
    if (replies.length && !paired)
      throw new InputError('A handler replied, and no producer is paired with this queue. Add one.');
    const answers = replies.map((reply) => {
      const headers = { 'correlation-id': correlation, ...reply.headers };
      return bus.context.broker.createEvent({
        priority: taken.init.priority,
        ...reply,
        headers,
        topic: paired!.endpoint.topic,
        source: 'bus',
      });
    });
    try {
      // The wait for the disk is the batch's.
      if (event) this.session.publish({ ...event.toInit(), source: 'bus' })?.catch(() => undefined);
    } catch (error) {
      if (error instanceof UnavailableError || !(error instanceof TocsinError)) throw error;
      // The broker has listed it among the rejected events.
      return taken.message.nack(FOR_GOOD);
    }
    for (const answer of answers) paired!.add(answer, replyTo === undefined ? undefined : toText(replyTo));
    this.received++;
    done.push(taken);
  }

  private fail(taken: Taken, error: unknown): void {
    const { context } = this.bus;
    const { message, init, visit } = taken;
    // With the disk full or a handler stopped, the message is not at fault, and is best left where it is safe.
    if (error instanceof UnavailableError) return visit.down(error);
    this.failures.report(error);
    if (!(error instanceof InputError) && taken.tries++ < this.queue.retries) {
      const timer = context.clock.after(
        this.queue.reconnectInterval,
        () => (visit.timers.delete(timer), this.offer(taken)),
      );
      return void visit.timers.add(timer);
    }
    this.session.reject({ ...init, body: init.body! }, messageOf(error));
    message.nack(FOR_GOOD);
  }
}
