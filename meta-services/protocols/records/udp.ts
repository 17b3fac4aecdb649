import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { TocsinError, messageOf, xmlTypeFor, type BrokerContext, type Protocol } from '../../../sdk/internal.ts';
import { addressToBind, explainBindError } from '../../../sdk/node/internal.ts';
import { Unsaved } from './unsaved.ts';

/** Room for a burst. The system may grant less. */
const RECEIVE_BUFFER = 4 * 2 ** 20;

/** Nothing is ever sent back: a datagram's sender can be forged, and an answer would go to someone else. */
export async function startUdp(context: BrokerContext, settings: { host: string; port: number }): Promise<Protocol> {
  const { broker, log } = context;
  const endpoint = { name: 'udp', ...settings };
  const host = addressToBind(endpoint, broker.hasAccounts);
  const refused = context.counter('refused', 'Datagrams that were refused');
  const dropped = context.counter('dropped', 'Datagrams dropped because they came faster than the disk writes');
  const unsaved = new Unsaved();

  async function take(body: Buffer, address: string): Promise<void> {
    const source = `udp:${address}`;
    const payload = { topic: '', body, contentType: xmlTypeFor(undefined) };
    const principal = await broker.authenticate({ login: {} }, address).catch((error: unknown) => {
      const own = broker.openSession({ source });
      own.reject(
        payload,
        'There are accounts, and a datagram can name none. Create the account "anonymous", or send over TCP.',
      );
      own.dispose();
      throw error;
    });
    const session = broker.openSession({ source, principal });
    try {
      const { saved } = session.publishPayload(payload);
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
      refused.add();
      if (!(error instanceof TocsinError)) log.error(`A datagram from ${address} failed: ${messageOf(error)}`);
    });
  });
  try {
    await once(socket.bind(settings.port, host), 'listening');
  } catch (error) {
    throw explainBindError(error, endpoint);
  }
  socket.on('error', (error) => log.warn(`A datagram could not be received: ${error.message}`));
  return { ports: { udp: socket.address().port } };
}
