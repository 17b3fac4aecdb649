import { readFile } from 'node:fs/promises';
import type { Server, Socket } from 'node:net';
import { z } from 'zod';
import { InputError, messageOf } from '../../api/index.ts';
import type { BrokerContext } from '../service.ts';
import { listen, type Endpoint, type Listener } from './listen.ts';

const HANDSHAKE_TIMEOUT = 30_000;

/** The `tls` setting of a listener, whose encrypted port is `port` unless another is given. */
export function tlsSetting(
  port: number,
): z.ZodOptional<z.ZodObject<{ port: z.ZodDefault<z.ZodInt>; cert: z.ZodString; key: z.ZodString }, z.core.$strict>> {
  return z
    .strictObject({
      port: z.int().min(0).max(65_535).default(port),
      cert: z.string().describe('The PEM file of the certificate chain'),
      key: z.string().describe('The PEM file of the private key'),
    })
    .optional();
}
type TlsSetting = NonNullable<z.output<ReturnType<typeof tlsSetting>>>;

async function createTlsServer({ cert, key }: TlsSetting, admit: (socket: Socket) => void): Promise<Server> {
  const tls = await import('node:tls');
  try {
    const files = { cert: await readFile(cert), key: await readFile(key) };
    return tls
      .createServer({ ...files, handshakeTimeout: HANDSHAKE_TIMEOUT }, admit)
      .on('tlsClientError', (_error, socket) => socket.destroy());
  } catch (error) {
    throw new InputError(
      `TLS cannot start with the certificate ${cert} and the key ${key}: ${messageOf(error)}. Give two PEM files that belong together.`,
    );
  }
}

const endsOf = (socket: Socket): string => `${socket.remoteAddress} ${socket.remotePort} ${socket.localAddress}`;

/** As {@link listen}, on the port that `tls` names. `admit` is given each connection after its handshake. */
export async function listenWithTls(
  context: BrokerContext,
  endpoint: Omit<Endpoint, 'port'> & { maxConnections: number; tls: TlsSetting },
  admit: (socket: Socket) => void,
): Promise<Listener> {
  // The listener holds the TCP sockets, and Node does not say which of them is under a TLS one.
  const byEnds = new Map<string, Socket>();
  const beneath = new WeakMap<Socket, Socket | undefined>();
  const server = await createTlsServer(endpoint.tls, (socket) => {
    beneath.set(socket, byEnds.get(endsOf(socket)));
    admit(socket);
  });
  server.prependListener('connection', (socket) => {
    const ends = endsOf(socket);
    byEnds.set(
      ends,
      socket.on('close', () => byEnds.get(ends) === socket && byEnds.delete(ends)),
    );
  });
  const listener = await listen(context, server, {
    ...endpoint,
    port: endpoint.tls.port,
    setting: 'the setting tls.port',
  });
  return { port: listener.port, linger: (socket) => listener.linger(beneath.get(socket) ?? socket) };
}
