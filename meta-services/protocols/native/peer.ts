import {
  TooLargeError,
  UnauthorizedError,
  UnavailableError,
  toProblemDetails,
  type BrokerContext,
  type Counter,
  type Dialogue,
  type Disposable,
} from '../../../sdk/internal.ts';
import type { Connection, Peer } from '../../../sdk/node/internal.ts';
import { SendQueue } from './send-queue.ts';
import { MAX_ENVELOPE_BYTES, MessageReader, maxMessageBytes } from './reader.ts';
import type { Settings } from './settings.ts';
import { frameWriter, lineWriter } from './writer.ts';

const SIGN_IN_TIMEOUT = 30_000;

/** Carries one connection's messages to the interaction manager and back. It knows none of them. */
export class NativePeer implements Peer {
  private readonly reader: MessageReader;
  private readonly sendQueue: SendQueue;
  private readonly dialogue: Dialogue;
  private readonly deadline: Disposable;
  private pending = 0;
  private pendingBytes = 0;
  private isPaused = false;
  private isEnded = false;

  constructor(
    private readonly context: BrokerContext<Settings>,
    private readonly connection: Connection,
    private readonly garbage: Counter,
    serial: number,
  ) {
    const { name, address, certifiedName } = connection.transport;
    const isFramed = name === 'ws' || name === 'wss';
    const writer = isFramed ? frameWriter(connection, () => this.drain()) : lineWriter(connection);
    this.reader = new MessageReader(isFramed);
    this.sendQueue = new SendQueue(
      context,
      `${address} ${serial}`,
      writer,
      (count) => this.dialogue.session?.dropped(count),
      () => queueMicrotask(() => this.read()),
    );
    this.dialogue = context.broker.interaction.open({
      protocol: 'native',
      address,
      certifiedName,
      answer: (message) => void (connection.isOpen && this.sendQueue.answer(message)),
      send: (message) => void (connection.isOpen && !this.isEnded && this.sendQueue.send(message)),
      disconnect: (reason) => this.end(new UnavailableError(reason)),
    });
    this.deadline = context.clock.after(SIGN_IN_TIMEOUT, () => {
      if (this.dialogue.session) return;
      const advice = 'Send hello and authenticate, and over TCP end each with a line feed.';
      this.turnAway(new UnauthorizedError(`It has not signed in within ${SIGN_IN_TIMEOUT / 1000} seconds. ${advice}`));
    });
  }

  receive(chunk: Buffer): void {
    this.reader.push(chunk);
    this.read();
  }

  drain(): void {
    this.sendQueue.drain();
    this.read();
  }

  closed(): void {
    // A client may send its messages and leave without waiting. They still count, so `read` ends it after them.
    this.read();
  }

  private get mustWait(): boolean {
    const { settings, broker } = this.context;
    return (
      this.dialogue.isWaiting ||
      this.pending >= settings.maxPending ||
      this.pendingBytes >= broker.limits.maxRequestBytes ||
      (this.sendQueue.isFull && this.connection.isOpen)
    );
  }

  private read(): void {
    const { dialogue, connection } = this;
    try {
      while (!this.isEnded && !this.mustWait) {
        const next = this.reader.next(
          dialogue.session ? maxMessageBytes(this.context.broker.limits) : MAX_ENVELOPE_BYTES,
        );
        if (!next) break;
        const handling = dialogue.receive(next.message);
        if (handling) void this.track(handling, next.size);
      }
    } catch (error) {
      if (error instanceof TooLargeError)
        dialogue.session?.reject({ topic: '', body: new Uint8Array() }, error.message);
      this.turnAway(error);
    }
    if (this.isEnded) return;
    const { mustWait } = this;
    if (!connection.isOpen) return mustWait ? undefined : this.end();
    if (mustWait !== this.isPaused) connection.transport[mustWait ? 'pause' : 'resume']();
    this.isPaused = mustWait;
  }

  private async track(handling: Promise<void>, size: number): Promise<void> {
    this.pending++;
    this.pendingBytes += size;
    await handling;
    this.pending--;
    this.pendingBytes -= size;
    this.read();
  }

  private turnAway(error: unknown): void {
    this.garbage.add();
    this.end(error);
  }

  private end(reason?: unknown): void {
    const { connection, sendQueue } = this;
    if (this.isEnded) return;
    this.isEnded = true;
    this.deadline.dispose();
    if (connection.isOpen) sendQueue.answer({ type: 'error', ...toProblemDetails(reason), closing: true });
    sendQueue.close();
    this.dialogue.dispose();
    connection.end();
  }
}
