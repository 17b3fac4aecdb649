import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { TocsinError, messageOf, type BrokerContext, type Counter, type Session } from '../../../sdk/internal.ts';
import { addressToBind, explainBindError, type Endpoint } from '../../../sdk/node/internal.ts';
import { Unsaved } from './unsaved.ts';

/** Room for a burst. The system may grant less. */
const RECEIVE_BUFFER = 4 * 2 ** 20;

export interface DatagramReader {
  readonly refused: Counter;
  /** What to do instead, for a sender who needs an account. */
  readonly otherWay: string;
  /** Gives what to wait for until it is on disk. It throws a `TocsinError` to refuse. */
  publish(session: Session, body: Buffer, address: string): Promise<void> | undefined;
}

/**
 * Listens until the service stops, and gives the port. Nothing is ever sent back: a datagram's sender can be forged, and
 * an answer would go to someone else.
 */
export async function serveDatagrams(
  context: BrokerContext,
  endpoint: Endpoint,
  reader: DatagramReader,
): Promise<number> {
  const { broker, log } = context;
  const host = addressToBind(endpoint, broker.hasAccounts);
  const dropped = context.counter('dropped', 'Datagrams dropped because they came faster than the disk writes');
  const unsaved = new Unsaved();

  async function take(body: Buffer, address: string): Promise<void> {
    const source = `${endpoint.name}:${address}`;
    const principal = await broker.authenticate({ login: {} }, address).catch((error: unknown) => {
      const own = broker.openSession({ source });
      own.reject(
        { topic: '', body },
        `There are accounts, and a datagram can name none. Create the account "anonymous", or ${reader.otherWay}.`,
      );
      own.dispose();
      throw error;
    });
    const session = broker.openSession({ source, principal });
    try {
      const saved = reader.publish(session, body, address);
      if (saved) await unsaved.add(saved, body.length);
    } finally {
      session.dispose();
    }
  }

  const socket = createSocket({ type: host.includes(':') ? 'udp6' : 'udp4', recvBufferSize: RECEIVE_BUFFER });
  context.own({ dispose: () => new Promise<void>((done) => socket.close(done)) });
  socket.on('message', (body, { address }) => {
    if (unsaved.isFull) return dropped.add();
    take(body, address).catch((error: unknown) => {
      reader.refused.add();
      if (!(error instanceof TocsinError)) log.error(`A datagram from ${address} failed: ${messageOf(error)}`);
    });
  });
  try {
    await once(socket.bind(endpoint.port, host), 'listening');
  } catch (error) {
    throw explainBindError(error, endpoint);
  }
  socket.on('error', (error) => log.warn(`A datagram could not be received: ${error.message}`));
  return socket.address().port;
}
