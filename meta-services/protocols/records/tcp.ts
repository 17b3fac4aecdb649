import {
  InputError,
  TooLargeError,
  XmlSplitter,
  messageOf,
  xmlTypeFor,
  type BrokerContext,
  type Counter,
  type Payload,
  type Protocol,
  type Session,
} from '../../../sdk/internal.ts';
import {
  GrowingBuffer,
  serveTransports,
  type Connection,
  type Peer,
  type TransportSettings,
} from '../../../sdk/node/internal.ts';
import { isLogin, readLogin } from './login.ts';
import { Unsaved } from './unsaved.ts';

const NOTHING: Buffer = Buffer.alloc(0);

interface Site {
  readonly context: BrokerContext;
  readonly refused: Counter;
  isStopped: boolean;
}

/** One connection's stream of records. It is answered only when something is refused, with a line for each. */
class RecordPeer implements Peer {
  private readonly splitter = new XmlSplitter();
  private readonly held = new GrowingBuffer();
  private readonly unsaved = new Unsaved();
  private readonly chunks: Buffer[] = [];
  private session: Session | undefined;
  /** Of the record that is being read, from 1. */
  private number = 1;
  /** Why the stream is left unread for now. */
  private waitsFor: 'login' | 'disk' | undefined;
  private isEnded = false;

  constructor(
    private readonly site: Site,
    private readonly connection: Connection,
  ) {}

  receive(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.read();
  }

  drain(): void {}

  /** A sender may leave without waiting, and what it sent still counts. */
  closed(): void {
    this.read();
  }

  private read(): void {
    const { chunks, connection, splitter } = this;
    if (this.site.isStopped) this.end();
    try {
      while (!this.waitsFor && !this.isEnded && chunks.length) {
        const body = this.cut();
        if (body) this.take(body);
      }
      if (this.waitsFor || this.isEnded || connection.isOpen) return;
      if (!splitter.isIdle) throw new InputError('The connection closed in the middle of a record.');
      this.end();
    } catch (error) {
      this.refuse(error, this.held.take(chunks[0] ?? NOTHING));
      this.end();
    }
  }

  /** Reads on in the first chunk, and gives the document that ends there, if one does. */
  private cut(): Buffer | undefined {
    const { chunks, splitter, held } = this;
    const { maxEventBytes } = this.site.context.broker.limits;
    const chunk = (chunks[0] = chunks[0]!.subarray(splitter.skipBlanks(chunks[0]!, 0)));
    const end = splitter.findEnd(chunk, 0);
    if (held.length + (end < 0 ? chunk.length : end) > maxEventBytes)
      throw new TooLargeError(`The record is longer than ${maxEventBytes} bytes. Send a smaller one.`);
    if (end < 0) return void held.add(chunks.shift()!);
    chunks[0] = chunk.subarray(end);
    return held.take(chunk.subarray(0, end));
  }

  private take(body: Buffer): void {
    const payload = { topic: '', body, contentType: xmlTypeFor(this.splitter.encoding) };
    if (this.session) this.publish(this.session, payload);
    else void this.logIn(payload);
  }

  private async logIn(first: Payload & { body: Buffer }): Promise<void> {
    const { broker } = this.site.context;
    const { address, certifiedName } = this.connection.transport;
    const namesAccount = isLogin(first.body);
    this.pause('login');
    try {
      const login = namesAccount ? readLogin(first) : {};
      const principal = await broker.authenticate({ login, certifiedName }, address);
      if (this.site.isStopped) return this.end();
      const session = (this.session = broker.openSession({
        source: `tcp:${login.username?.slice(0, 256) || address}`,
        principal,
      }));
      const disconnect = (reason: string): void => {
        this.say(reason);
        this.end();
      };
      session.connect({ protocol: 'tcp', address, disconnect });
      this.waitsFor = undefined;
      if (!namesAccount) this.publish(session, first);
    } catch (error) {
      this.refuse(error, first.body);
      return this.end();
    }
    if (!this.waitsFor) this.resume();
  }

  private publish(session: Session, payload: Payload & { body: Buffer }): void {
    const number = this.number++;
    const refused = (error: unknown): void => {
      this.site.refused.add();
      this.say(`Record ${number}: ${messageOf(error)}`);
    };
    try {
      if (isLogin(payload.body)) throw new InputError('A <login> must be the first element of its connection.');
      const { saved } = session.publishPayload(payload);
      if (!saved) return;
      const settled = this.unsaved.add(saved, payload.body.length).catch(refused);
      if (!this.unsaved.isFull) return;
      this.pause('disk');
      void settled.then(() => this.resume());
    } catch (error) {
      refused(error);
    }
  }

  /** For what never reached a session, and ends the connection. */
  private refuse(error: unknown, body: Buffer): void {
    const reason = messageOf(error);
    this.site.refused.add();
    this.session ??= this.site.context.broker.openSession({ source: `tcp:${this.connection.transport.address}` });
    this.session.reject({ topic: '', body: isLogin(body) ? NOTHING : body }, reason);
    this.say(`Record ${this.number}: ${reason}`);
  }

  /** A sender need not read, so lines are not piled up for one that does not. */
  private say(reason: string): void {
    const { connection } = this;
    if (connection.isOpen && !connection.isBusy)
      connection.write(Buffer.from(`ERROR ${reason.replace(/\s+/g, ' ')}\n`));
  }

  private pause(reason: 'login' | 'disk'): void {
    this.waitsFor = reason;
    this.connection.transport.pause();
  }

  private resume(): void {
    this.waitsFor = undefined;
    this.connection.transport.resume();
    this.read();
  }

  private end(): void {
    this.isEnded = true;
    this.session?.dispose();
    this.connection.end();
  }
}

export async function startTcp(context: BrokerContext, settings: TransportSettings): Promise<Protocol> {
  const site = { context, refused: context.counter('refused', 'Records that were refused'), isStopped: false };
  context.own({ dispose: () => void (site.isStopped = true) });
  return {
    ports: await serveTransports(context, settings, {
      name: 'tcp',
      atOnce: true,
      accept: (connection) => new RecordPeer(site, connection),
    }),
  };
}
