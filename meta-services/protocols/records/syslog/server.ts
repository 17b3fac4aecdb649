import {
  TocsinError,
  messageOf,
  type BrokerContext,
  type Counter,
  type Protocol,
  type Session,
} from '../../../../sdk/internal.ts';
import {
  MAX_REPEATS,
  plainHostOf,
  serveTransports,
  type Connection,
  type Peer,
  type TransportSettings,
} from '../../../../sdk/node/internal.ts';
import { serveDatagrams, type DatagramReader } from '../datagrams.ts';
import { Unsaved } from '../unsaved.ts';
import { Framer, type Frame } from './framer.ts';
import { openMessageReader, type MessageReader } from './message.ts';

const TLS_HANDSHAKE = Buffer.from([0x16, 0x03]);
/** What the repeats of one message may come to, so that one datagram cannot fill the memory. */
const MAX_REPEATED_BYTES = 4 * 2 ** 20;

/** Makes events of messages, whichever way they came. */
class Intake implements DatagramReader {
  readonly otherWay = 'send over TLS with a certificate';
  readonly refused: Counter;
  private readonly surplus: Counter;
  isStopped = false;

  constructor(
    readonly context: BrokerContext,
    private readonly read: MessageReader,
  ) {
    this.refused = context.counter('refused', 'Messages that were refused');
    this.surplus = context.counter('dropped_repeats', 'Repeats past those that one message may stand for');
  }

  publish(session: Session, body: Buffer, address: string): Promise<void> | undefined {
    let message;
    try {
      message = this.read(body, address.replace(/^::ffff:(?=\d+\.)|%.*/, ''), this.context.clock.now());
    } catch (error) {
      this.refuse(session, body, messageOf(error));
    }
    if (!message) return undefined;
    const { event, times } = message;
    const most =
      times > 1 ? Math.min(MAX_REPEATS, Math.ceil(MAX_REPEATED_BYTES / JSON.stringify(event.data).length)) : 1;
    if (times > most) this.surplus.add(times - most);
    for (let count = 1; count < Math.min(times, most); count++) session.publish(event)?.catch(() => this.refused.add());
    // The last is the last to reach the disk.
    return session.publish(event);
  }

  refuse(session: Session, body: Buffer, reason: string): void {
    this.refused.add();
    session.reject({ topic: '', body }, reason);
  }

  dispose(): void {
    this.isStopped = true;
  }
}

/** One connection's messages. Syslog has no answers, so all that is refused shows among the rejected events. */
class SyslogPeer implements Peer {
  private readonly framer: Framer;
  private readonly unsaved = new Unsaved();
  /** Each step waits for the one before, and the first for the sender's session. There is none for one who may not send. */
  private turn: Promise<Session | undefined> | undefined;
  private waiting = 0;

  constructor(
    private readonly intake: Intake,
    private readonly connection: Connection,
  ) {
    this.framer = new Framer(intake.context.broker.limits.maxEventBytes);
  }

  receive(chunk: Buffer): void {
    this.turn ??= this.admit(chunk);
    this.inTurn((session) => this.take(session, this.framer.read(chunk)));
  }

  drain(): void {}

  /** A sender may leave without waiting, and what it sent still counts. */
  closed(): void {
    this.inTurn((session) => this.take(session, [this.framer.finish()]).finally(() => session.dispose()));
  }

  private inTurn(step: (session: Session) => Promise<void>): void {
    const { transport } = this.connection;
    if (this.waiting++) transport.pause();
    this.turn = this.turn?.then(async (session) => {
      if (session && !this.intake.isStopped) await step(session);
      if (!--this.waiting) transport.resume();
      return session;
    });
  }

  private async admit(first: Buffer): Promise<Session | undefined> {
    const { intake, connection } = this;
    const { broker } = intake.context;
    const { address, certifiedName } = connection.transport;
    const source = `syslog:${certifiedName ?? address}`;
    const principal = await broker.authenticate({ login: {}, certifiedName }, address).catch(() => undefined);
    if (intake.isStopped) return undefined;
    const session = broker.openSession({ source, principal });
    const fault = !principal
      ? `There are accounts, and the sender has none. Create the account "${certifiedName ?? 'anonymous'}"${certifiedName ? '' : `, or ${intake.otherWay}`}.`
      : TLS_HANDSHAKE.equals(first.subarray(0, 2)) &&
        'The sender speaks TLS to the plain port. Give it the port of the setting tls.';
    if (!fault) {
      session.connect({ protocol: 'syslog', address, disconnect: () => connection.end() });
      return session;
    }
    intake.refuse(session, first, fault);
    session.dispose();
    connection.end();
    return undefined;
  }

  private async take(session: Session, frames: Iterable<Frame>): Promise<void> {
    const { intake, unsaved } = this;
    const { address } = this.connection.transport;
    const refused = (error: unknown): void => {
      intake.refused.add();
      if (!(error instanceof TocsinError))
        intake.context.log.error(`A message from ${address} failed: ${messageOf(error)}`);
    };
    let last: Promise<void> | undefined;
    for (const { body, fault } of frames) {
      try {
        const saved = fault ? void intake.refuse(session, body, fault) : intake.publish(session, body, address);
        if (saved) last = unsaved.add(saved, body.length).catch(refused);
      } catch (error) {
        refused(error);
      }
    }
    if (unsaved.isFull) await last;
    if (session.isBehind) await intake.context.broker.storage.saved().catch(() => undefined);
  }
}

export async function startSyslog(
  context: BrokerContext,
  settings: TransportSettings & { zone?: string },
): Promise<Protocol> {
  const { zone = new Intl.DateTimeFormat().resolvedOptions().timeZone } = settings;
  const intake = context.own(new Intake(context, await openMessageReader(zone)));
  const accept = (connection: Connection): Peer => new SyslogPeer(intake, connection);
  const ports = await serveTransports(context, settings, { name: 'syslog', atOnce: true, accept });
  await serveDatagrams(context, { name: 'syslog', host: plainHostOf(settings), port: ports.syslog! }, intake);
  return { ports };
}
