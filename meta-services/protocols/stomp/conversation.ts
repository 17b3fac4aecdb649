import {
  ConflictError,
  InputError,
  TocsinError,
  quote,
  suggest,
  sizeOfEvent,
  type Ahead,
  type EventInit,
} from '../../../sdk/internal.ts';
import { requiredHeader, type Frame } from './frame.ts';
import type { ConnectionState } from './outlet.ts';
import { eventOf } from './send.ts';
import type { Site } from './site.ts';
import { Subscriptions, type Identity } from './subscriptions.ts';
import { Transactions, type Step } from './transactions.ts';

const COMMANDS = ['SEND', 'SUBSCRIBE', 'UNSUBSCRIBE', 'ACK', 'NACK', 'BEGIN', 'COMMIT', 'ABORT', 'DISCONNECT'];

/** What a SEND's headers say. */
interface Send {
  readonly headers: Frame['headers'];
  readonly kind: 'publish' | 'enqueue';
  readonly event: EventInit;
}

/** What the frames of a connected client mean. */
export class Conversation {
  readonly subscriptions: Subscriptions;
  private readonly transactions: Transactions;
  /** It has queued a write to the disk that no promise stands for yet. */
  private hasWritten = false;
  /** The reader gives the very same headers when a head is repeated. */
  private lastSend: Send | undefined;

  constructor(
    private readonly site: Site,
    private readonly shared: ConnectionState,
    private readonly identity: Identity,
  ) {
    this.subscriptions = new Subscriptions(site, shared, identity);
    this.transactions = new Transactions(site.context.settings);
  }

  /** Gives a promise if the frame's receipt must wait for the disk. Throws to refuse it. */
  handle(frame: Frame, wantsReceipt: boolean): Promise<void> | undefined {
    const saved = this.obey(frame);
    if (!wantsReceipt || !this.hasWritten) return saved;
    this.hasWritten = false;
    return this.site.context.broker.storage.saved();
  }

  /** Lists a frame among the rejected events, with as much of it as was read. */
  reject({ headers, body = new Uint8Array() }: Partial<Frame>, { message }: TocsinError): void {
    let topic = headers?.get('destination') ?? '';
    try {
      ({ topic } = this.site.destination(topic));
    } catch {
      // It is listed as it was written.
    }
    this.identity.session.reject({ topic, body, contentType: headers?.get('content-type') }, message);
  }

  end(vanished: boolean): void {
    this.shared.isClosing = true;
    this.undo(this.transactions.abandon());
    this.subscriptions.endAll(vanished);
    this.identity.session.dispose();
  }

  private obey(frame: Frame): Promise<void> | undefined {
    const { command } = frame;
    switch (command) {
      case 'SEND':
        return this.send(frame);
      case 'ACK':
      case 'NACK':
        return void this.acknowledge(frame, command);
      case 'SUBSCRIBE':
        return void (this.hasWritten = this.subscriptions.subscribe(frame) || this.hasWritten);
      case 'UNSUBSCRIBE':
        return void (this.hasWritten = this.subscriptions.unsubscribe(frame) || this.hasWritten);
      case 'BEGIN':
        return void this.transactions.begin(frame);
      case 'COMMIT':
        return this.commit(frame);
      case 'ABORT':
        return void this.undo(this.transactions.close(frame));
      case 'DISCONNECT':
        return undefined;
      case 'CONNECT':
      case 'STOMP':
        throw new ConflictError('This connection is connected already. Send CONNECT only once.');
      default:
        throw new InputError(`${quote(command)} is no STOMP command. ${suggest(command, COMMANDS)}`);
    }
  }

  private send(frame: Frame): Promise<void> | undefined {
    if (this.lastSend?.headers !== frame.headers) this.lastSend = this.readSend(frame);
    const step = { kind: this.lastSend.kind, event: { ...this.lastSend.event, body: frame.body } };
    return frame.headers.has('transaction') ? void this.transactions.add(frame, step) : this.apply(step);
  }

  private readSend(frame: Frame): Send {
    const { headers } = frame;
    try {
      const destination = this.site.destination(requiredHeader(frame, 'destination'));
      const kind = destination.queue === undefined ? 'publish' : 'enqueue';
      return { headers, kind, event: eventOf(headers, destination) };
    } catch (error) {
      if (error instanceof TocsinError) this.reject(frame, error);
      throw error;
    }
  }

  private acknowledge(frame: Frame, kind: 'ACK' | 'NACK'): void {
    const { inFlight } = this.shared;
    const covered = inFlight.coveredBy(frame);
    const isLater = frame.headers.has('transaction');
    if (isLater) this.transactions.add(frame, { kind, covered });
    if (!covered.length) return this.site.lateAcknowledgements.add();
    // Room is made at once even in a transaction, or one that spans more than the prefetch could never finish.
    inFlight.take(covered);
    if (!isLater) void this.apply({ kind, covered });
    covered[0]!.outlet.consumption?.wake();
  }

  /** All is applied in one turn, so it reaches the disk in one commit. */
  private commit(frame: Frame): Promise<void> | undefined {
    this.vet(this.transactions.stepsOf(frame));
    let saved: Promise<void> | undefined;
    for (const step of this.transactions.close(frame)) saved = this.apply(step) ?? saved;
    return saved;
  }

  private vet(steps: readonly Step[]): void {
    const byQueue = new Map<string, Ahead>();
    for (const step of steps) {
      if ('event' in step) {
        const { topic } = step.event;
        const { count, bytes } = byQueue.get(topic) ?? { count: 0, bytes: 0 };
        this.identity.session.vet(step.event, step.kind, { count, bytes });
        if (step.kind === 'enqueue') byQueue.set(topic, { count: count + 1, bytes: bytes + sizeOfEvent(step.event) });
      } else if (step.covered[0]?.outlet.isEnded) {
        throw new ConflictError(
          'The transaction acknowledges a message whose subscription has ended, so none of it is applied. Commit before UNSUBSCRIBE.',
        );
      }
    }
  }

  private apply(step: Step): Promise<void> | undefined {
    const { session } = this.identity;
    if ('event' in step) return step.kind === 'publish' ? session.publish(step.event) : session.enqueue(step.event);
    for (const { delivery, outlet } of step.covered) {
      if (step.kind === 'ACK') delivery.acknowledge();
      else delivery.release();
      this.hasWritten ||= outlet.isDurable && delivery.event.qos > 0;
    }
    return undefined;
  }

  private undo(steps: Step[]): void {
    this.shared.inFlight.putBack(steps.flatMap((step) => ('covered' in step ? step.covered : [])));
  }
}
