import {
  InputError,
  LimitError,
  TocsinError,
  TooLargeError,
  messageOf,
  type Disposable,
  type Principal,
} from '../../../sdk/internal.ts';
import type { Connection, Peer } from '../../../sdk/node/internal.ts';
import { Conversation } from './conversation.ts';
import { VERSIONS, encodeFrame, escapeValue, type Frame } from './frame.ts';
import { readGreeting, startHeartBeats, type Greeting } from './handshake.ts';
import { InFlightWindow } from './in-flight.ts';
import { FrameReader } from './reader.ts';
import { Replies, type Answerer } from './replies.ts';
import type { Site } from './site.ts';

const CONNECT_TIMEOUT = 30_000;
/** Receipts cannot be dropped, so a client that asks for them and reads nothing must be. */
const MAX_UNREAD_RECEIPT_BYTES = 8 * 2 ** 20;
const HEART_BEAT = Buffer.from('\n');

/** One connection's life: the handshake, frames in order, receipts, and the end. */
export class StompPeer implements Peer, Answerer {
  private readonly reader: FrameReader;
  private readonly replies = new Replies(this);
  private conversation: Conversation | undefined;
  private timers: Disposable[];
  /** Why its frames are left unread for now. */
  private waitsFor: 'login' | 'disk' | undefined;
  private isEnding = false;
  /** An ERROR, which follows the receipts that are still due. */
  private lastWords: Buffer | undefined;
  private heard = false;
  private unreadReceiptBytes = 0;

  constructor(
    private readonly site: Site,
    private readonly connection: Connection,
  ) {
    this.reader = new FrameReader(site.frameLimits);
    const tooLate = (): void =>
      this.refuse(
        new InputError(
          `No whole CONNECT frame came in ${CONNECT_TIMEOUT / 1000} seconds. End it with an empty line and a NUL.`,
        ),
      );
    this.timers = [site.context.clock.after(CONNECT_TIMEOUT, tooLate)];
  }

  receive(chunk: Buffer): void {
    if (this.isEnding) return;
    this.heard = true;
    this.reader.push(chunk);
    this.read();
  }

  drain(): void {
    this.unreadReceiptBytes = 0;
    this.conversation?.subscriptions.wake();
  }

  closed(): void {
    // A client may send its frames and leave without waiting. They still count, so `read` ends it after them.
    if (!this.waitsFor || this.site.isStopped) this.end(true);
  }

  confirm(receipt: string): void {
    const { connection } = this;
    const text = `RECEIPT\nreceipt-id:${escapeValue(receipt, this.reader.version)}\n\n\0`;
    const length = Buffer.byteLength(text);
    if (connection.isBusy) this.unreadReceiptBytes += length;
    const at = connection.reserve(length);
    connection.buffer.write(text, at);
    if (this.unreadReceiptBytes > MAX_UNREAD_RECEIPT_BYTES && !this.isEnding)
      this.refuse(new LimitError('Receipts are asked for and not read. Read them, or ask for none.'));
  }

  refuse(error: unknown, receipt?: string): void {
    const message = messageOf(error);
    if (!(error instanceof TocsinError))
      this.site.context.log.error(`A frame from ${this.connection.transport.address} failed: ${message}`);
    this.site.errors.add();
    this.sayLast(message, receipt);
    this.end(true);
  }

  progress(): void {
    if (this.isEnding) this.finish();
    else if (this.waitsFor === 'disk' && !this.replies.isFull) this.resume();
  }

  private read(): void {
    const { reader } = this;
    let frame: Frame | undefined;
    try {
      while (!this.waitsFor && !this.isEnding && (frame = reader.next())) {
        if (this.conversation) this.handle(frame, this.conversation);
        else void this.logIn(readGreeting(frame, this.site.context.settings.minHeartBeat), frame);
        frame = undefined;
      }
    } catch (error) {
      if (!frame && error instanceof TooLargeError) this.conversation?.reject({ headers: reader.headers }, error);
      this.refuse(error, (frame ?? reader).headers?.get('receipt'));
    }
    if (!this.waitsFor && !this.connection.isOpen) this.end(true);
  }

  private handle(frame: Frame, conversation: Conversation): void {
    const receipt = frame.headers.get('receipt');
    this.replies.add(conversation.handle(frame, receipt !== undefined), receipt, frame.size);
    if (frame.command === 'DISCONNECT') this.end(false);
    else if (this.replies.isFull) this.pause('disk');
  }

  private pause(reason: 'login' | 'disk'): void {
    this.waitsFor = reason;
    this.connection.transport.pause();
  }

  private resume(): void {
    this.waitsFor = undefined;
    if (this.site.isStopped) return this.end(false);
    this.connection.transport.resume();
    this.read();
  }

  private async logIn(greeting: Greeting, { headers }: Frame): Promise<void> {
    this.pause('login');
    try {
      const { address, certifiedName } = this.connection.transport;
      const principal = await this.site.context.broker.authenticate({ login: greeting.login, certifiedName }, address);
      if (!this.isEnding && !this.site.isStopped) this.welcome(greeting, principal);
    } catch (error) {
      return this.refuse(error, headers.get('receipt'));
    }
    this.resume();
  }

  private welcome({ version, clientId, login, beats }: Greeting, principal: Principal): void {
    const { site, connection } = this;
    const { address } = connection.transport;
    const source = `stomp:${clientId ?? login.username ?? address}`;
    const session = site.context.broker.openSession({ source, principal });
    const number = ++site.connections;
    const shared = { connection, version, inFlight: new InFlightWindow(version), isClosing: false };
    this.conversation = new Conversation(site, shared, { session, principal, clientId, label: `${source} #${number}` });
    this.reader.version = version;
    const disconnect = (reason: string): void => {
      this.sayLast(reason);
      this.end(false);
    };
    session.connect({ protocol: 'stomp', address, disconnect });
    // CONNECTED has no escapes in any version.
    connection.write(
      encodeFrame(
        'CONNECTED',
        { version, server: 'Tocsin', session: String(number), 'heart-beat': beats.join(',') },
        '1.0',
      ),
    );
    this.stopTimers();
    this.timers = startHeartBeats(site.context.clock, beats, {
      beat: () => void (connection.isBusy || connection.write(HEART_BEAT)),
      wasHeard: () => {
        const { heard } = this;
        this.heard = false;
        return heard || this.waitsFor !== undefined;
      },
      stopped: (error) => this.refuse(error),
    });
  }

  private sayLast(message: string, receipt?: string): void {
    const version = this.conversation ? undefined : VERSIONS.toReversed().join(',');
    const headers = { message, 'receipt-id': receipt, version, 'content-type': 'text/plain;charset=utf-8' };
    this.lastWords = encodeFrame('ERROR', headers, this.reader.version, `${message}\n`);
  }

  private stopTimers(): void {
    for (const timer of this.timers) timer.dispose();
  }

  private end(vanished: boolean): void {
    if (!this.isEnding) {
      this.isEnding = true;
      this.stopTimers();
      this.conversation?.end(vanished);
    }
    this.finish();
  }

  private finish(): void {
    const { connection, lastWords } = this;
    if (!this.replies.isIdle || !connection.isOpen) return;
    if (lastWords) connection.write(lastWords);
    connection.end();
  }
}
